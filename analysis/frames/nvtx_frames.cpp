#include "analysis/frames/nvtx_frames.h"

#include <map>
#include <unordered_map>

namespace slicescope::frames {
namespace {

/// `ProfilerStep#12` and `frame 12` are `ProfilerStep` and `frame`.
std::string_view withoutCounter(std::string_view name) {
    const std::string_view bare = name.substr(0, name.find_last_not_of("0123456789") + 1);
    const std::string_view trimmed = bare.substr(0, bare.find_last_not_of(" #:=_-") + 1);
    return bare.size() == name.size() || trimmed.empty() ? name : trimmed;
}

constexpr std::string_view kTorchStep = "ProfilerStep";

/// PyTorch makes these ranges by itself, and none spans an iteration.
bool isPartOfTorchStep(std::string_view name) {
    return name.starts_with("Optimizer.") || name.starts_with("enumerate(DataLoader)") ||
           name.starts_with("nccl:") || name.starts_with("DistributedDataParallel.");
}

/// The series name of each range name that marks frames.
std::unordered_map<StringId, std::string_view> chooseNames(const Catalog& catalog,
                                                           std::span<const Range> ranges,
                                                           const std::string& wanted) {
    std::unordered_map<StringId, std::size_t> uses;
    for (const Range& range : ranges) {
        uses[range.name] += range.isMark ? 0 : 1;
    }
    std::unordered_map<StringId, std::string_view> names;
    std::unordered_map<std::string_view, std::size_t> seriesUses;
    for (const auto& [id, count] : uses) {
        const std::string& text = catalog.text(id);
        names[id] = text == wanted || (wanted.empty() && count >= kLeastFrames) ? text : withoutCounter(text);
        seriesUses[names[id]] += count;
    }
    // PyTorch's steps are the frames, even where its autograd thread has ranges of its own.
    const std::string_view only =
        wanted.empty() && seriesUses[kTorchStep] >= kLeastFrames ? kTorchStep : wanted;
    std::erase_if(names, [&](const auto& entry) {
        return only.empty() ? seriesUses[entry.second] < kLeastFrames || isPartOfTorchStep(entry.second)
                            : entry.second != only;
    });
    return names;
}

struct Window {
    Nanos start = 0;
    Nanos end = 0;
    std::string_view name;
    std::vector<WorkId> work;
};

using WindowsByThread = std::map<ThreadId, std::vector<Window>>;

WindowsByThread outermostWindows(const WorkList& list, const std::string& wanted) {
    const auto ranges = list.trace().host(list.tenant().process()).ranges();
    const auto names = chooseNames(list.trace().catalog(), ranges, wanted);
    WindowsByThread windows;
    for (const Range& range : ranges) {
        if (const auto name = names.find(range.name); name != names.end() && !range.isMark) {
            std::vector<Window>& own = windows[range.thread];
            // Start-and-end ranges of one name may overlap, in a pipeline. The newer takes over.
            if (!own.empty() && range.end > own.back().end && own.back().name == name->second) {
                own.back().end = std::min(own.back().end, range.start);
            }
            if (own.empty() || range.start >= own.back().end) {
                own.push_back({range.start, range.end, name->second});
            }
        }
    }
    return windows;
}

Window* windowAt(std::vector<Window>& windows, Nanos time) {
    const auto found = std::ranges::upper_bound(windows, time, {}, &Window::end);
    return found != windows.end() && found->start <= time ? &*found : nullptr;
}

/// A thread with no ranges of its own may be working for another's frame, as PyTorch's autograd thread
/// does. It shows that by using the same stream, or, for side streams, by never working outside frames.
void assignWork(const WorkList& list, WindowsByThread& windows) {
    struct Lane {
        std::vector<std::pair<Window*, WorkId>> inside;
        std::size_t outside = 0;
    };
    std::map<std::pair<ThreadId, StreamId>, Lane> helpers;
    for (const WorkId id : list.inOrder()) {
        const Work work = list[id];
        if (const auto own = windows.find(work.thread()); own != windows.end()) {
            if (Window* window = windowAt(own->second, work.issued())) {
                window->work.push_back(id);
            }
            continue;
        }
        Window* best = nullptr;
        for (auto& [thread, ofThread] : windows) {
            Window* window = windowAt(ofThread, work.issued());
            const bool sameStream =
                window != nullptr && !window->work.empty() && list[window->work.back()].stream == work.stream;
            best = sameStream || best == nullptr ? window : best;
        }
        Lane& lane = helpers[{work.thread(), work.stream}];
        if (best == nullptr) {
            ++lane.outside;
        } else {
            lane.inside.emplace_back(best, id);
        }
    }
    for (const auto& [key, lane] : helpers) {
        if (lane.inside.size() >= 3 * lane.outside) {
            for (const auto& [window, id] : lane.inside) {
                window->work.push_back(id);
            }
        }
    }
}

/// TensorRT gives every engine's range the same name, so one series may hold several models.
void appendByModel(const WorkList& list, DraftSeries series, std::vector<DraftSeries>& result) {
    std::map<std::uint64_t, std::vector<std::size_t>> models;
    for (std::size_t index = 0; index < series.drafts.size(); ++index) {
        models[signatureOf(list, series.drafts[index].work)].push_back(index);
    }
    std::erase_if(models, [&](const auto& model) {
        return model.second.size() < std::max(kLeastFrames, series.drafts.size() / 10);
    });
    std::size_t covered = 0;
    for (const auto& [signature, members] : models) {
        covered += members.size();
    }
    if (models.size() < 2 || 10 * covered < 9 * series.drafts.size()) {
        result.push_back(std::move(series));
        return;
    }
    for (const auto& [signature, members] : models) {
        DraftSeries& model = result.emplace_back(DraftSeries{series.name});
        for (const std::size_t index : members) {
            model.drafts.push_back(std::move(series.drafts[index]));
        }
    }
}

}  // namespace

std::vector<DraftSeries> draftFromNvtx(const WorkList& list, const std::string& wanted) {
    WindowsByThread windows = outermostWindows(list, wanted);
    if (windows.empty()) {
        return {};
    }
    assignWork(list, windows);
    std::map<std::pair<std::string_view, StreamId>, std::vector<Draft>> byNameAndStream;
    for (auto& [thread, ofThread] : windows) {
        for (Window& window : ofThread) {
            if (!window.work.empty()) {
                auto& drafts = byNameAndStream[{window.name, list[window.work.front()].stream}];
                drafts.push_back({window.start, std::move(window.work)});
            }
        }
    }
    std::vector<DraftSeries> series;
    for (auto& [key, drafts] : byNameAndStream) {
        if (drafts.size() >= kLeastFrames || !wanted.empty()) {
            std::ranges::sort(drafts, {}, &Draft::start);
            appendByModel(list, {std::string(key.first), std::move(drafts)}, series);
        }
    }
    return series;
}

}  // namespace slicescope::frames
