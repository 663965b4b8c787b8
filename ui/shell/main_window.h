#pragma once

#include <QMainWindow>
#include <QPointer>
#include <filesystem>

#include "analysis/io/export/saving.h"
#include "ui/common/document.h"
#include "ui/common/latest_job.h"

class QLabel;
class QVBoxLayout;

namespace slicescope {

class ExportMenu;
class LoadStatus;
class TracePage;
class WelcomePage;

/// Opens traces, and shows one at a time.
class MainWindow : public QMainWindow {
public:
    /// Several form one trace.
    using Files = std::vector<std::filesystem::path>;
    /// Is called off the UI thread. Throws with one line for the user.
    using Loader = std::function<Analysis(const Files&)>;

    /// Counted from the trace's start.
    struct Times {
        std::optional<Nanos> from;
        std::optional<Nanos> to;
    };

    /// With no saver, nothing can be exported.
    explicit MainWindow(Loader loader, Saver saver = {});

    /// As the user left it. Returns false if there is none to restore.
    bool restoreSize();

    /// Returns at once. A trace that is open stays so until this one has loaded.
    void open(const Files& files, Times times = {});
    /// Opens the files of the open trace together with these.
    void add(const Files& files);
    void closeTrace();
    /// Sets each of the runs against the open trace, in a window of its own. Returns at once.
    void compareWith(const Files& runs);
    /// Runs the event loop until nothing is being loaded, worked out or written.
    void waitUntilSettled();

    /// Null until a trace is open.
    TracePage* page() const { return page_; }
    /// The latest that is still open, or null.
    QWidget* comparison() const { return comparison_; }
    /// Why the latest file did not open or was not written, or empty.
    QString failure() const;

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    /// Returns the actions that lead to a trace.
    QList<QAction*> addMenus();
    Files chooseFiles(const QString& title);
    void showDocument(const SharedDocument& document, const Files& files, Times times);
    void showFailure(const QString& line);
    void showStatus(const QString& line);

    Loader loader_;
    QString folder_;
    QVBoxLayout* layout_;
    QLabel* failure_;
    QLabel* status_;
    LoadStatus* loading_ = nullptr;
    WelcomePage* welcome_ = nullptr;
    QMenu* timelineMenu_ = nullptr;
    QMenu* viewMenu_ = nullptr;
    ExportMenu* exportMenu_ = nullptr;
    /// Those that need an open trace.
    QList<QAction*> traceActions_;
    SharedDocument document_;
    Files files_;
    TracePage* page_ = nullptr;
    QPointer<QWidget> comparison_;
    LatestJob loadJob_;
};

}  // namespace slicescope
