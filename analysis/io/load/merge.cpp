#include "analysis/io/load/merge.h"

#include <filesystem>

#include "analysis/model/left_out.h"
#include "analysis/model/trace_builder.h"

namespace slicescope {
namespace {

void mergeFacts(const std::vector<Part>& parts, const std::vector<Placement>& placements, Catalog& whole) {
    for (std::size_t index = 0; index < parts.size(); ++index) {
        for (const auto& entry : parts[index].trace.catalog().allFacts()) {
            const std::string& key = entry.first.second;
            const auto agrees = [&](const Part& other) {
                return other.trace.gpuProcesses().empty() ||
                       other.trace.catalog().factText(kNone, key) == entry.second;
            };
            const auto own = std::ranges::find(facts::kWithOwnMerging, key, &TraceFactKey::key);
            const Merging rule = own == facts::kWithOwnMerging.end() ? Merging::First : own->merging;
            const bool holds = rule == Merging::First ||
                               (rule == Merging::OfAnchor && placements[index].isAnchor) ||
                               (rule == Merging::IfAllAgree && std::ranges::all_of(parts, agrees));
            if (entry.first.first == kNone && rule == Merging::Joined) {
                whole.setFactText(kNone, key, whole.factText(kNone, key) + entry.second);
            } else if (entry.first.first == kNone && holds && whole.factText(kNone, key).empty()) {
                whole.setFactText(kNone, key, entry.second);
            }
        }
    }
}

std::string fileOf(const Part& part) { return std::filesystem::path(part.name).filename(); }

class Merger {
public:
    explicit Merger(std::vector<Part> parts)
        : parts_(std::move(parts)),
          placements_(place(parts_)),
          processes_(parts_, placements_),
          newProcesses_(processes_.all().size(), kNone) {}

    Trace run() && {
        Catalog& catalog = builder_.catalog();
        mergeFacts(parts_, placements_, catalog);
        catalog.setComplete(true);
        for (const Placement& placement : placements_) {
            if (placement.remark) {
                catalog.addProblem(*placement.remark);
            }
        }
        const std::vector<GpuTwins> twins = matchGpus(parts_, placements_, processes_, catalog);
        std::vector<bool> hasKin(parts_.size());
        std::ptrdiff_t sampled = 0;
        for (std::size_t part = 0; part < parts_.size(); ++part) {
            for (const std::size_t other : processes_.kinOf(part)) {
                hasKin[part] = hasKin[other] = true;
            }
            sampled += knownCountersOf(part).size() < parts_[part].trace.catalog().counters().size() ? 1 : 0;
        }
        for (std::size_t part = 0; part < parts_.size(); ++part) {
            copy(part, twins[part], sampled > 1);
            // Freed as soon as no other needs it.
            if (!hasKin[part]) {
                parts_[part].trace = {};
            }
        }
        for (std::size_t index = 0; index < processes_.all().size(); ++index) {
            markUnrecordedTime(index);
        }
        parts_.clear();
        return builder_.finish();
    }

private:
    /// By the part's own counter: an earlier part, and its counter.
    std::map<CounterId, std::pair<std::size_t, CounterId>> knownCountersOf(std::size_t part) const {
        std::map<CounterId, std::pair<std::size_t, CounterId>> known;
        for (CounterId id = 0; const Counter& counter : parts_[part].trace.catalog().counters()) {
            for (const std::size_t other : processes_.kinOf(part)) {
                if (const auto twin = twinOf(counter, parts_[other].trace)) {
                    known.try_emplace(id, other, *twin);
                }
            }
            ++id;
        }
        return known;
    }

    void copy(std::size_t part, const GpuTwins& twins, bool severalSampled) {
        const Catalog& own = parts_[part].trace.catalog();
        const Placement& placement = placements_[part];
        RemapOptions options{placement.shift, placement.group != 0 || twins.isDuplicate,
                             severalSampled ? ", " + fileOf(parts_[part]) : ""};
        for (const auto& [gpu, twin] : twins.earlier) {
            options.knownGpus[gpu] = newGpus_[twin.first][twin.second];
        }
        for (const auto& [counter, twin] : knownCountersOf(part)) {
            options.knownCounters[counter] = newCounters_[twin.first][twin.second];
        }
        for (ProcessId process = 0; process < own.processes().size(); ++process) {
            if (const ProcessId known = newProcesses_[processes_.indexOf(part, process)]; known != kNone) {
                options.knownProcesses[process] = known;
            }
            if (processes_.filesOf(part, process).front().part != part) {
                options.minorProcesses.insert(process);
            }
        }
        options.problems = problemsOf(part);
        Remapper remapper(own, options, builder_);
        copyWithoutRepeats(part, parts_, placements_, processes_, remapper);
        newGpus_.push_back(remapper.gpus());
        newCounters_.push_back(remapper.counters());
        for (ProcessId process = 0; process < own.processes().size(); ++process) {
            newProcesses_[processes_.indexOf(part, process)] = remapper.processes()[process];
        }
        builder_.catalog().setComplete(builder_.catalog().complete() && isCompleteAmongOthers(part));
    }

