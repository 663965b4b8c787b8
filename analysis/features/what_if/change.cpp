#include "analysis/features/what_if/change.h"

#include <fmt/format.h>

#include <charconv>
#include <numeric>

#include "analysis/features/frames/process_options.h"
#include "analysis/features/host/own_code.h"
#include "analysis/features/what_if/edits/host_places.h"
#include "analysis/features/what_if/model/copy_speeds.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"
#include "collector/base/error.h"
#include "collector/base/shell_word.h"

namespace slicescope::what_if {
namespace {

/// The fewest letters to change for the word to be a part of the text. Case does not count.
std::size_t distanceWithin(std::string_view word, std::string_view text) {
    constexpr std::size_t kMostLetters = 200;
    word = word.substr(0, kMostLetters);
    std::vector<std::size_t> costs(word.size() + 1);
    std::iota(costs.begin(), costs.end(), 0);
    std::size_t least = costs.back();
    for (const char letter : text.substr(0, kMostLetters)) {
        for (std::size_t index = 1, diagonal = 0; index < costs.size(); ++index) {
            const std::size_t replaced = diagonal + ((letter | ' ') == (word[index - 1] | ' ') ? 0 : 1);
            diagonal =
                std::exchange(costs[index], std::min({replaced, costs[index] + 1, costs[index - 1] + 1}));
        }
        least = std::min(least, costs.back());
    }
    return least;
}

[[noreturn]] void refuse(const std::string& what, std::string_view name, const std::set<std::string>& known,
                         std::string_view ifNone) {
    constexpr std::size_t kMostListed = 5;
    std::vector<std::tuple<std::size_t, std::size_t, std::string>> ranked;
    ranked.reserve(known.size());
    for (const std::string& other : known) {
        ranked.emplace_back(distanceWithin(name, other), other.size(), other);
    }
    std::ranges::sort(ranked);
    std::vector<std::string> nearest;
    for (const auto& entry : std::span(ranked).first(std::min(ranked.size(), kMostListed))) {
        nearest.push_back('"' + elided(printable(std::get<2>(entry)), 60) + '"');
    }
    throw Error(fmt::format(
        "no {} \"{}\". {}", what, printable(name),
        nearest.empty()
            ? std::string(ifNone)
            : fmt::format("The nearest {} {}.", nearest.size() > 1 ? "are" : "is", listed(nearest))));
}

class Planner {
public:
    Planner(const Scope& scope, ProcessId only)
        : scope_(scope), only_(only), trace_(scope.trace), catalog_(scope.trace.catalog()) {}

    Plan run(const Change& change) && {
        if (!change.empty()) {
            plan_.edits.push_back(removeTracing());
        }
        addKernels(change.kernels);
        addRanges(change.ranges);
        addFunctions(change.functions);
        for (const std::string& name : change.syncs) {
            addSync(name);
        }
        if (change.pin) {
            addPinning();
        }
        if (change.graph) {
            addOwn(launchAsGraphs());
        }
        addSharing(change);
        if (!change.empty()) {
            plan_.edits.push_back(varyAsRunsDo());
        }
        return std::move(plan_);
    }

private:
    void addOwn(Edit edit) {
        plan_.edits.emplace_back([edit = std::move(edit), only = only_](const Editing& editing) {
            const ProcessId process = editing.program.process;
            if (only != kNone ? process == only : process != kNone && editing.scope.shows(process)) {
                edit(editing);
            }
        });
    }

    void addKernels(std::span<const NamedFactor> kernels) {
        std::vector<double> factors(catalog_.launches().size(), 1);
        for (const NamedFactor& kernel : kernels) {
            std::map<StringId, bool> matches;
            for (std::size_t id = 0; id < factors.size(); ++id) {
                const auto [entry, isNew] = matches.try_emplace(catalog_.launches()[id].name);
                entry->second = isNew ? catalog_.text(entry->first).find(kernel.name) != std::string::npos
                                      : entry->second;
                factors[id] *= entry->second ? kernel.factor : 1;
            }
            const bool isFound = std::ranges::any_of(matches, [](const auto& entry) { return entry.second; });
            std::set<std::string> names;
            for (const auto& [name, isMatch] : matches) {
                if (isMatch == isFound) {
                    names.insert(shortKernelName(catalog_.text(name)));
                }
            }
            if (!isFound) {
                refuse("kernel's name contains", kernel.name, names, "The trace has no kernels.");
            }
            if (names.size() > 1) {
                plan_.notes.push_back(fmt::format("\"{}\" matches the kernels {}.",
                                                  elided(printable(kernel.name), 60),
                                                  listed({names.begin(), names.end()})));
            }
        }
        if (!kernels.empty()) {
            addOwn(scaleKernels(std::move(factors)));
        }
    }

    void addRanges(const std::vector<NamedFactor>& ranges) {
        if (ranges.empty()) {
            return;
        }
        std::set<std::string> names;
        for (const Attribution& attribution : attributionsOf(scope_)) {
            for (const RangeLabels::Name& name : attribution.tree.labels.names) {
                names.emplace(name.text);
            }
        }
        for (const NamedFactor& range : ranges) {
            if (!names.contains(range.name)) {
                refuse("range is named", range.name, names,
                       "The trace has no NVTX ranges. To name a function of the host, use --function.");
            }
        }
        addOwn(scaleRanges(ranges));
    }

