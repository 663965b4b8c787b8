#include "analysis/features/frames/range_frames.h"

#include <unordered_map>

#include "analysis/features/frames/launch_sequence.h"
#include "analysis/features/ranges/counted_names.h"
#include "analysis/model/statistics.h"
#include "collector/base/progress.h"

namespace slicescope::frames {
namespace {

/// A range that is the frame leaves no more than a tenth of the work outside.
constexpr double kNearlyAll = 0.9;

/// A library marks its own calls, and knows nothing of the loop round them.
bool isLibrarys(const Catalog& catalog, const Range& range) {
    constexpr std::array kDomains{"CCCL",    "cuBLAS", "cuBLASLt",    "cuDNN", "cuFFT",    "cuSPARSE", "DALI",
                                  "libcudf", "MPI",    "myelin-exec", "NCCL",  "TensorRT", "TSL"};
    constexpr std::array kPrefixes{"aten::",     "autograd::",
                                   "cub::",      "DistributedDataParallel.",
                                   "nccl:",      "enumerate(DataLoader)",
                                   "Optimizer.", "## Call CompiledFxGraph"};
    const std::string& name = catalog.text(range.name);
    return std::ranges::count(kDomains, catalog.text(range.domain)) > 0 ||
           std::ranges::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

bool namesALayer(std::string_view name) {
    return std::ranges::any_of(std::array{"layer", "Layer", "block", "Block"},
                               [&](const char* word) { return name.find(word) != std::string_view::npos; });
}

bool areAboutAsMany(std::size_t a, std::size_t b) {
    return std::max(a, b) <= std::min(a, b) + 2 + std::min(a, b) / 8;
}

}  // namespace

/// The ranges of one name that hold work.
struct RangeFrames::Repeat {
    struct Window {
        Nanos start = 0;
        /// Positions in the lane.
        std::size_t from = 0;
        std::size_t to = 0;
    };

    std::string_view name;
    std::vector<Window> windows;
    /// Its part of the kernel time: of the lane's, and usually of that from one range's start to the next.
    double share = 0;
    double usualShare = 0;
    /// Its part of the kernels from its first range to its last.
    double kernelsMeanwhile = 0;
    /// Each comes with a wait for the GPU, a pause or work of another thread, as no layer does.
    bool meetsHost = false;
    bool isLibrarys = false;
    bool isOnOwnThread = false;

