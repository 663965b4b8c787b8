#pragma once

#include <QMainWindow>
#include <filesystem>

#include "ui/document.h"
#include "ui/latest_job.h"

class QLabel;
class QVBoxLayout;

namespace slicescope {

class TracePage;

/// Opens traces, and shows one at a time.
class MainWindow : public QMainWindow {
public:
    /// Is called off the UI thread. Throws with one line for the user.
    using Loader = std::function<Analysis(const std::filesystem::path&)>;

    /// Counted from the trace's start.
    struct Times {
        std::optional<Nanos> from;
        std::optional<Nanos> to;
    };

    explicit MainWindow(Loader loader);

    /// Returns at once. A trace that is open stays so until this one has loaded.
    void open(const std::filesystem::path& file, Times times = {});
    /// Runs the event loop until nothing is being loaded or worked out.
    void waitUntilSettled();

    /// Null until a trace is open.
    TracePage* page() const { return page_; }
    /// Why the latest file did not open, or empty.
    QString failure() const;

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void chooseFile();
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
    TracePage* page_ = nullptr;
    LatestJob loadJob_;
};

}  // namespace slicescope
