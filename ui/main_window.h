#pragma once

#include <QMainWindow>
#include <QPointer>
#include <filesystem>

#include "analysis/report/export/saving.h"
#include "ui/document.h"
#include "ui/latest_job.h"

class QLabel;
class QVBoxLayout;

namespace slicescope {

class ExportMenu;
class TracePage;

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

    /// Returns at once. A trace that is open stays so until this one has loaded.
    void open(const Files& files, Times times = {});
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
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    Files chooseFiles(const QString& title);
    void showDocument(const SharedDocument& document, const QString& name, Times times);
    void showFailure(const QString& line);
    void showProgress(const QString& line);

    Loader loader_;
    QString folder_;
    QVBoxLayout* layout_;
    QLabel* failure_;
    QLabel* welcome_;
    QLabel* status_;
    QMenu* viewMenu_ = nullptr;
    ExportMenu* exportMenu_ = nullptr;
    QAction* compareAction_ = nullptr;
    SharedDocument document_;
    QString name_;
    TracePage* page_ = nullptr;
    QPointer<QWidget> comparison_;
    LatestJob loadJob_;
};

}  // namespace slicescope
