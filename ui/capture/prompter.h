#pragma once

#include <QHash>
#include <QObject>
#include <QPointer>
#include <functional>
#include <list>
#include <optional>

class QDialog;

namespace slicescope {

/// Puts the questions of ssh and sudo to the user. One dialog of ours connects several times, so a password
/// is kept, in memory only, for as long as this lives.
class Prompter : public QObject {
public:
    struct Question {
        QString host;
        QString text;
        bool isSecret = true;
        /// An answer that the asker has already given to this question, in vain.
        std::optional<QString> refused;
        /// With its end, the question lapses.
        QPointer<QObject> asker;
        /// Gets nothing if the user cancels.
        std::function<void(const std::optional<QString>&)> reply;

        QString key() const { return host + '\n' + text; }
    };

    explicit Prompter(QWidget* owner);

    void ask(Question question);

private:
    void askNext();
    QDialog* passwordDialog(const Question& question);
    QDialog* yesOrNoDialog(const Question& question);
    void conclude(const QString& key, const std::optional<QString>& answer);

    QWidget* owner_;
    QHash<QString, QString> secrets_;
    std::list<Question> waiting_;
    bool isAsking_ = false;
};

}  // namespace slicescope