    /// Whether a cut's remark is of a process whose work another file supplies.
    bool isMadeGood(std::size_t part, const Problem& problem) const {
        const Trace& trace = parts_[part].trace;
        for (ProcessId process = 0;
             problem.kind == "rival_left_out" && process < trace.catalog().processes().size(); ++process) {
            const ProcessInFile& fullest = processes_.filesOf(part, process).front();
            if (fullest.hasWork && fullest.part != part &&
                problem.message.starts_with(subjectOfRivalLeftOut(trace, process))) {
                return true;
            }
        }
        return false;
    }

    /// A cut is incomplete if it left out a rival that has no switch records, which another may supply.
    bool isCompleteAmongOthers(std::size_t part) const {
        const Catalog& own = parts_[part].trace.catalog();
        const auto isGone = [&](const Problem& problem) { return isMadeGood(part, problem); };
        return own.complete() || (std::ranges::any_of(own.problems(), isGone) &&
                                  std::ranges::all_of(own.problems(), [&](const Problem& problem) {
                                      return problem.kind == "cut" || isGone(problem);
                                  }));
    }

    /// Those that are still true of the whole. Cuts of one trace each carry all of its problems.
    std::vector<Problem> problemsOf(std::size_t part) const {
        std::set<std::tuple<std::string, std::int64_t, std::string>> told;
        for (const std::size_t other : processes_.kinOf(part)) {
            for (const Problem& problem : parts_[other].trace.catalog().problems()) {
                told.emplace(problem.kind, problem.count, problem.message);
            }
        }
        std::vector<Problem> problems;
        for (Problem problem : parts_[part].trace.catalog().problems()) {
            if (!told.contains({problem.kind, problem.count, problem.message}) &&
                !isMadeGood(part, problem)) {
                if (problem.kind == "cut" && problem.message.starts_with(kSubjectOfCut)) {
                    problem.message.replace(0, kSubjectOfCut.size(), parts_[part].name);
                }
                problems.push_back(std::move(problem));
            }
        }
        return problems;
    }

    /// What a process did between two of its files is unknown, and must not pass for idle time.
    void markUnrecordedTime(std::size_t index) {
        std::vector<Span> recorded;
        // A cut keeps a call whole, but not the later work that it waited for.
        std::map<Nanos, Nanos> knownUntil;
        for (const ProcessInFile& inFile : processes_.all()[index]) {
            if (inFile.hasWork) {
                const Span span = parts_[inFile.part].trace.span();
                const Nanos shift = placements_[inFile.part].shift;
                recorded.push_back({span.start + shift, span.end + shift});
                if (const Trace& trace = parts_[inFile.part].trace;
                    trace.catalog().fact(facts::kCutInTime).has_value() && !trace.gpuSpan().empty()) {
                    knownUntil[span.end + shift] = trace.gpuSpan().end + shift;
                }
            }
        }
        Catalog& catalog = builder_.catalog();
        const ProcessId process = newProcesses_[index];
        const SpanSet spans = SpanSet::of(std::move(recorded));
        for (std::size_t next = 1; next < spans.spans().size(); ++next) {
            const Nanos end = spans.spans()[next - 1].end;
            builder_.add(Overhead{knownUntil.contains(end) ? knownUntil[end] : end, spans.spans()[next].start,
                                  catalog.threadOf(process, catalog.processes()[process].pid),
                                  catalog.intern(kPausedName)});
        }
    }

    std::vector<Part> parts_;
    std::vector<Placement> placements_;
    SameProcesses processes_;
    TraceBuilder builder_;
    /// The ids in the whole: by SameProcesses' index, and by part and its own id.
    std::vector<ProcessId> newProcesses_;
    std::vector<std::vector<GpuId>> newGpus_;
    std::vector<std::vector<CounterId>> newCounters_;
};

}  // namespace

Trace merge(std::vector<Part> parts) { return Merger(std::move(parts)).run(); }

}  // namespace slicescope
