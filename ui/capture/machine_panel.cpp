#include "ui/capture/machine_panel.h"

#include <QBoxLayout>
#include <QJsonArray>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>

#include "analysis/table/format.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"

namespace slicescope {

MachinePanel::MachinePanel(CaptureKind kind, Prompter& prompter, const std::function<void()>& checkAgain)
    : kind_(kind), prompter_(prompter), verdict_(headingLabel()), checks_(new QPlainTextEdit) {
    verdict_->setObjectName("verdict");
    checks_->setObjectName("checks");
    checks_->setAccessibleName("The machine's limits");
    checks_->setTabChangesFocus(true);
    checks_->setReadOnly(true);
    auto* again = new QPushButton("Check a&gain");
    again->setAutoDefault(false);
    connect(again, &QPushButton::clicked, this, checkAgain);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(6);
    column->addWidget(verdict_);
    column->addWidget(checks_);
    column->addWidget(again, 0, Qt::AlignLeft);
}

void MachinePanel::examine(const HostChoice& host, const QStringList& variables) {
    machine_ = host.isRemote() ? host.name : "This machine";
    verdict_->setText("Checking " + (host.isRemote() ? host.name : "this machine") + "…");
    checks_->clear();
    // Or plain text would take on the bold of the last title.
    checks_->setCurrentCharFormat({});
    const auto onMessage = [this](const QString& type, const QJsonObject& message) {
        if (type == "doctor") {
            showChecks(message["result"].toObject());
        } else if (type == "notice") {
            checks_->setPlainText(qt(capitalised(message["message"].toString().toStdString())));
        }
    };
    const auto onFailure = [this](const QString& cause) {
        verdict_->setText(machine_ + " could not be checked");
        checks_->setPlainText(qt(capitalised(cause.toStdString())));
    };
    doctor_ = std::make_unique<RecorderClient>(
        Invocation{.arguments = {"doctor"}, .variables = variables, .host = host}, prompter_,
        RecorderClient::Handlers{onMessage, onFailure});
}

void MachinePanel::showChecks(const QJsonObject& result) {
    QString html;
    for (const auto& entry : result["checks"].toArray()) {
        const QJsonObject check = entry.toObject();
        if (check["status"] == "ok" || (check["id"] == "ptrace" && kind_ == CaptureKind::Record)) {
            continue;
        }
        html +=
            QString("<p><b>%1: %2</b></p><p>%3</p>")
                .arg(check["title"].toString().toHtmlEscaped(), check["status"].toString().toHtmlEscaped(),
                     check["finding"].toString().toHtmlEscaped());
        for (const auto& remedy : check["remedies"].toArray()) {
            html += "<p><i>Fix:</i> " + remedy.toString().toHtmlEscaped() + "</p>";
        }
        html += "<p>&nbsp;</p>";
    }
    if (!result["can_record"].toBool()) {
        verdict_->setText(machine_ + " cannot record yet");
    } else {
        verdict_->setText(html.isEmpty() ? machine_ + " can record" : machine_ + " can record, with limits");
    }
    checks_->clear();
    checks_->appendHtml(html.isEmpty() ? "Every check passed." : html);
    checks_->moveCursor(QTextCursor::Start);
}

}  // namespace slicescope
