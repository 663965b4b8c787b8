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
#include "analysis/io/export/report_file.h"
#include "analysis/io/load/partial_trace.h"
#include "analysis/table/format.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/shell/comparison_window.h"
#include "ui/shell/export_menu.h"
#include "ui/shell/load_status.h"
#include "ui/shell/preferences.h"
#include "ui/shell/trace_page.h"
#include "ui/shell/welcome_page.h"
#include "ui/tables/report_tabs.h"
#include "ui/timeline/timeline_view.h"

namespace slicescope {
namespace {

constexpr const char* kHints =
    "Ctrl+wheel or W/S: zoom     Shift+drag or A/D: pan     Click: details     Drag: select a range     "
    "Right-click: more     Backspace: back     ?: all keys";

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

SharedDocument documentOf(std::shared_ptr<const Trace> trace, const Settings& settings) {
    std::vector<ProcessId> shown = processesWithPids(*trace, settings.pids, "The trace");
    return std::make_shared<const Document>(analyse(std::move(trace), settings.analysis), std::move(shown));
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
      saver_(std::move(saver)),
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
        saver_, [this](const QString& line) { showStatus(line); },
        [this](const QString& line) { showFailure(line); }, this);
    loading_ = new LoadStatus(loadJob_);
    welcome_ = new WelcomePage(addMenus(), [this](const Files& files) { open(files); });
    layout_->addWidget(loading_);
    layout_->addWidget(welcome_, 1);
    closeTrace();
}

bool MainWindow::restoreSize() { return restoreGeometry(QSettings().value("window").toByteArray()); }

void MainWindow::closeEvent(QCloseEvent* /*event*/) { QSettings().setValue("window", saveGeometry()); }

void MainWindow::open(const Files& files, const Opening& opening) {
    if (files.empty()) {
        return;
    }
    folder_ = qt(files.front().parent_path().string());
    showFailure({});
    const Inputs inputs{files, opening.inputOptions};
    const auto hasFirstPart = std::make_shared<bool>(false);
    // A range that was asked for may lie anywhere.
    if (files.size() == 1 && opening.inputOptions.empty() && !opening.from && !opening.to) {
        firstPartJob_.start(
            [file = files.front(), settings = opening.settings] {
                std::optional<Trace> part = loadFirstPart(file);
                return part ? documentOf(std::make_shared<const Trace>(std::move(*part)), settings) : nullptr;
            },
            [this, inputs, opening, hasFirstPart](const SharedDocument& document) {
                if (document && loadJob_.running()) {
                    showDocument(document, inputs, false);
                    showOpening(opening);
                    isFirstPart_ = *hasFirstPart = true;
                    exportMenu_->setSource({}, nullptr, {});
                }
            },
            // Loading the whole will tell what is wrong.
            [](const std::string& /*line*/) {});
    } else {
        firstPartJob_.discard();
    }
    loadJob_.start(
        [loader = loader_, files, settings = opening.settings] {
            return documentOf(std::make_shared<const Trace>(loader(files)), settings);
        },
        [this, inputs, opening, hasFirstPart](const SharedDocument& document) {
            firstPartJob_.discard();
            const bool keepsView = *hasFirstPart && page_ != nullptr;
            showDocument(document, inputs, keepsView);
            if (!keepsView) {
                showOpening(opening);
            }
        },
        [this](const std::string& line) { showFailure(qt(line)); });
    loading_->follow("Opening " + nameOf(files));
}

void MainWindow::apply(const Settings& settings) {
    if (isFirstPart_) {
        return open(inputs_.files, {.settings = settings});
    }
    showFailure({});
    loadJob_.start([trace = document_->analysis.shared, settings] { return documentOf(trace, settings); },
                   [this, inputs = inputs_](const SharedDocument& document) {
                       showDocument(document, inputs, page_ != nullptr);
                   },
                   [this](const std::string& line) { showFailure(qt(capitalised(line))); });
    loading_->follow("Analysing " + nameOf(inputs_.files));
}

void MainWindow::add(const Files& files) {
    Files all = inputs_.files;
    all.insert(all.end(), files.begin(), files.end());
    open(files.empty() ? files : all,
         {.settings = {document_ ? document_->analysis.options : AnalysisOptions()}});
}

void MainWindow::closeTrace() {
    delete std::exchange(page_, nullptr);
    inputs_ = {};
    isFirstPart_ = false;
    exportMenu_->setSource({}, nullptr, {});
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
    if (isFirstPart_) {
        return showFailure("Only the first part of the trace has loaded. Compare it once the rest has.");
    }
    showFailure({});

    loadJob_.start(
        [loader = loader_, base = document_, name = nameOf(inputs_.files).toStdString(), runs] {
            const std::vector baselines{compare::summarise(name, base->analysis)};
            std::vector<compare::RunSummary> others;
            for (const std::filesystem::path& run : runs) {
                others.push_back(
                    compare::summarise(run.filename().string(),
                                       analyse(loader({run}), {.frames = base->analysis.options.frames})));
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

void MainWindow::showDocument(const SharedDocument& document, const Inputs& inputs, bool keepsView) {
    const Span view = keepsView ? page_->timeline().state().viewport.range : Span{};
    const std::optional<Span> range = keepsView ? page_->timeline().state().range : std::nullopt;
    const std::string table = keepsView ? page_->tabs().tableInFront() : "";
    closeTrace();
    document_ = document;
    inputs_ = inputs;
    const Files& files = inputs_.files;
    const QString name = nameOf(files);
    page_ = new TracePage(document, {inputs, saver_, std::bind_front(&MainWindow::apply, this),
                                     std::bind_front(&MainWindow::showStatus, this),
                                     std::bind_front(&MainWindow::showFailure, this)});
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
    exportMenu_->setSource(document, page_, files);
    timeline.setFocus();
    QStringList paths;
    for (const std::filesystem::path& file : files) {
        paths << QFileInfo(QFile::decodeName(file.c_str())).absoluteFilePath();
    }
    preferences::addRecentTrace(paths);

    if (keepsView) {
        timeline.showRange(view);
        timeline.selectRange(range);
        page_->tabs().showTable(table);
    }
}

void MainWindow::showOpening(const Opening& opening) {
    if (!opening.table.empty()) {
        page_->tabs().showTable(opening.table);
    }
    TimelineView& timeline = page_->timeline();
    const Span whole = document_->analysis.trace.span();
    if (opening.from && *opening.from >= whole.length()) {
        showFailure(nameOf(inputs_.files) +
                    qt(" ends after " + formatDuration(whole.length()) + ". Give an earlier --from."));
    } else if (opening.from || opening.to) {
        const Span range{whole.start + opening.from.value_or(0),
                         whole.start + std::min(opening.to.value_or(whole.length()), whole.length())};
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
