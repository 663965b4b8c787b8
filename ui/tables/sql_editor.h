#pragma once

#include <QPlainTextEdit>
#include <functional>

class QCompleter;

namespace slicescope {

/// A field for SQL, which offers the names of views, tables and columns as you type.
class SqlEditor : public QPlainTextEdit {
public:
    /// Ctrl+Enter calls `run`.
    explicit SqlEditor(std::function<void()> run);

protected:
    void keyPressEvent(QKeyEvent* event) override;
    /// Tab takes the name that is on offer.
    bool focusNextPrevChild(bool next) override {
        return !isOffering() && QPlainTextEdit::focusNextPrevChild(next);
    }

private:
    bool isOffering() const;
    QString wordBeforeCursor() const;
    void offerNames(bool evenForNoWord);

    std::function<void()> run_;
    /// Made when it is first needed.
    QCompleter* completer_ = nullptr;
};

}  // namespace slicescope
