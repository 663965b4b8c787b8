#include "analysis/features/what_if/frame_picture.h"

#include <fmt/format.h>

#include "analysis/features/what_if/subjects.h"
#include "analysis/model/statistics.h"

namespace slicescope::what_if {
namespace {

constexpr std::size_t kMostRows = 12;

/// From the later half, where a host that ran ahead has settled.
std::size_t usualLapOf(const Loop& loop) {
    std::vector<std::pair<Nanos, std::size_t>> steps;
    for (std::size_t index = (loop.laps.size() - 1) / 2; index + 1 < loop.laps.size(); ++index) {
        steps.emplace_back(loop.laps[index + 1].frame->start - loop.laps[index].frame->start, index);
    }
    return quantile(steps, 0.5).second;
}

FramePicture::Tone toneOf(PathKind kind) {
    using enum FramePicture::Tone;
    return kind == PathKind::Kernel ? Kernel : kind == PathKind::Copy ? Copy : Host;
}

class Painter {
public:
    Painter(const Scope& scope, const Model& model, ProcessId process, const Loop& loop)
        : trace_(scope.trace),
          model_(model),
          subjects_(scope, model, *model.programOf(process), loop),
          lap_(&loop.laps[usualLapOf(loop)]) {}

    FramePicture paint(const Times& times, const Schedule& schedule, const Times& before) {
        const Nanos origin = schedule.spans[lap_->begin].start;
        FramePicture picture{.latency = endOf(*lap_, schedule) - origin,
                             .next = schedule.spans[lap_[1].begin].start - origin};
        const auto add = [&](Span span, std::uint32_t row, std::uint32_t subject, bool isChanged) {
            if (const Subject& what = subjects_.all()[subject]; !span.empty() && row < kMostRows) {
                picture.boxes.push_back({{span.start - origin, span.end - origin},
                                         row,
                                         isChanged ? FramePicture::Tone::Changed : toneOf(what.kind),
                                         what.label()});
            }
        };
        for (LinkId link = model_.graph.endOfLinksTo(lap_->begin);
             link < model_.graph.endOfLinksTo(lap_[1].begin); ++link) {
            if (const LinkNote& note = model_.notes[link]; note.isOnHost() && times.delays[link] > 0) {
                const std::uint32_t row =
                    rowOf(fmt::format("Thread {}", trace_.catalog().threads()[note.thread].tid));
                const auto parts = subjects_.partsOf(link);
                // How the change divides among a link's parts is not kept, so a changed link shows as one.
                const bool isChanged = times.delays[link] != before.delays[link];
                const auto largest =
                    std::ranges::max_element(parts, {}, [](const auto& part) { return part.second; });
                Nanos time = schedule.spans[model_.graph.links[link].from].end;
                if (isChanged) {
                    add({time, time + times.delays[link]}, row,
                        largest->second > 0.9 ? largest->first
                                              : subjects_.of({PathKind::Host, HostName::None, "host"}),
                        true);
                }
                for (const auto& [subject, share] : isChanged ? parts.first(0) : parts) {
                    const Nanos start = std::exchange(time, time + scaled(times.delays[link], share));
                    add({start, time}, row, subject, false);
                }
            }
        }
        for (TaskId task = lap_->begin; task < lap_[1].begin; ++task) {
            if (model_.works[task] != kNone) {
                const StreamId stream =
                    frames::workOf(trace_, trace_.gpuProcess(model_.ownerOf(task)), model_.works[task])
                        .stream;
                const std::uint32_t row =
                    rowOf(fmt::format("Stream {}", trace_.catalog().streams()[stream].number));
                add(schedule.spans[task], row, subjects_.ofWork(task),
                    times.durations[task] != before.durations[task]);
            }
        }
        picture.rows.assign(rows_.begin(),
                            rows_.begin() + static_cast<std::ptrdiff_t>(std::min(rows_.size(), kMostRows)));
        return picture;
    }

private:
    std::uint32_t rowOf(std::string name) {
        const auto row = static_cast<std::uint32_t>(std::ranges::find(rows_, name) - rows_.begin());
        if (row == rows_.size() && row < kMostRows) {
            rows_.push_back(std::move(name));
        }
        return row;
    }

    const Trace& trace_;
    const Model& model_;
    Subjects subjects_;
    const Lap* lap_;
    std::vector<std::string> rows_;
};

}  // namespace

std::optional<FramePictures> pictureChange(const Scope& scope, ProcessId process, const Plan& plan) {
    const Samples& samples = samplesOf(scope, process);
    const std::vector<const FrameSeries*> all = seriesIn(samples, process);
    for (const Model& model :
         all.empty() || all.front() == nullptr ? std::span<const Model>() : samples.models) {
        if (const Loop* const loop = loopOf(model, process, all.front());
            loop != nullptr && loop->laps.size() > 1) {
            const Times before = timesWith(scope, model, std::array{removeTracing()});
            const Times after = plan.edits.empty() ? before : timesWith(scope, model, plan.edits);
            Painter painter(scope, model, process, *loop);
            FramePictures pictures{painter.paint(before, play(model.graph, before), before),
                                   painter.paint(after, play(model.graph, after), before)};
            pictures.before.rows = pictures.after.rows;
            pictures.before.title = "Now";
            pictures.after.title = "Then";
            return pictures;
        }
    }
    return std::nullopt;
}

}  // namespace slicescope::what_if
