#include "ui/shell/main_window.h"

#include <QCoreApplication>
#include <QDropEvent>
#include <QFileDialog>
#include <QLabel>
#include <QMenuBar>
#include <QMimeData>
#include <QStatusBar>
#include <QVBoxLayout>

#include "analysis/features/compare/comparison_report.h"
#include "analysis/table/format.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/shell/comparison_window.h"
#include "ui/shell/export_menu.h"
#include "ui/shell/load_status.h"
#include "ui/shell/preferences.h"
#include "ui/shell/trace_page.h"
#include "ui/shell/welcome_page.h"
#include "ui/timeline/timeline_view.h"

namespace slicescope {
namespace {

constexpr const char* kHints =
    "Ctrl+wheel or W/S: zoom     Shift+drag or A/D: pan     Click: details     Drag: select a range     "
    "F: fit     Backspace: undo     ?: all keys";

MainWindow::Files droppedFiles(const QDropEvent& event) {
    MainWindow::Files files;
    for (const QUrl& url : event.mimeData()->urls()) {
        if (!url.isLocalFile()) {
            return {};
        }
        files.push_back(pathOf(url.toLocalFile()));
    }
    return files;
}

QString nameOf(const MainWindow::Files& files) {
    std::vector<std::string> names;
    for (const std::filesystem::path& file : files) {
        names.push_back(printable(file.filename().string()));
    }
    return qt(listed(names));
}

}  // namespace

MainWindow::MainWindow(Loader loader, Saver saver)
    : loader_(std::move(loader)),
      layout_(new QVBoxLayout(new QWidget)),
      failure_(bannerLabel(true)),

      status_(quietLabel()) {
    setWindowTitle("Slicescope");
    QSettings settings;
    preferences::dropSecrets(settings);
    setAcceptDrops(true);
    setCentralWidget(layout_->parentWidget());
    layout_->setContentsMargins({});
    layout_->setSpacing(0);
    layout_->addWidget(failure_);

    status_->setWordWrap(false);
    status_->setIndent(6);
    statusBar()->addWidget(status_, 1);

    exportMenu_ = new ExportMenu(
        std::move(saver), [this](const QString& line) { showStatus(line); },
        [this](const QString& line) { showFailure(line); }, this);
    loading_ = new LoadStatus(loadJob_);
    welcome_ = new WelcomePage(addMenus(), [this](const Files& files) { open(files); });
    layout_->addWidget(loading_);
    layout_->addWidget(welcome_, 1);
    closeTrace();
}

bool MainWindow::restoreSize() { return restoreGeometry(QSettings().value("window").toByteArray()); }

void MainWindow::closeEvent(QCloseEvent* /*event*/) { QSettings().setValue("window", saveGeometry()); }

void MainWindow::open(const Files& files, Times times) {
    if (files.empty()) {
        return;
    }
    folder_ = qt(files.front().parent_path().string());
    showFailure({});
    loadJob_.start(
        [loader = loader_, files] { return std::make_shared<const Document>(loader(files)); },
        [this, times, files](const SharedDocument& document) { showDocument(document, files, times); },
        [this](const std::string& line) { showFailure(qt(line)); });
    loading_->follow("Opening " + nameOf(files));
}

void MainWindow::add(const Files& files) {
    Files all = files_;
    all.insert(all.end(), files.begin(), files.end());
    open(files.empty() ? files : all);
}

void MainWindow::closeTrace() {
    delete std::exchange(page_, nullptr);
    files_.clear();
    exportMenu_->setSource({}, nullptr, {}, {});
    releaseElsewhere(std::move(document_));
    for (QAction* action : traceActions_ + QList{timelineMenu_->menuAction()}) {
        action->setEnabled(false);
    }
    setWindowTitle("Slicescope");
    welcome_->setRecent(preferences::recentTraces());
    welcome_->show();
    showStatus({});
}

void MainWindow::compareWith(const Files& runs) {
    if (runs.empty() || !document_) {
        return;
    }
    showFailure({});

    loadJob_.start(
        [loader = loader_, base = document_, name = nameOf(files_).toStdString(), runs] {
            const std::vector baselines{compare::summarise(name, base->analysis)};
            std::vector<compare::RunSummary> others;
            for (const std::filesystem::path& run : runs) {
                others.push_back(compare::summarise(run.filename().string(), loader({run})));
            }
            return buildComparison(baselines, others).report;
        },
        [this](const Report& report) {
            showStatus({});
            comparison_ = new ComparisonWindow(report, document_, this);
            comparison_->show();
        },
        [this](const std::string& line) { showFailure(qt(line)); });
    loading_->follow("Comparing with " + nameOf(runs));
}

void MainWindow::showDocument(const SharedDocument& document, const Files& files, Times times) {
    closeTrace();
    document_ = document;
    files_ = files;
    const QString name = nameOf(files);
    page_ = new TracePage(document);
    welcome_->hide();
    layout_->addWidget(page_, 1);
    setWindowTitle(name + " – Slicescope");
    showStatus({});
    TimelineView& timeline = page_->timeline();
    timelineMenu_->addActions(timeline.actions());
    viewMenu_->addActions(page_->actions());
    for (QAction* action : traceActions_ + QList{timelineMenu_->menuAction()}) {
        action->setEnabled(true);
    }
    exportMenu_->setSource(document, page_, files, name);
    timeline.setFocus();
    QStringList paths;
    for (const std::filesystem::path& file : files) {
        paths << QFileInfo(QFile::decodeName(file.c_str())).absoluteFilePath();
    }
    preferences::addRecentTrace(paths);

    const Span whole = document->analysis.trace.span();
    if (times.from && *times.from >= whole.length()) {
        showFailure(name + qt(" ends after " + formatDuration(whole.length()) + ". Give an earlier --from."));
    } else if (times.from || times.to) {
        const Span range{whole.start + times.from.value_or(0),
                         whole.start + std::min(times.to.value_or(whole.length()), whole.length())};
        timeline.showRange(range);
        timeline.selectRange(range);
    }
}

void MainWindow::showFailure(const QString& line) {
    failure_->setText(line);
    failure_->setVisible(!line.isEmpty());
    showStatus({});
}

void MainWindow::showStatus(const QString& line) {
    loading_->refresh();
    status_->setText(line.isEmpty() && page_ != nullptr ? kHints : line);
}

QString MainWindow::failure() const { return failure_->text(); }

void MainWindow::waitUntilSettled() {
    while (loadJob_.running() || exportMenu_->busy() || (page_ != nullptr && page_->busy())) {
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
    // Each layout that changes asks the one around it to follow, by way of another event.
    constexpr int kDeepestLayout = 8;
    for (int depth = 0; depth < kDeepestLayout; ++depth) {
        QCoreApplication::processEvents();
    }
}

MainWindow::Files MainWindow::chooseFiles(const QString& title) {
    Files files;
    for (const QString& file :
         QFileDialog::getOpenFileNames(this, title, folder_,
                                       "Traces and logs (*.sscope *.sqlite *.nsys-rep *.nvprof *.nvvp *.prof "
                                       "*.log *.json *.gz);;All files (*)")) {
        files.push_back(pathOf(file));
    }
    return files;
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!droppedFiles(*event).empty()) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    event->setDropAction(Qt::CopyAction);
    event->accept();
    event->modifiers().testFlag(Qt::ShiftModifier) ? add(droppedFiles(*event)) : open(droppedFiles(*event));
}

}  // namespace slicescope
