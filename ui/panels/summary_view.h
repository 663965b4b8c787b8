#pragma once

#include <QScrollArea>

#include "analysis/features/summary/summary_line.h"
#include "ui/common/document.h"

class QGridLayout;
class QMenu;

namespace slicescope {

/// A line for each process, across the top of the window. Each figure leads to where it comes from.
class SummaryView : public QScrollArea {
public:
    struct Leads {
        ShowEvidence showEvidence;
        std::function<void(const std::string& name)> showTable;
        std::function<void(std::size_t row)> openFinding;
        std::function<void(QMenu&, ProcessId)> fillMenu;
    };

    SummaryView(SharedDocument document, Leads leads);

    void showReport(const Report& report);

private:
    void addLine(QGridLayout& grid, const Report& report, const SummaryLine& line,
                 std::optional<Span> slowest);
    QWidget* barOf(const Report& report, const SummaryLine& line) const;

    SharedDocument document_;
    Leads leads_;
};

}  // namespace slicescope
