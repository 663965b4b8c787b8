#include "ui/tables/sql_editor.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QFontDatabase>
#include <QKeyEvent>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBlock>

#include "analysis/io/query/query.h"
#include "ui/common/qt_text.h"

namespace slicescope {

SqlEditor::SqlEditor(std::function<void()> run) : run_(std::move(run)) {
    setObjectName("sql");
    setAccessibleName("SQL");
    setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    setTabChangesFocus(true);
    setPlaceholderText("SELECT * FROM kernels ORDER BY duration_ns DESC LIMIT 20");
}

bool SqlEditor::isOffering() const { return completer_ != nullptr && completer_->popup()->isVisible(); }

QString SqlEditor::wordBeforeCursor() const {
    static const QRegularExpression kLastWord("[A-Za-z_0-9]*$");
    return kLastWord.match(textCursor().block().text().left(textCursor().positionInBlock())).captured();
}

void SqlEditor::offerNames(bool evenForNoWord) {
    if (completer_ == nullptr) {
        QStringList names;
        for (const std::string& name : namesForQueries()) {
            names << qt(name);
        }
        completer_ = new QCompleter(names, this);
        completer_->setWidget(this);
        completer_->setCaseSensitivity(Qt::CaseInsensitive);
        connect(completer_, qOverload<const QString&>(&QCompleter::activated), this,
                [this](const QString& name) {
                    QTextCursor cursor = textCursor();
                    cursor.movePosition(QTextCursor::Left, QTextCursor::KeepAnchor,
                                        static_cast<int>(wordBeforeCursor().size()));
                    cursor.insertText(name);
                });
    }
    const QString word = wordBeforeCursor();
    completer_->setCompletionPrefix(word);
    QAbstractItemView& popup = *completer_->popup();
    // A word that is whole, or a keyword in capitals, is left alone.
    if (!evenForNoWord && (word.size() < 2 || word.isUpper() || completer_->currentCompletion() == word)) {
        return popup.hide();
    }
    QRect place = cursorRect();
    place.setWidth(popup.sizeHintForColumn(0) + popup.verticalScrollBar()->sizeHint().width());
    completer_->complete(place);
    popup.setCurrentIndex(completer_->completionModel()->index(0, 0));
}

void SqlEditor::keyPressEvent(QKeyEvent* event) {
    const bool isEnter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
    const bool hasControl = event->modifiers().testFlag(Qt::ControlModifier);
    if (isEnter && hasControl) {
        if (isOffering()) {
            completer_->popup()->hide();
        }
        run_();
    } else if (isOffering() && (isEnter || event->key() == Qt::Key_Tab || event->key() == Qt::Key_Escape)) {
        // They are the completer's.
        event->ignore();
    } else if (event->key() == Qt::Key_Space && hasControl) {
        offerNames(true);
    } else {
        QPlainTextEdit::keyPressEvent(event);
        if (!event->text().isEmpty()) {
            offerNames(false);
        }
    }
}

}  // namespace slicescope
