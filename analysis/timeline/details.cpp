#include "analysis/timeline/details.h"

#include <fmt/format.h>

#include "analysis/features/chip/chip_report.h"
#include "analysis/table/characters.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

Details described(EventRef event, bool inFull) {
    Details details{elided(event.label(), kLongestTitle), event.process()};
    event.track->describe(event.index, details, inFull);
    return details;
}

}  // namespace

Details detailsOf(const Timeline& timeline, EventRef event) {
    const Trace& trace = timeline.analysis().trace;
    Details details = described(event, true);
    details.add("Start", formatCell(event.time().start, Unit::Time, trace.span().start));
    if (event.track->style().place != RowStyle::Place::Gpus && details.process != kNone) {
        details.add("Process", runLabel(trace, details.process));
    }
    return details;
}

Details briefDetailsOf(EventRef event) { return described(event, false); }

std::string tooltipOf(EventRef event) {
    const Details details = briefDetailsOf(event);
    std::string text = details.title;
    for (const auto& [label, value] : details.facts) {
        text += fmt::format("\n{}: {}", label, value);
    }
    return text;
}

}  // namespace slicescope
