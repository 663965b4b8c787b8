#include "ui/main_window.h"

#include <QCoreApplication>
#include <QDropEvent>
#include <QFileDialog>
#include <QLabel>
#include <QMenuBar>
#include <QMimeData>
#include <QStatusBar>
#include <QVBoxLayout>

#include "analysis/report/comparison_report.h"
#include "analysis/report/format.h"
#include "ui/comparison_window.h"
#include "ui/export_menu.h"
#include "ui/theme.h"
#include "ui/timeline_view.h"
#include "ui/trace_page.h"

namespace slicescope {
namespace {

constexpr const char* kWelcome =
    "Open a trace with Ctrl+O, or drop one here: a .sscope file, an Nsight Systems or nvprof file, or a log "
    "of tegrastats or trtexec.\n\nTo record one:  slicescope record --run 'python train.py' --run 'python "
    "infer.py'";
constexpr const char* kHints =
    "Ctrl+wheel or W/S: zoom     Shift+drag or A/D: pan     Click: details     Drag: select a range     "
    "F: fit     Backspace: back     Esc: clear";

std::filesystem::path pathOf(const QString& file) { return QFile::encodeName(file).toStdString(); }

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
      welcome_(quietLabel()),
      status_(quietLabel()) {
    setWindowTitle("Slicescope");
    setAcceptDrops(true);
    setCentralWidget(layout_->parentWidget());
    layout_->setContentsMargins({});
    layout_->setSpacing(0);
    layout_->addWidget(failure_);
    layout_->addWidget(welcome_, 1);
    welcome_->setAlignment(Qt::AlignCenter);
    status_->setWordWrap(false);
    status_->setIndent(6);
    statusBar()->addWidget(status_, 1);

    QMenu* file = menuBar()->addMenu("&File");
    QAction* open = file->addAction("&Open…");
    open->setShortcut(QKeySequence::Open);
    connect(open, &QAction::triggered, this,
            [this] { this->open(chooseFiles("Open one or more files as a trace")); });
    compareAction_ = file->addAction("&Compare with…");
    compareAction_->setShortcut(Qt::CTRL | Qt::Key_D);
    compareAction_->setEnabled(false);
    connect(compareAction_, &QAction::triggered, this,
            [this] { compareWith(chooseFiles("Choose the runs to compare with")); });
    exportMenu_ = new ExportMenu(
        std::move(saver), [this](const QString& line) { showProgress(line); },
        [this](const QString& line) { showFailure(line); }, this);
    file->addMenu(exportMenu_);
    QAction* quit = file->addAction("&Quit");
    quit->setShortcut(Qt::CTRL | Qt::Key_Q);
    connect(quit, &QAction::triggered, this, &QWidget::close);
    viewMenu_ = menuBar()->addMenu("&View");
    viewMenu_->setEnabled(false);
    showProgress({});
}

void MainWindow::open(const Files& files, Times times) {
    if (files.empty()) {
        return;
    }
    const QString name = nameOf(files);
    folder_ = qt(files.front().parent_path().string());
    showFailure({});
    showProgress("Reading " + name + "…");
    loadJob_.start([loader = loader_, files] { return std::make_shared<const Document>(loader(files)); },
                   [this, name, times, files](const SharedDocument& document) {
                       showDocument(document, name, times);
                       exportMenu_->setSource(document, page_, files, name);
                   },
                   [this](const std::string& line) { showFailure(qt(line)); });
}

void MainWindow::compareWith(const Files& runs) {
    if (runs.empty() || !document_) {
        return;
    }
    showFailure({});
    showProgress("Comparing with " + nameOf(runs) + "…");
    loadJob_.start(
        [loader = loader_, base = document_, name = name_.toStdString(), runs] {
            const std::vector baselines{summariseRun(name, base->analysis)};
            std::vector<compare::RunSummary> others;
            for (const std::filesystem::path& run : runs) {
                others.push_back(summariseRun(run.filename().string(), loader({run})));
            }
            return buildComparison(baselines, others).report;
        },
        [this](const Report& report) {
            showProgress({});
            comparison_ = new ComparisonWindow(report, document_, this);
            comparison_->show();
        },
        [this](const std::string& line) { showFailure(qt(line)); });
}

void MainWindow::showDocument(const SharedDocument& document, const QString& name, Times times) {
    document_ = document;
    name_ = name;
    compareAction_->setEnabled(true);
    delete page_;
    page_ = new TracePage(document);
    welcome_->hide();
    layout_->addWidget(page_, 1);
    setWindowTitle(name + " – Slicescope");
    showProgress({});
    TimelineView& timeline = page_->timeline();
    viewMenu_->addActions(timeline.actions());
    viewMenu_->setEnabled(true);
    timeline.setFocus();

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
    showProgress({});
}

void MainWindow::showProgress(const QString& line) {
    welcome_->setText(line.isEmpty() ? kWelcome : line);
    status_->setText(page_ == nullptr ? "" : line.isEmpty() ? kHints : line);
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
                                       "*.log *.json);;All files (*)")) {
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
    open(droppedFiles(*event));
}

}  // namespace slicescope
