#pragma once

#include <QScrollArea>

#include "analysis/features/stalls/gap_bars.h"
#include "ui/common/document.h"

namespace slicescope {

/// A bar for each process, divided by why it was idle. Its key is also that of the timeline's gaps.
class GapBreakdown : public QScrollArea {
public:
    GapBreakdown(SharedDocument document, ShowEvidence showEvidence);

    void setBars(const std::vector<GapBar>& bars);

private:
    SharedDocument document_;
    ShowEvidence showEvidence_;
};

}  // namespace slicescope
