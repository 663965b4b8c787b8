// MainWindow's menus and tool bar.

#include <QActionGroup>
#include <QLayout>
#include <QMenuBar>
#include <QToolBar>
#include <QToolButton>

#include "ui/capture/capture_dialog.h"
#include "ui/common/command.h"
#include "ui/shell/export_menu.h"
#include "ui/shell/key_sheet.h"
#include "ui/shell/main_window.h"
#include "ui/shell/preferences.h"

namespace slicescope {
namespace {

QAction* addItem(QMenu& menu, const QString& title, const QList<QKeySequence>& keys,
                 const std::function<void()>& act, const QString& tip = {}) {
    QAction* action = addCommand(menu, title, keys, act);
    action->setToolTip(tip);
    return action;
}

void addThemes(QMenu& menu) {
    auto* group = new QActionGroup(&menu);
    for (const auto& [theme, title] : {std::pair(Theme::System, "The &system's theme"),
                                       {Theme::Light, "&Light"},
                                       {Theme::Dark, "&Dark"}}) {
        QAction* action = addItem(menu, title, {}, [chosen = theme] {
            preferences::setTheme(chosen);
            applyTheme(chosen);
        });
        action->setCheckable(true);
        action->setChecked(theme == preferences::theme());
        group->addAction(action);
    }
}

}  // namespace

QList<QAction*> MainWindow::addMenus() {
    QMenu& file = *menuBar()->addMenu("&File");
    const auto capture = [this](CaptureKind kind) {
        openCaptureDialog(this, kind, [this](const std::filesystem::path& trace) { open({trace}); });
    };
    QList<QAction*> starts{
        addItem(
            file, "&Open…", {QKeySequence::Open},
            [this] { open(chooseFiles("Open one or more files as a trace")); },
            "A recording, or a file of Nsight Systems, nvprof, PyTorch's profiler, tegrastats or trtexec. Or "
            "drop it here"),
        addItem(
            file, "&Record…", {Qt::CTRL | Qt::Key_R}, [capture] { capture(CaptureKind::Record); },
            "Start one or more programs, and trace them"),
        addItem(
            file, "A&ttach…", {Qt::CTRL | Qt::Key_T}, [capture] { capture(CaptureKind::Attach); },
            "Trace programs that are running, and leave them running")};
    file.addSeparator();
    traceActions_ << addItem(file, "&Add to the trace…", {Qt::CTRL | Qt::SHIFT | Qt::Key_O},
                             [this] { add(chooseFiles("Choose the files to add")); });
    traceActions_ << addItem(file, "&Compare with…", {Qt::CTRL | Qt::Key_D},
                             [this] { compareWith(chooseFiles("Choose the runs to compare with")); });
    file.addMenu(exportMenu_);
    file.addSeparator();
    traceActions_ << addItem(file, "C&lose the trace", {Qt::CTRL | Qt::Key_W}, [this] { closeTrace(); });
    addItem(file, "&Quit", {Qt::CTRL | Qt::Key_Q}, [this] { close(); });

    timelineMenu_ = menuBar()->addMenu("Time&line");
    viewMenu_ = menuBar()->addMenu("&View");
    addThemes(*viewMenu_);
    viewMenu_->addSeparator();
    addItem(*menuBar()->addMenu("&Help"), "&Keys and mouse", {Qt::Key_Question, Qt::Key_F1},
            [this] { showKeySheet(*menuBar()); });

    // In the menu bar's own line, since a laptop's screen has no height to spare.
    auto* tools = new QToolBar;
    tools->layout()->setContentsMargins({});
    tools->addActions(starts + QList{exportMenu_->menuAction()});
    qobject_cast<QToolButton*>(tools->widgetForAction(exportMenu_->menuAction()))
        ->setPopupMode(QToolButton::InstantPopup);
    menuBar()->setCornerWidget(tools);
    return starts;
}

}  // namespace slicescope
