#include "analysis/timeline/row_maker.h"

namespace slicescope {

void RowMaker::add(const std::string& label, const std::string& note, std::vector<Lane> lanes,
                   const LaneOptions& options) {
    const bool isMore = options.overflow == LaneOptions::More;
    const std::string continued = isMore                                    ? "more " + note
                                  : options.overflow == LaneOptions::Nested ? "nested"
                                                                            : "overlapping";
    Nanos busy = 0;
    for (std::size_t depth = 0; depth < lanes.size(); ++depth) {
        TimelineRow& row = depth == 0 ? addEmpty(label, note) : addEmpty("", continued);
        const LodIndex& index = overlay(std::move(lanes[depth]), options).index;
        busy = depth == 0 ? index.summarise(0, index.lane().size()).busy : busy;
        row.rank = isMore ? Nanos{depth > 0} : -busy;
    }
}

TimelineRow& RowMaker::addEmpty(std::string label, std::string note) {
    return rows_.emplace_back(
        TimelineRow{&track_.style(), track_.process(), std::move(label), std::move(note)});
}

Strip& RowMaker::overlay(Lane lane, const LaneOptions& options) {
    std::vector<LodIndex::Tags> tags(options.tagsOf ? lane.size() : 0);
    for (std::size_t position = 0; position < tags.size(); ++position) {
        tags[position] = options.tagsOf(lane.indexAt(position));
    }
    return rows_.back().strips.emplace_back(
        Strip{&track_, LodIndex(std::move(lane), std::move(tags)), options.onGpu});
}

}  // namespace slicescope