    bool isProgramsOwn() const { return !isLibrarys && isOnOwnThread; }
    bool holdsTheLoop() const { return share >= 0.5 && usualShare >= kNearlyAll; }
};

RangeFrames::RangeFrames(const WorkList& list, const Lane& lane, const std::vector<bool>& strangers)
    : list_(list), lane_(lane) {
    for (const Range& range : list.trace().host(list.gpuProcess().process()).ranges()) {
        if (!range.isMark && (lane.has(range.thread) || !strangers[range.thread])) {
            ranges_.push_back(&range);
        }
    }
    if (ranges_.empty()) {
        return;
    }
    const auto kernels = list.gpuProcess().kernels();
    weightBefore_.reserve(lane.work.size() + 1);
    kernelsBefore_.reserve(lane.work.size() + 1);
    weightBefore_.push_back(0);
    kernelsBefore_.push_back(0);
    for (const WorkId id : lane.work) {
        const bool counts = id < kernels.size() || kernels.empty();
        const Span span = id < kernels.size() ? spanOf(kernels[id]) : list[id].span;
        weightBefore_.push_back(weightBefore_.back() + (counts ? std::max<Nanos>(1, span.length()) : 0));
        kernelsBefore_.push_back(kernelsBefore_.back() + (counts ? 1 : 0));
    }
    repeats_ = findRepeats();
}

RangeFrames::~RangeFrames() = default;

RangeFrames::Repeat RangeFrames::measure(std::string_view name, std::span<const Range* const> ranges) const {
    const auto positionAt = [&](Nanos time) {
        const auto issued = [&](WorkId id) { return list_[id].issued(); };
        return static_cast<std::size_t>(std::ranges::lower_bound(lane_.work, time, {}, issued) -
                                        lane_.work.begin());
    };
    std::vector<Span> spans;
    for (const Range* range : ranges) {
        // Start-and-end ranges of one name may overlap, in a pipeline. The newer takes over.
        if (spans.empty() || range->end > spans.back().end) {
            if (!spans.empty()) {
                spans.back().end = std::min(spans.back().end, range->start);
            }
            spans.push_back(spanOf(*range));
        }
    }
    Repeat repeat{name};
    Nanos weight = 0;
    std::size_t kernels = 0;
    std::size_t meetings = 0;
    for (std::size_t index = 0; index < spans.size(); ++index) {
        const Repeat::Window window{spans[index].start, positionAt(spans[index].start),
                                    positionAt(spans[index].end)};
        if (window.from == window.to) {
            continue;
        }
        repeat.windows.push_back(window);
        weight += weightBefore_[window.to] - weightBefore_[window.from];
        kernels += kernelsBefore_[window.to] - kernelsBefore_[window.from];
        const Nanos next = index + 1 < spans.size() ? spans[index + 1].start : kAllTime.end;
        const bool changesThread =
            std::ranges::any_of(std::array<std::size_t, 3>{1, 2, 3}, [&](std::size_t quarter) {
                return list_[lane_.work[window.from]].thread() !=
                       list_[lane_.work[window.from + (window.to - window.from) * quarter / 4]].thread();
            });
        const bool rests = next - list_[lane_.work[window.to - 1]].span.end >= kShortestRest;
        meetings +=
            changesThread || rests || !startingIn(std::span(lane_.waits), {window.start, next}).empty() ? 1
                                                                                                        : 0;
    }
    if (!repeat.windows.empty()) {
        const std::size_t from = repeat.windows.front().from;
        const std::size_t to = repeat.windows.back().to;
        repeat.share = fractionOf(weight, weightBefore_.back());
        std::vector<double> shares;
        for (std::size_t index = 0; index < repeat.windows.size(); ++index) {
            const Repeat::Window& window = repeat.windows[index];
            const std::size_t next = index + 1 < repeat.windows.size() ? repeat.windows[index + 1].from : to;
            shares.push_back(fractionOf(weightBefore_[window.to] - weightBefore_[window.from],
                                        weightBefore_[next] - weightBefore_[window.from]));
        }
        repeat.usualShare = quantile(shares, 0.25);
        repeat.kernelsMeanwhile = fractionOf(kernels, kernelsBefore_[to] - kernelsBefore_[from]);
        repeat.meetsHost = 3 * meetings > 2 * repeat.windows.size();
        repeat.isLibrarys = isLibrarys(list_.trace().catalog(), *ranges.front());
        repeat.isOnOwnThread = lane_.has(ranges.front()->thread) || lane_.has(kNone);
    }
    return repeat;
}

std::vector<RangeFrames::Repeat> RangeFrames::findRepeats() const {
    const Catalog& catalog = list_.trace().catalog();
    struct Uses {
        std::size_t count = 0;
        bool isLibrarys = false;
    };
    std::unordered_map<StringId, Uses> uses;
    for (const Range* range : ranges_) {
        if (Uses& own = uses[range->name]; own.count++ == 0) {
            own.isLibrarys = isLibrarys(catalog, *range);
        }
    }
    std::unordered_map<std::string_view, std::vector<const Range*>> byName;
    std::vector<Nanos> inLibraryUntil(catalog.threads().size(), kAllTime.start);
    for (const Range* range : ranges_) {
        // What a library marks within its own call is a layer or an operator.
        if (range->end <= inLibraryUntil[range->thread]) {
            continue;
        }
        const Uses& own = uses[range->name];
        inLibraryUntil[range->thread] = own.isLibrarys ? range->end : inLibraryUntil[range->thread];
        // A name that recurs with its number, as `layer 3` does, counts no frames.
        const std::string& text = catalog.text(range->name);
        byName[own.count >= kLeastFrames ? text : withoutCounter(text)].push_back(range);
    }
    std::vector<Repeat> repeats;
    for (const auto& [name, ranges] : byName) {
        checkCancelled();
        if (ranges.size() < kLeastFrames || namesALayer(name)) {
            continue;
        }
        if (Repeat repeat = measure(name, ranges);
            repeat.windows.size() >= kLeastFrames && repeat.share >= 0.02) {
            repeats.push_back(std::move(repeat));
        }
    }
    std::ranges::sort(repeats, {}, [](const Repeat& one) {
        return std::tuple(one.windows.size(), one.windows.front().start, -one.share, one.name);
    });
    return repeats;
}

DraftSeries RangeFrames::draftOf(const Repeat& repeat) const {
    DraftSeries series{std::string(repeat.name), {}, true};
    for (const Repeat::Window& window : repeat.windows) {
        const auto work = std::span(lane_.work).subspan(window.from, window.to - window.from);
        series.drafts.push_back({window.start, {work.begin(), work.end()}});
    }
    return series;
}

std::vector<DraftSeries> RangeFrames::named(const std::string& wanted) const {
    std::vector<const Range*> ranges;
    std::unordered_map<StringId, bool> matches;
    for (const Range* range : ranges_) {
        const auto [match, isNew] = matches.try_emplace(range->name);
        if (isNew) {
            const std::string& text = list_.trace().catalog().text(range->name);
            match->second = text == wanted || withoutCounter(text) == wanted;
        }
        if (match->second) {
            ranges.push_back(range);
        }
    }
    DraftSeries series = draftOf(measure(wanted, ranges));
    std::vector<DraftSeries> timers = splitByTimer(list_, series);
    if (timers.empty() && !series.drafts.empty()) {
        timers.push_back(std::move(series));
    }
    return timers;
}

/// Ranges of a few names that share the work out, each at a rate of its own, such as training and validation.
std::vector<DraftSeries> RangeFrames::severalLoops() const {
    constexpr std::size_t kMostLoops = 4;
    std::vector<const Repeat*> loops;
    std::vector<bool> taken(lane_.work.size());
    double share = 0;
    for (const Repeat& repeat : repeats_) {
        if (!repeat.isProgramsOwn() || taken[repeat.windows[repeat.windows.size() / 2].from]) {
            continue;
        }
        const bool isStage = !loops.empty() &&
                             areAboutAsMany(loops.back()->windows.size(), repeat.windows.size()) &&
                             repeat.usualShare < kNearlyAll;
        if (!repeat.meetsHost || isStage || loops.size() == kMostLoops) {
            return {};
        }
        for (const Repeat::Window& window : repeat.windows) {
            std::fill_n(taken.begin() + static_cast<std::ptrdiff_t>(window.from), window.to - window.from,
                        true);
        }
        loops.push_back(&repeat);
        share += repeat.share;
    }
    std::vector<DraftSeries> series;
    for (const Repeat* loop : loops.size() > 1 && share >= 0.75 ? loops : std::vector<const Repeat*>()) {
        series.push_back(draftOf(*loop));
    }
    return series;
}

std::vector<DraftSeries> RangeFrames::certain() const {
    const Repeat* chosen = nullptr;
    for (const Repeat& repeat : repeats_) {
        // Between the layers of one pass and those of the next lie the kernels of a model's head and input.
        if (!repeat.isProgramsOwn() || !repeat.holdsTheLoop() ||
            (!repeat.meetsHost && repeat.kernelsMeanwhile < 0.98)) {
            continue;
        }
        // A few epochs of many steps each, as against many frames of a few stages each.
        constexpr std::size_t kMostStages = 8;
        const std::size_t outer = chosen != nullptr ? chosen->windows.size() : 0;
        if (chosen == nullptr ||
            (repeat.meetsHost && repeat.windows.size() > outer * std::max(outer, kMostStages))) {
            chosen = &repeat;
        }
    }
    if (chosen == nullptr || chosen->share < kNearlyAll) {
        if (std::vector<DraftSeries> loops = severalLoops(); !loops.empty() || chosen == nullptr) {
            return loops;
        }
    }
    DraftSeries series = draftOf(*chosen);
    std::vector<DraftSeries> timers = splitByTimer(list_, series);
    if (timers.empty()) {
        timers.push_back(std::move(series));
    }
    return timers;
}

std::vector<DraftSeries> RangeFrames::weighAgainst(std::vector<DraftSeries> loops) const {
    for (const Repeat& repeat : repeats_) {
        const std::size_t frames = loops.empty() ? 0 : loops.front().drafts.size();
        const bool namesIt = !repeat.isLibrarys && areAboutAsMany(frames, repeat.windows.size());
        // The launches then show a loop within one call of the library.
        const bool enclosesIt = repeat.isOnOwnThread && frames >= 2 * repeat.windows.size();
        if (loops.empty() ? repeat.share >= 0.5 && (repeat.meetsHost || repeat.kernelsMeanwhile >= kNearlyAll)
                          : loops.size() == 1 && repeat.holdsTheLoop() && (namesIt || enclosesIt)) {
            DraftSeries series = draftOf(repeat);
            series.name = repeat.isLibrarys ? kStep : series.name;
            return {std::move(series)};
        }
    }
    return loops;
}

}  // namespace slicescope::frames
