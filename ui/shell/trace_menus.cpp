// TracePage's commands and context menus.

#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>

#include "analysis/table/format.h"
#include "analysis/timeline/details.h"
#include "ui/common/command.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/panels/bookmark_list.h"
#include "ui/panels/findings_view.h"
#include "ui/shell/editor.h"
#include "ui/shell/settings_dialog.h"
#include "ui/shell/trace_page.h"
#include "ui/tables/report_tabs.h"

namespace slicescope {

void TracePage::addCommands() {
    back_ = addCommand(*this, "Back", {Qt::ALT | Qt::Key_Left, Qt::Key_Backspace, QKeySequence::Undo},
                       [this] { travel(earlier_, later_); });
    forward_ = addCommand(*this, "Forward", {Qt::ALT | Qt::Key_Right, Qt::SHIFT | Qt::Key_Backspace},
                          [this] { travel(later_, earlier_); });
    back_->setEnabled(false);
    forward_->setEnabled(false);
    addCommand(*this, "Frames and deadlines…", {Qt::CTRL | Qt::Key_Comma},
               [this] { askForSettings(*this, document_, kNone, around_.apply); });
    viewActions_ = {addCommand(*this, "Add a bookmark…", {Qt::Key_B},
                               [this] {
                                   const std::optional<EventRef> selected = timeline_->selectedEvent();
                                   bookmarks_->add(timeline_->spanOfInterest(),
                                                   selected ? selected->process() : ProcessId(kNone));
                               }),
                    addCommand(*this, "Copy a command for this view", {Qt::CTRL | Qt::SHIFT | Qt::Key_C},
                               [this] { copyCommand(true); }),
                    addCommand(*this, "Copy a command for its report", {}, [this] { copyCommand(false); })};
    addCommand(*this, "Editor…", {}, [this] { askForEditor(*this); });
    addCommand(*this, "Filter the tables", {Qt::CTRL | Qt::Key_L}, [this] { tabs_->focusOnFilter(); });
    addCommand(*this, "Go to the findings", {Qt::CTRL | Qt::Key_1}, [this] { findings_->focusOnFirst(); });
    addCommand(*this, "Go to the timeline", {Qt::CTRL | Qt::Key_2}, [this] { timeline_->setFocus(); });
    addCommand(*this, "Go to the tabs", {Qt::CTRL | Qt::Key_3}, [this] { tabs_->setFocus(); });
}

void TracePage::copyCommand(bool isForWindow) {
    const TimelineState& state = timeline_->state();
    const QString command =
        qt(isForWindow ? commandFor("slicescope-gui", around_.inputs, *document_,
                                    state.range.value_or(state.viewport.range), tabs_->tableInFront())
                       : commandFor("slicescope report", around_.inputs, *document_,
                                    state.range.value_or(kAllTime), ""));
    QGuiApplication::clipboard()->setText(command);
    around_.showStatus("Copied: " + command);
}

void TracePage::addProcessItems(QMenu& menu, ProcessId process) {
    const Trace& trace = document_->analysis.trace;
    const auto focusOnPids = [this](std::vector<std::int64_t> pids) {
        around_.apply({document_->analysis.options, std::move(pids)});
    };
    menu.addSeparator();
    if (process != kNone && trace.gpuProcesses().size() > 1 && document_->shown != std::vector{process}) {
        addMenuItem(menu, qt("Focus on " + trace.processLabel(process)),
                    [focusOnPids, pid = trace.catalog().processes()[process].pid] { focusOnPids({pid}); });
    }
    if (!document_->shown.empty()) {
        addMenuItem(menu, "Show all processes", [focusOnPids] { focusOnPids({}); });
    }
    if (process != kNone) {
        addMenuItem(menu, "Set its frames and deadline…",
                    [this, process] { askForSettings(*this, document_, process, around_.apply); });
    }
}

void TracePage::addSubjectItems(QMenu& menu, const TableCell& cell, ProcessId process) {
    const bool isKernel = cell.table == "kernels";
    if (!isKernel && cell.table != "ranges" && cell.table != "layers") {
        return;
    }
    const what_if::Subject subject{isKernel ? what_if::PathKind::Kernel : what_if::PathKind::Host,
                                   isKernel ? what_if::HostName::None : what_if::HostName::Range, cell.value};
    menu.addSeparator();
    addMenuItem(menu, "What if it were faster?", [this, process, subject] {
        remember();
        tabs_->showWhatIf(process, subject);
    });
    addMenuItem(
        menu, isKernel ? "Begin each frame with this kernel" : "Take this range for the frame",
        [this, process, name = cell.value] { around_.apply(withFrameMarker(*document_, process, name)); });
    addMenuItem(menu, "Copy its full name",
                [name = qt(cell.value)] { QGuiApplication::clipboard()->setText(name); });
}

void TracePage::addEventItems(QMenu& menu, EventRef event) {
    const Details details = detailsOf(document_->timeline, event);
    std::string_view label;
    for (const Details::Fact& fact : details.facts) {
        label = fact.label.empty() ? label : fact.label;
        if (!std::holds_alternative<std::monostate>(fact.lead) && label != "Stack") {
            addMenuItem(menu, qt(std::string(label) + ' ' + elided(fact.value, 50)),
                        [this, lead = fact.lead, process = details.process] { follow(lead, process); });
        }
    }
    if (details.countedIn) {
        addSubjectItems(menu, *details.countedIn, details.process);
    }
    menu.addSeparator();
    addMenuItem(menu, "Fit it", [this] { timeline_->fit(); });
    if (const Span span = event.time(); !span.empty()) {
        addMenuItem(menu, "Report on its time alone", [this, span] { timeline_->selectRange(span); });
    }
}

void TracePage::addRowItems(QMenu& menu, const Table& table, const Row& row) {
    if (row.process != kNone && std::ranges::count(table.columns, "name", &Column::key) > 0) {
        addSubjectItems(menu, {table.name, "name", formatCell(table.cell(row, "name"), Unit::Text, 0)},
                        row.process);
    }
    addProcessItems(menu, row.process);
}

void TracePage::showTimelineMenu(QPoint onScreen, ProcessId process) {
    popUpMenu(*this, onScreen, [&](QMenu& menu) {
        if (const std::optional<EventRef> event = timeline_->selectedEvent()) {
            addEventItems(menu, *event);
            process = event->process();
        }
        addProcessItems(menu, process);
        menu.addSeparator();
        menu.addActions(viewActions_);
    });
}

}  // namespace slicescope
