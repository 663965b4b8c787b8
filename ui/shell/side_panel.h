#pragma once

#include <QSplitter>

#include "analysis/features/registry.h"
#include "ui/common/document.h"

class QScrollArea;

namespace slicescope {

/// The summary and the findings, and beneath them the details of the selected event.
class SidePanel : public QSplitter {
public:
    SidePanel(SharedDocument document, ShowEvidence showEvidence);

    /// No range stands for the whole trace.
    void showReport(const Report& report, std::optional<Span> range);
    void showDetails(std::optional<EventRef> event);

    void focusOnFindings();

private:
    QWidget* findingCard(const Table& findings, const Row& row);

    SharedDocument document_;
    ShowEvidence showEvidence_;
    QScrollArea* summary_;
    QScrollArea* details_;
};

}  // namespace slicescope
