#pragma once

#include <QMainWindow>
#include <QPointer>
#include <filesystem>

#include "analysis/io/export/saving.h"
#include "ui/common/document.h"
#include "ui/common/latest_job.h"
#include "ui/shell/settings.h"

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
    using Loader = std::function<Trace(const Files&)>;

    /// How a trace is to be shown at first.
    struct Opening {
        /// Counted from the trace's start.
        std::optional<Nanos> from;
        std::optional<Nanos> to;
        Settings settings;
        std::string table;
        /// Those that the loader applies to these files, for a command that is copied.
        std::vector<std::string> inputOptions;
    };

    /// With no saver, nothing can be exported.
    explicit MainWindow(Loader loader, Saver saver = {});

    /// As the user left it. Returns false if there is none to restore.
    bool restoreSize();

    /// Returns at once. A trace that is open stays so until this one has loaded, or the first part of a long
    /// one.
    void open(const Files& files, const Opening& opening = {});
    /// Analyses the open trace anew, and keeps the view.
    void apply(const Settings& settings);
    /// Opens the files of the open trace together with these.
    void add(const Files& files);
    void closeTrace();
    /// Sets each of the runs against the open trace, in a window of its own. Returns at once.
    void compareWith(const Files& runs);
    /// Runs the event loop until nothing is being loaded, worked out or written.
    void waitUntilSettled();

    bool isLoading() const { return loadJob_.running(); }
    /// Null until a trace is open.
    TracePage* page() const { return page_; }
    /// The same. While the rest is loading, it is the first part.
    const SharedDocument& document() const { return document_; }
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
    /// If it takes the place of the same trace, the view stays as it is.
    void showDocument(const SharedDocument& document, const Inputs& inputs, bool keepsView);
    void showOpening(const Opening& opening);
    void showFailure(const QString& line);
    void showStatus(const QString& line);

    Loader loader_;
    Saver saver_;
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
    Inputs inputs_;
    bool isFirstPart_ = false;
    TracePage* page_ = nullptr;
    QPointer<QWidget> comparison_;
    LatestJob firstPartJob_;
    LatestJob loadJob_;
};

}  // namespace slicescope
