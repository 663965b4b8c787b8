#pragma once

#include <QMenu>

#include "analysis/io/export/saving.h"
#include "ui/common/document.h"
#include "ui/common/latest_job.h"

namespace slicescope {

class TracePage;

void writePng(const QImage& picture, const WriteBytes& write);

/// Asks where to save what the window shows, and saves it off the UI thread, one file at a time.
class ExportMenu : public QMenu {
public:
    /// Takes a line for the user.
    using Tell = std::function<void(const QString&)>;

    ExportMenu(Saver saver, Tell showStatus, Tell showFailure, QWidget* parent);

    void setSource(SharedDocument document, TracePage* page, std::vector<std::filesystem::path> files);
    bool busy() const { return job_.running(); }

private:
    /// Is called off the UI thread, and so holds all that it needs.
    using Save = std::function<void(const Destination&)>;

    /// `prepare` is called when the item is chosen.
    QAction* addFormat(const QString& title, const QString& suffix, const std::function<Save()>& prepare);
    void addFormats();
    /// `write` gets the analysis and the range to export.
    Save bytesOf(const std::function<void(const Analysis&, Span, const WriteBytes&)>& write) const;
    Save reportAs(const std::string& format) const;
    Span range() const;
    void askAndSave(const QString& suffix, const Save& save);
    void start(const QString& file, const Save& save);
    void updateItems();

    Saver saver_;
    Tell showStatus_;
    Tell showFailure_;
    SharedDocument document_;
    TracePage* page_ = nullptr;
    std::vector<std::filesystem::path> files_;
    QAction* table_ = nullptr;
    QAction* onlyRange_ = nullptr;
    QAction* cancel_ = nullptr;
    /// Last, so that its destructor cancels and waits while the rest is still there.
    LatestJob job_;
};

}  // namespace slicescope
