#pragma once

#include <QJsonObject>
#include <QObject>
#include <QPointer>
#include <QStringList>
#include <functional>

#include "ui/capture/prompter.h"

class QProcess;

namespace slicescope {

/// Where `slicescope` is to run.
struct HostChoice {
    /// As ssh takes it. Empty for this machine.
    QString name;
    /// Only for another machine.
    bool asRoot = false;

    bool isRemote() const { return !name.isEmpty(); }
    bool operator==(const HostChoice&) const = default;
};

/// One run of `slicescope`.
struct Invocation {
    /// The first is the subcommand.
    QStringList arguments;
    /// On this machine. Empty for the current one.
    QString folder;
    /// Each is `NAME=value`, on top of the host's environment.
    QStringList variables;
    HostChoice host;
};

/// Runs `slicescope` and speaks docs/reference/protocol.md with it. Nothing here waits.
class RecorderClient : public QObject {
public:
    /// They are called from the event loop, and must not destroy the client.
    struct Handlers {
        std::function<void(const QString& type, const QJsonObject& message)> onMessage;
        /// At most once, with the cause: it said that it failed, could not start, or ended unannounced.
        std::function<void(const QString&)> onFailure;
    };

    RecorderClient(const Invocation& invocation, Prompter& prompter, Handlers handlers);
    /// Lets the process end by itself, as it does when its input ends.
    ~RecorderClient() override;

    void stop();
    /// The end of what the recorded programs have printed, as plain lines.
    QString output() const;

private:
    void readMessages();
    void answer(const QJsonObject& question);
    void readOutput();
    void noteEnd();
    void fail(const QString& cause);

    Prompter& prompter_;
    const QString host_;
    /// By question.
    QHash<QString, QString> answers_;
    Handlers handlers_;
    QPointer<QProcess> process_;
    QByteArray output_;
    bool wasGreeted_ = false;
    bool isConcluded_ = false;
};

}  // namespace slicescope
