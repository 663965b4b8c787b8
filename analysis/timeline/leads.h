#pragma once

#include "analysis/timeline/timeline.h"

namespace slicescope {

/// Makes the facts about other events lead to those, and adds what the event lies in or caused: its frame,
/// its ranges, its layer, its stack, and its row in a table.
void addLeads(const Timeline& timeline, EventRef event, Details& details);

}  // namespace slicescope
