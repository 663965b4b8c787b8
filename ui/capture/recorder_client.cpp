#include "ui/capture/recorder_client.h"

#include <QCoreApplication>
#include <QFileInfo>
#include <QJsonDocument>
#include <QProcess>
#include <QRegularExpression>
#include <QStandardPaths>

namespace slicescope {
namespace {

constexpr int kProtocol = 1;
constexpr qsizetype kKeptOutputBytes = 16'384;
constexpr const char* kInstallRemedy =
    "Keep the slicescope of this version beside slicescope-gui, or on the PATH.";

/// The only place that knows where and how `slicescope` runs. Returns why it cannot, or nothing.
QString prepare(QProcess& process, const Invocation& invocation) {
    QString program = QStandardPaths::findExecutable("slicescope", {QCoreApplication::applicationDirPath()});
    if (program.isEmpty()) {
        program = QStandardPaths::findExecutable("slicescope");
    }
    if (program.isEmpty()) {
        return QString("The program slicescope was not found. ") + kInstallRemedy;
    }
    if (!invocation.folder.isEmpty() && !QFileInfo(invocation.folder).isDir()) {
        return "There is no folder " + invocation.folder + ". Choose one that exists.";
    }
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    QStringList options{"--protocol"};
    if (invocation.host.isRemote()) {
        options << "--host=" + invocation.host.name;
    }
    if (invocation.host.asRoot) {
        options << "--sudo";
    }
    for (const QString& variable : invocation.variables) {
        if (invocation.host.isRemote()) {
            options << "--env=" + variable;
        } else {
            environment.insert(variable.section('=', 0, 0), variable.section('=', 1));
        }
    }
    process.setProgram(program);
    process.setArguments(invocation.arguments.first(1) + options + invocation.arguments.sliced(1));
    process.setWorkingDirectory(invocation.folder);
    process.setProcessEnvironment(environment);
    return {};
}

}  // namespace

// The process has no parent, since destroying it would kill the recorder and wait for that.
RecorderClient::RecorderClient(const Invocation& invocation, Prompter& prompter, Handlers handlers)
    : prompter_(prompter),
      host_(invocation.host.name),
      handlers_(std::move(handlers)),
      process_(new QProcess) {
    const auto giveUp = [this](const QString& cause) {
        process_->deleteLater();
        QMetaObject::invokeMethod(
            this, [this, cause] { fail(cause); }, Qt::QueuedConnection);
    };
    if (const QString obstacle = prepare(*process_, invocation); !obstacle.isEmpty()) {
        giveUp(obstacle);
        return;
    }
    connect(process_, &QProcess::readyReadStandardOutput, this, &RecorderClient::readMessages);
    connect(process_, &QProcess::readyReadStandardError, this, &RecorderClient::readOutput);
    connect(process_, &QProcess::finished, this, &RecorderClient::noteEnd);
    connect(process_, &QProcess::finished, process_, &QObject::deleteLater);
    connect(process_, &QProcess::errorOccurred, this, [this, giveUp](QProcess::ProcessError error) {
        if (error == QProcess::FailedToStart) {
            giveUp("Cannot start " + process_->program() + ": " + process_->errorString() +
                   ". Check that you may run it, and enter the folder.");
        }
    });
    process_->start();
}

RecorderClient::~RecorderClient() {
    if (process_) {
        process_->disconnect(this);
        process_->closeWriteChannel();
    }
}

void RecorderClient::stop() {
    if (process_ && process_->isWritable()) {
        process_->write("{\"type\":\"stop\"}\n");
    }
}

QString RecorderClient::output() const {
    static const QRegularExpression kTerminalCodes("\x1b\\[[0-9;?]*[A-Za-z]");
    QStringList lines = QString::fromUtf8(output_).remove(kTerminalCodes).split('\n');
    for (QString& line : lines) {
        // A progress bar redraws its line after each carriage return.
        line = line.section('\r', -1, -1, QString::SectionSkipEmpty);
    }
    return lines.join('\n');
}

void RecorderClient::readMessages() {
    while (process_->canReadLine() && !isConcluded_) {
        const QJsonObject message = QJsonDocument::fromJson(process_->readLine()).object();
        const QString type = message["type"].toString();
        if (type == "hello") {
            wasGreeted_ = true;
            if (message["protocol"].toInt() != kProtocol) {
                fail(QString("This window cannot talk to slicescope %1. %2")
                         .arg(message["version"].toString(), kInstallRemedy));
            }
        } else if (type == "failed") {
            fail(message["message"].toString());
        } else if (type == "question") {
            answer(message);
        } else if (wasGreeted_) {
            isConcluded_ = type == "finished" || type == "doctor";
            handlers_.onMessage(type, message);
        }
    }
}

void RecorderClient::answer(const QJsonObject& question) {
    const QString text = question["text"].toString();
    const auto reply = [this, text](const std::optional<QString>& given) {
        if (!given) {
            stop();
        } else if (process_ && process_->isWritable()) {
            answers_[text] = *given;
            const QJsonObject order{{"type", "answer"}, {"text", *given}};
            process_->write(QJsonDocument(order).toJson(QJsonDocument::Compact) + '\n');
        }
    };
    prompter_.ask({host_, text, question["secret"].toBool(),
                   answers_.contains(text) ? std::optional(answers_[text]) : std::nullopt, this, reply});
}

void RecorderClient::readOutput() {
    output_ = (output_ + process_->readAllStandardError().right(kKeptOutputBytes)).right(kKeptOutputBytes);
}

void RecorderClient::noteEnd() {
    readOutput();
    readMessages();
    const bool wasKilled = process_->exitStatus() == QProcess::CrashExit;
    const QString how = wasKilled ? "was killed" : QString("ended with status %1").arg(process_->exitCode());
    if (wasGreeted_) {
        fail("The program slicescope " + how +
             " before it was done. A trace that it had begun can still be opened.");
    } else {
        const QString said = output().trimmed().section('\n', 0, 0);
        fail("The program slicescope " + how + " and gave no answer. " + kInstallRemedy +
             (said.isEmpty() ? "" : "\nIt said: " + said));
    }
}

void RecorderClient::fail(const QString& cause) {
    if (process_) {
        process_->closeWriteChannel();
    }
    if (!std::exchange(isConcluded_, true)) {
        handlers_.onFailure(cause);
    }
}

}  // namespace slicescope
