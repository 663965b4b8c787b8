#pragma once

#include <QScrollArea>
#include <filesystem>
#include <functional>

class QVBoxLayout;

namespace slicescope {

/// What the window shows with no trace open: the ways to get one.
class WelcomePage : public QScrollArea {
public:
    using Open = std::function<void(const std::vector<std::filesystem::path>&)>;

    /// Each action gets a button, and its tool tip is shown beside it.
    WelcomePage(const QList<QAction*>& starts, Open open);

    /// Each entry is the files of one trace, the latest first.
    void setRecent(const QList<QStringList>& traces);

private:
    void addExamples(QVBoxLayout& column);

    Open open_;
    QVBoxLayout* recent_;
};

}  // namespace slicescope
