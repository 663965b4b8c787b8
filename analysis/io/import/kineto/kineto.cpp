#include <fmt/format.h>

#include <algorithm>

#include "analysis/io/import/importers.h"
#include "analysis/io/import/kineto/json_repair.h"
#include "analysis/io/import/kineto/kineto_process.h"
#include "analysis/io/import/kineto/kineto_reader.h"
#include "analysis/io/import/text_lines.h"
#include "analysis/io/import/tool_warnings.h"
#include "analysis/io/import/unread.h"
#include "collector/events/facts.h"
#include "collector/events/limits.h"

namespace slicescope {
namespace {

using kineto::Field;
using kineto::Record;

bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

class Importer {
public:
    explicit Importer(EventSink& sink)
        : sink_(sink), catalog_(sink.catalog()), warnings_("The PyTorch profiler", catalog_) {}

    kineto::Damage read(const std::filesystem::path& path) {
        const kineto::Damage damage = kineto::readRecords(
            path, {[&](const Record& event) { addEvent(event, path); },
                   [&](const Record& device) {
                       devices_.describe(device);
                       limits::kGpus.check(devices_.size(), path);
                   },
                   [this](std::string_view key, const Record& value) { addMember(key, value); }});
        for (auto& [rank, process] : processes_) {
            for (const auto& [key, value] : processFacts_) {
                catalog_.setFactText(process.ids().process(), key, value);
            }
            process.finish(devices_);
            limits::kGpus.check(catalog_.gpus().size(), path);
            hasWork_ = hasWork_ || process.hasWork();
            latest_ = std::max(latest_, process.latest());
        }
        describeClock();
        unread_.noteIn(catalog_);
        return damage;
    }

    bool hasWork() const { return hasWork_; }
    bool hasEvents() const { return latest_.has_value(); }
    bool hasLostRecords() const { return warnings_.tellOfLoss(); }

private:
    void addEvent(Record event, const std::filesystem::path& path) {
        const bool isMemory = event[Field::Name] == "[memory]";
        if (event[Field::Phase] != "X" && event[Field::Phase] != "M" && !isMemory) {
            return noteUnread(event);
        }
        const std::string rank(kineto::takeRankLabel(event));
        kineto::ProcessImporter& process = processes_.try_emplace(rank, sink_, rank).first->second;
        if (!process.addEvent(event)) {
            isMemory ? unread_.add("[memory] of the host") : noteUnread(event);
        }
        process.ids().checkLimits(path);
    }

    void noteUnread(const Record& event) {
        // These only repeat, for a viewer, what the correlation ids and the annotations say.
        constexpr std::array<std::string_view, 5> kRedundant{"ac2g", "async", "gpu_user_annotation", "Trace",
                                                             ""};
        if (std::ranges::find(kRedundant, event[Field::Category]) == kRedundant.end()) {
            unread_.add(event[Field::Category]);
        }
    }

    void addMember(std::string_view key, const Record& value) {
        const std::string text(value[Field::Value]);
        if (key == "baseTimeNanoseconds") {
            base_ = value.integer(Field::Value);
        } else if (key == "host_name" && !text.empty()) {
            catalog_.setFact(facts::kHost, text);
        } else if (key == "cuda_driver_version") {
            processFacts_[std::string(facts::kDriverVersion.key)] = text;
        } else if (key == "distributedInfo" && value.integer(Field::Rank)) {
            processFacts_["rank"] = value[Field::Rank];
        } else if (key == "ERROR" || key == "WARNING" || key == "INFO") {
            for (const std::string_view line : value.items) {
                addLogLine(key, line);
            }
        }
    }

    /// Such as `WARNING:2024-04-03 18:51:36 1102:1102 CuptiActivityApi.cpp:113] Exceeded ...`.
    void addLogLine(std::string_view level, std::string_view line) {
        if (const std::size_t end = line.find("] ");
            line.starts_with(level) && end != std::string_view::npos) {
            line.remove_prefix(end + 2);
        }
        if (level != "INFO") {
            warnings_.add(trimmed(line));
        } else if (contains(line, "CUPTI stopped early? = 1")) {
            warnings_.add("CUPTI stopped early");
        }
    }

    /// The base may follow the events, or have been cut off. Files from before 2024 count from 1970.
    void describeClock() {
        constexpr Nanos kYear2001 = 1'000'000'000'000'000'000;
        const bool countsFrom1970 = latest_ > kYear2001;
        catalog_.setFact(facts::kImportedFrom, ImportSource::Torch);
        catalog_.setFact(facts::kClock, countsFrom1970 ? TraceClock::Wall : TraceClock::Session);
        if (countsFrom1970 || base_ > 0) {
            catalog_.setFact(facts::kWallClockOffset, countsFrom1970 ? 0 : *base_);
        }
    }

    EventSink& sink_;
    Catalog& catalog_;
    ToolWarnings warnings_;
    Unread unread_;
    kineto::Devices devices_;
    /// By the rank's label, which is empty unless the file was merged from several.
    std::map<std::string, kineto::ProcessImporter> processes_;
    std::map<std::string, std::string> processFacts_;
    std::optional<Nanos> base_;
    std::optional<Nanos> latest_;
    bool hasWork_ = false;
};

void reportDamage(const std::string& file, const kineto::Damage& damage, Catalog& catalog) {
    const auto report = [&](const char* kind, const kineto::Flaws& flaws, const char* fate) {
        if (flaws.count > 0) {
            catalog.addProblem(
                {kind, flaws.count,
                 fmt::format("Entries of {} that are not valid JSON were {}. The first is at byte {}.", file,
                             fate, flaws.firstOffset)});
        }
    };
    report("repaired_events", damage.repaired, "repaired");
    report("skipped_events", damage.skipped, "left out");
    if (damage.isCut) {
        catalog.addProblem({"truncated", 1,
                            fmt::format("{} is cut short or damaged at byte {}. The events before that were "
                                        "kept, but the profiler does not write them in order of time.",
                                        file, damage.size)});
    }
}

}  // namespace

bool looksLikeKineto(std::string_view head) {
    head = afterSpace(head);
    if (head.starts_with('[')) {
        return contains(head, R"("ph")") && contains(head, R"("ts")");
    }
    return head.starts_with('{') &&
           (contains(head, R"("traceEvents")") || contains(head, R"("deviceProperties")") ||
            contains(head, R"("distributedInfo")"));
}

void importKineto(const std::filesystem::path& path, EventSink& sink) {
    Importer importer(sink);
    const kineto::Damage damage = importer.read(path);
    if (!importer.hasWork()) {
        const std::string explanation =
            path.string() + (damage.isCut
                                 ? " is cut short before its first kernel or copy. Copy or export it again."
                                 : " has no kernel or copy from the PyTorch profiler. Profile with "
                                   "activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA].");
        if (!importer.hasEvents()) {
            throw Error(explanation);
        }
        sink.catalog().addProblem({"no_gpu_work", 1, explanation});
    }
    reportDamage(path.string(), damage, sink.catalog());
    sink.catalog().setComplete(!damage.isCut && damage.skipped.count == 0 && !importer.hasLostRecords());
}

}  // namespace slicescope