    void addFunctions(const std::vector<NamedFactor>& functions) {
        for (const NamedFactor& function : functions) {
            if (std::ranges::count(stacksWithin(catalog_, function.name), true) == 0) {
                std::set<std::string> names;
                for (const Location& location : catalog_.stacks().locations()) {
                    names.insert(catalog_.text(location.function));
                }
                names.erase("");
                refuse("stack has the function", function.name, names,
                       "The trace has no stacks. Record it again without --cpu off, or name a range with "
                       "--range.");
            }
        }
        if (!functions.empty()) {
            addOwn(scaleFunctions(functions));
        }
    }

    void addSync(const std::string& name) {
        std::set<std::string> names;
        std::set<const Call*> dropped;
        for (ProcessId process = 0; process < catalog_.processes().size(); ++process) {
            RangeCursor cursor(attributionsOf(scope_)[process].tree);
            forEachWaitIn(samplesOf(scope_, process), process, [&](const Call& call) {
                const host::Site site =
                    host::callOriginsOf(scope_).siteOf(host::callOriginsOf(scope_).of(call));
                const NodeId node = cursor.of(call);
                for (const std::string& own :
                     {catalog_.functionName(call.function), site.function, placeOf(site),
                      std::string(node != kRootNode ? attributionsOf(scope_)[process].tree.nameOf(node).text
                                                    : "")}) {
                    names.insert(own);
                    if (own == name) {
                        dropped.insert(&call);
                    }
                }
            });
        }
        names.erase("");
        if (dropped.empty()) {
            refuse("wait for the GPU goes by", name, names, "Nothing in its steady part waits for the GPU.");
        }
        addOwn(
            dropWaits([dropped = std::move(dropped)](const Call& call) { return dropped.contains(&call); }));
    }

    void addPinning() {
        std::set<std::string> notes;
        for (GpuProcessId id = 0; id < trace_.gpuProcesses().size(); ++id) {
            if (scope_.shows(id) && std::ranges::any_of(trace_.gpuProcess(id).transfers(), isPageable)) {
                notes.insert(pinnedSpeedOf(trace_, id).describe());
            }
        }
        if (notes.empty()) {
            notes.insert("No copy is known to use pageable memory, so pinning changes nothing.");
        }
        plan_.notes.insert(plan_.notes.end(), notes.begin(), notes.end());
        addOwn(pinCopies());
    }

    void addSharing(const Change& change) {
        bool dropsUntraced = false;
        for (const std::string& name : change.without) {
            const std::vector<ProcessId> found = processesNamed(trace_, name);
            if (found.empty() && name != kUntracedName) {
                std::set<std::string> names{std::string(kUntracedName)};
                for (const Process& process : catalog_.processes()) {
                    names.insert({process.name, std::to_string(process.pid)});
                }
                refuse("process has the name or the pid", name, names, "");
            }
            dropsUntraced = dropsUntraced || found.empty();
            plan_.absent.insert(plan_.absent.end(), found.begin(), found.end());
        }
        if (change.slice) {
            plan_.edits.push_back(setSlice(*change.slice));
        }
        if (change.alone || !change.without.empty()) {
            plan_.edits.push_back(moveOffGpu([&trace = trace_, absent = plan_.absent, dropsUntraced,
                                              alone = change.alone](GpuProcessId id) {
                return alone ||
                       (id == kNone ? dropsUntraced : std::ranges::count(absent, trace.processOf(id)) > 0);
            }));
        }
    }

    const Scope& scope_;
    const ProcessId only_;
    const Trace& trace_;
    const Catalog& catalog_;
    Plan plan_;
};

}  // namespace

std::string Change::flags() const {
    std::vector<std::string> words;
    for (const auto& [flag, list] :
         {std::pair{"--kernel", &kernels}, {"--range", &ranges}, {"--function", &functions}}) {
        for (const NamedFactor& one : *list) {
            words.push_back(fmt::format("{} {}", flag,
                                        shellWord(fmt::format("{}={:g}", printable(one.name), one.factor))));
        }
    }
    for (const auto& [flag, list] : {std::pair{"--drop-sync", &syncs}, {"--without", &without}}) {
        for (const std::string& name : *list) {
            words.push_back(fmt::format("{} {}", flag, shellWord(printable(name))));
        }
    }
    for (const auto& [flag, isOn] : {std::pair{"--graph", graph}, {"--pin", pin}, {"--alone", alone}}) {
        if (isOn) {
            words.emplace_back(flag);
        }
    }
    if (slice) {
        words.push_back(fmt::format("--time-slice {:g}ms", static_cast<double>(*slice) / 1e6));
    }
    return fmt::format("{}", fmt::join(words, " "));
}

std::optional<NamedFactor> parseNamedFactor(std::string_view text) {
    constexpr double kMostFactor = 1000;
    const std::size_t equals = text.rfind('=');
    if (equals == 0 || equals == std::string_view::npos) {
        return std::nullopt;
    }
    NamedFactor parsed{std::string(text.substr(0, equals))};
    const auto [rest, error] =
        std::from_chars(text.data() + equals + 1, text.data() + text.size(), parsed.factor);
    const bool isValid = error == std::errc() && rest == text.data() + text.size() && parsed.factor >= 0 &&
                         parsed.factor <= kMostFactor;
    return isValid ? std::optional(parsed) : std::nullopt;
}

std::string placeOf(const host::Site& site) {
    return site.line > 0 ? fmt::format("{}:{}", host::fileNameOf(site.file), site.line) : "";
}

Plan planOf(const Scope& scope, const Change& change, ProcessId only) {
    return Planner(scope, only).run(change);
}

}  // namespace slicescope::what_if
