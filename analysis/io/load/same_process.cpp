#include "analysis/io/load/same_process.h"

#include <set>

#include "collector/base/progress.h"

namespace slicescope {
namespace {

enum class Verdict : std::uint8_t { Unknown, Same, Different };

/// A kernel on the clock of the whole.
struct Run {
    Nanos start = 0;
    Nanos end = 0;
    std::uint32_t correlation = 0;

    auto operator<=>(const Run&) const = default;
};

/// Whether the later kernels are of the process that ran the earlier: where the two overlap in time they are
/// the same kernels, and beyond that CUPTI's count of calls has not started again.
bool carryOn(const std::vector<Run>& earlier, const std::vector<Run>& later) {
    // Two processes never start and end this many kernels in the same nanoseconds.
    constexpr std::ptrdiff_t kLeastCommon = 4;
    const auto beyond = std::ranges::upper_bound(later, earlier.back().start, {}, &Run::start);
    if (!std::all_of(later.begin(), beyond,
                     [&](const Run& run) { return std::ranges::binary_search(earlier, run); })) {
        return false;
    }
    // Streams run out of the order of their launches, so the last correlation ids need not be the highest.
    return beyond - later.begin() >= kLeastCommon ||
           (beyond != later.end() && beyond->correlation > earlier[earlier.size() / 2].correlation);
}

class Judge {
public:
    Judge(const std::vector<Part>& parts, const std::vector<Placement>& placements)
        : parts_(parts), placements_(placements) {}

    /// For two files of one pid, on one clock.
    Verdict compare(const ProcessInFile& a, const ProcessInFile& b) {
        if (a.part == b.part || differ(factOf(a, facts::kRank), factOf(b, facts::kRank))) {
            return Verdict::Different;
        }
        const bool areNamedAlike = !differ(processOf(a).name, processOf(b).name);
        if (a.hasWork && b.hasWork && !runsOf(a).empty() && !runsOf(b).empty()) {
            const std::vector<Run>& first = runsOf(a);
            const std::vector<Run>& second = runsOf(b);
            const bool isOne = areNamedAlike && (first.front() <= second.front() ? carryOn(first, second)
                                                                                 : carryOn(second, first));
            return isOne ? Verdict::Same : Verdict::Different;
        }
        if (!isOneMachine(parts_[a.part], parts_[b.part])) {
            return Verdict::Unknown;
        }
        const auto originOf = [&](const ProcessInFile& one) {
            return traceOf(one).catalog().fact(facts::kWallClockOffset);
        };
        const bool areOfOneRecording = originOf(a) == originOf(b) && originOf(a).value_or(0) != 0;
        const bool meet = areOfOneRecording || !spanOfPart(a).clippedTo(spanOfPart(b)).empty();
        return (areNamedAlike && meet) || haveCommonSwitches(a, b) ? Verdict::Same : Verdict::Unknown;
    }

private:
    static bool differ(const std::string& a, const std::string& b) {
        return !a.empty() && !b.empty() && a != b;
    }

    const Trace& traceOf(const ProcessInFile& one) const { return parts_[one.part].trace; }
    const Process& processOf(const ProcessInFile& one) const {
        return traceOf(one).catalog().processes()[one.process];
    }
    std::string factOf(const ProcessInFile& one, ProcessFact<std::string> fact) const {
        return traceOf(one).catalog().fact(one.process, fact);
    }
    Nanos shiftOf(const ProcessInFile& one) const { return placements_[one.part].shift; }
    Span spanOfPart(const ProcessInFile& one) const {
        return {traceOf(one).span().start + shiftOf(one), traceOf(one).span().end + shiftOf(one)};
    }

    /// Tools name a process differently, and it may change its name.
    bool haveCommonSwitches(const ProcessInFile& a, const ProcessInFile& b) const {
        return lagOfCommonSwitches(traceOf(a), traceOf(b), shiftOf(a) - shiftOf(b), processOf(a).pid)
            .has_value();
    }

    /// Sorted.
    const std::vector<Run>& runsOf(const ProcessInFile& one) {
        const auto [entry, isNew] = runs_.try_emplace({one.part, one.process});
        if (isNew) {
            for (const GpuProcess& gpuProcess : traceOf(one).gpuProcesses()) {
                for (const Kernel& kernel :
                     gpuProcess.process() == one.process ? gpuProcess.kernels() : std::span<const Kernel>()) {
                    entry->second.push_back(
                        {kernel.start + shiftOf(one), kernel.end + shiftOf(one), kernel.correlation});
                }
            }
            std::ranges::sort(entry->second);
        }
        return entry->second;
    }

    const std::vector<Part>& parts_;
    const std::vector<Placement>& placements_;
    std::map<std::pair<std::size_t, ProcessId>, std::vector<Run>> runs_;
};

bool isAmong(const ProcessInFile& inFile, const std::vector<ProcessInFile>& others, Judge& judge) {
    Verdict verdict = Verdict::Unknown;
    for (auto other = others.begin(); other != others.end() && verdict != Verdict::Different; ++other) {
        verdict = std::max(verdict, judge.compare(inFile, *other));
    }
    return verdict == Verdict::Same;
}

std::vector<ProcessInFile> processesIn(const Trace& trace, std::size_t part) {
    std::vector<ProcessInFile> inFiles;
    inFiles.reserve(trace.catalog().processes().size());
    for (ProcessId process = 0; process < trace.catalog().processes().size(); ++process) {
        inFiles.push_back({part, process, !trace.host(process).calls().empty()});
    }
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        if (!gpuProcess.kernels().empty() || !gpuProcess.transfers().empty()) {
            inFiles[gpuProcess.process()].hasWork = true;
        }
    }
    return inFiles;
}

}  // namespace

SameProcesses::SameProcesses(const std::vector<Part>& parts, const std::vector<Placement>& placements)
    : indexes_(parts.size()), kin_(parts.size()) {
    Judge judge(parts, placements);
    std::map<std::pair<std::size_t, std::int64_t>, std::vector<std::size_t>> byGroupAndPid;
    for (std::size_t part = 0; part < parts.size(); ++part) {
        reportProgress("Merging");
        std::set<std::size_t> kin;
        for (const ProcessInFile& inFile : processesIn(parts[part].trace, part)) {
            const std::int64_t pid = parts[part].trace.catalog().processes()[inFile.process].pid;
            std::vector<std::size_t>& namesakes = byGroupAndPid[{placements[part].group, pid}];
            const auto same = std::ranges::find_if(
                namesakes, [&](std::size_t index) { return isAmong(inFile, all_[index], judge); });
            const std::size_t index = same == namesakes.end() ? all_.size() : *same;
            if (index == all_.size()) {
                all_.emplace_back();
                // 0 stands for a pid that the file does not give.
                if (pid != 0) {
                    namesakes.push_back(index);
                }
            }
            for (const ProcessInFile& other : all_[index]) {
                kin.insert(other.part);
            }
            all_[index].push_back(inFile);
            indexes_[part].push_back(index);
        }
        kin_[part].assign(kin.begin(), kin.end());
    }
    for (std::vector<ProcessInFile>& inFiles : all_) {
        std::ranges::stable_partition(inFiles, &ProcessInFile::hasWork);
    }
}

}  // namespace slicescope
