#include "app/cli/watch/incident_saver.h"

#include <fmt/chrono.h>

#include "analysis/features/frames/process_options.h"
#include "analysis/features/registry.h"
#include "analysis/features/slow_frames/slow_frame_report.h"
#include "analysis/io/export/output.h"
#include "analysis/io/load/load_trace.h"
#include "analysis/render/writers.h"
#include "app/cli/tell.h"
#include "collector/base/monotonic_clock.h"
#include "collector/platform/host_facts.h"

namespace slicescope {
namespace {

constexpr const char* kTrace = ".sscope";
constexpr const char* kReport = ".txt";

std::string nameFor(const Incident& incident) {
    const std::time_t then = std::time(nullptr) - (monotonicNow() - incident.span.start) / kSecond;
    return fmt::format("watch-{:%Y%m%d-%H%M%S}-{}", fmt::localtime(then), nameOf(incident.reason));
}

}  // namespace

IncidentSaver::IncidentSaver(const WatchArguments& arguments, Metrics& metrics)
    : settings_(arguments.analysis),
      metrics_(metrics),
      schedule_(arguments.schedule()),
      folder_(arguments.folder, arguments.mostDiskBytes) {
    for (const char* result : {"saved", "failed", "over_limit"}) {
        metrics_.add(Metric::Saves, {{"result", result}}, 0);
    }
}

void IncidentSaver::add(const Incident& incident) {
    const SaveSchedule::Fate fate = schedule_.add(incident);
    if (fate == SaveSchedule::Fate::OverLimit) {
        metrics_.add(Metric::Saves, {{"result", "over_limit"}}, 1);
        if (!std::exchange(isOverLimit_, true)) {
            tell(incident.words + ". That is not saved, since --max-saves allows no more in this hour.");
        }
    }
    isOverLimit_ &= fate != SaveSchedule::Fate::Scheduled;
}

void IncidentSaver::saveDue(const RecentStretch& recent, Nanos time) {
    for (const SaveSchedule::Save& due : schedule_.takeDue(time)) {
        try {
            save(due, recent);
            metrics_.add(Metric::Saves, {{"result", "saved"}}, 1);
        } catch (const std::exception& error) {
            const bool isFull = dynamic_cast<const StorageFull*>(&error) != nullptr;
            tell(due.first.words + ", but that could not be saved: " +
                 (isFull ? "the disk is full. Free some space, or lower --max-disk."
                         : withOption(error.what(), "--dir")));
            metrics_.add(Metric::Saves, {{"result", "failed"}}, 1);
        }
        folder_.clearDrafts();
    }
}

/// Returns whether it had to be shortened.
bool IncidentSaver::writeTrace(const SaveSchedule::Save& due, RecentStretch stretch,
                               const std::string& reason) const {
    const auto open = [this] {
        return std::make_unique<StoreWriter>(folder_.draft(kTrace), ExistingFile::Refuse,
                                             StoreWriter::WhenFull::KeepNothing);
    };
    const auto describe = [&](Catalog& catalog) {
        noteSettings(settings_, catalog);
        // A board may have had its clock set since the watch began.
        addHostFacts(catalog);
        catalog.setFact(facts::kKeepLast, due.stretch.length());
        catalog.setFact(facts::kSavedBecause, reason);
        catalog.setFact(facts::kSavedFor, due.first.span.start);
    };
    stretch.narrow(due.stretch.start, due.stretch.end);
    return saveStretch(std::move(stretch),
                       {due.first.span.start, std::min(due.first.span.end, due.first.span.start + kSecond)},
                       {open, describe, folder_.mostBytes()})
        .isShortened;
}

std::string IncidentSaver::writeReport() const {
    try {
        const Analysis analysis = analyse(loadTrace(folder_.draft(kTrace)));
        const Report report = buildReport(analysis);
        Output({folder_.draft(kReport)}).write(textOf(report));
        const std::vector<std::string> account = describeIncident({analysis, kAllTime});
        return account.size() > 1 ? " " + account[1] : "";
    } catch (const std::exception& error) {
        return std::string(" It has no report beside it: ") + withOption(error.what(), "--dir");
    }
}

void IncidentSaver::save(const SaveSchedule::Save& due, RecentStretch stretch) {
    const std::string reason =
        due.first.words +
        (due.others > 0 ? ", and " + counted(due.others, "more incident") + " followed" : "");
    folder_.reopenIfGone();
    const bool isShortened = writeTrace(due, std::move(stretch), reason);
    const std::string finding = writeReport();
    const std::filesystem::path path = folder_.publish(nameFor(due.first), {kTrace, kReport});
    tell(fmt::format("saved {}{} because {}.{}", path.string(),
                     isShortened ? ", shortened for lack of room," : "", reason, finding));
}

}  // namespace slicescope
