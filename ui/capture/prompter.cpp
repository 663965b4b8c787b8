#include "ui/capture/prompter.h"

#include <QInputDialog>
#include <QLabel>
#include <QMessageBox>

namespace slicescope {

Prompter::Prompter(QWidget* owner) : QObject(owner), owner_(owner) {}

void Prompter::ask(Question question) {
    const auto known = secrets_.constFind(question.key());
    if (known != secrets_.constEnd() && question.refused != *known) {
        question.reply(*known);
        return;
    }
    secrets_.remove(question.key());
    waiting_.push_back(std::move(question));
    askNext();
}

void Prompter::askNext() {
    waiting_.remove_if([](const Question& question) { return question.asker.isNull(); });
    if (isAsking_ || waiting_.empty()) {
        return;
    }
    isAsking_ = true;
    const Question& question = waiting_.front();
    QDialog* dialog = question.isSecret ? passwordDialog(question) : yesOrNoDialog(question);
    dialog->setWindowTitle(question.host);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    // The text may come from the host.
    for (QLabel* label : dialog->findChildren<QLabel*>()) {
        label->setTextFormat(Qt::PlainText);
    }
    dialog->open();
}

QDialog* Prompter::passwordDialog(const Question& question) {
    auto* dialog = new QInputDialog(owner_);
    dialog->setLabelText((question.refused ? "That was not accepted.\n" : "") + question.text.trimmed());
    dialog->setTextEchoMode(QLineEdit::Password);
    connect(dialog, &QDialog::finished, this, [this, dialog, key = question.key()](int result) {
        if (result == QDialog::Accepted) {
            secrets_[key] = dialog->textValue();
        }
        conclude(key, result == QDialog::Accepted ? std::optional(dialog->textValue()) : std::nullopt);
    });
    return dialog;
}

QDialog* Prompter::yesOrNoDialog(const Question& question) {
    auto* dialog = new QMessageBox(QMessageBox::Question, {}, question.text.trimmed(),
                                   QMessageBox::Yes | QMessageBox::No, owner_);
    dialog->setDefaultButton(QMessageBox::No);
    connect(dialog, &QDialog::finished, this, [this, key = question.key()](int result) {
        conclude(key, result == QMessageBox::Yes ? "yes" : "no");
    });
    return dialog;
}

void Prompter::conclude(const QString& key, const std::optional<QString>& answer) {
    waiting_.remove_if([&](const Question& question) {
        if (question.key() == key && question.asker) {
            question.reply(answer);
        }
        return question.key() == key;
    });
    isAsking_ = false;
    askNext();
}

}  // namespace slicescope
