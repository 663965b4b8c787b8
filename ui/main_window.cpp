#include "ui/main_window.h"

#include <QCoreApplication>
#include <QDropEvent>
#include <QFileDialog>
#include <QLabel>
#include <QMenuBar>
#include <QMimeData>
#include <QStatusBar>
#include <QVBoxLayout>

#include "analysis/report/format.h"
#include "ui/theme.h"
#include "ui/timeline_view.h"
#include "ui/trace_page.h"

namespace slicescope {
namespace {

constexpr const char* kWelcome =
    "Open a trace with Ctrl+O, or drop one here: a .sscope file, or an Nsight Systems report or SQLite "
    "export.\n\nTo record one:  slicescope record --run 'python train.py' --run 'python infer.py'";
constexpr const char* kHints =
    "Ctrl+wheel or W/S: zoom     Shift+drag or A/D: pan     Click: details     Drag: select a range     "
    "F: fit     Backspace: back     Esc: clear";

QString droppedFile(const QDropEvent& event) {
    const QList<QUrl> urls = event.mimeData()->urls();
    return urls.size() == 1 ? urls.front().toLocalFile() : QString();
}

std::filesystem::path pathOf(const QString& file) { return QFile::encodeName(file).toStdString(); }

}  // namespace

MainWindow::MainWindow(Loader loader)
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
    connect(open, &QAction::triggered, this, [this] { chooseFile(); });
    QAction* quit = file->addAction("&Quit");
    quit->setShortcut(Qt::CTRL | Qt::Key_Q);
    connect(quit, &QAction::triggered, this, &QWidget::close);
    viewMenu_ = menuBar()->addMenu("&View");
    viewMenu_->setEnabled(false);
    showProgress({});
}

void MainWindow::open(const std::filesystem::path& file, Times times) {
    const QString name = qt(printable(file.filename().string()));
    folder_ = qt(file.parent_path().string());
    showFailure({});
    showProgress("Reading " + name + "…");
    loadJob_.start(
        [loader = loader_, file] { return std::make_shared<const Document>(loader(file)); },
        [this, name, times](const SharedDocument& document) { showDocument(document, name, times); },
        [this](const std::string& line) { showFailure(qt(line)); });
}

void MainWindow::showDocument(const SharedDocument& document, const QString& name, Times times) {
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
    while (loadJob_.running() || (page_ != nullptr && page_->busy())) {
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
    // Each layout that changes asks the one around it to follow, by way of another event.
    constexpr int kDeepestLayout = 8;
    for (int depth = 0; depth < kDeepestLayout; ++depth) {
        QCoreApplication::processEvents();
    }
}

void MainWindow::chooseFile() {
    const QString file = QFileDialog::getOpenFileName(this, "Open a trace", folder_,
                                                      "Traces (*.sscope *.sqlite *.nsys-rep);;All files (*)");
    if (!file.isEmpty()) {
        open(pathOf(file));
    }
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!droppedFile(*event).isEmpty()) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    event->setDropAction(Qt::CopyAction);
    event->accept();
    open(pathOf(droppedFile(*event)));
}

}  // namespace slicescope
