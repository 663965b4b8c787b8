#include "ui/capture/capture_form.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QDoubleSpinBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QJsonArray>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QSettings>
#include <QStyledItemDelegate>
#include <QTreeWidget>
#include <map>

#include "collector/events/error.h"
#include "ui/theme.h"

namespace slicescope {
namespace {

enum ProcessColumn { kName, kPid, kCommand };

/// Fusion outlines a tick box with a shade of the window's colour, which vanishes in a dark palette.
QPalette withVisibleTickBox(const QPalette& original) {
    QPalette palette = original;
    palette.setColor(QPalette::Window, blend(original.text().color(), original.base().color(), 0.4F));
    return palette;
}

class TickDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        option->palette = withVisibleTickBox(option->palette);
    }
};

QCheckBox* tickBox(const QString& text) {
    auto* box = new QCheckBox(text);
    box->setPalette(withVisibleTickBox(box->palette()));
    return box;
}

QPlainTextEdit* linesField(const QString& placeholder) {
    auto* field = new QPlainTextEdit;
    field->setPlaceholderText(placeholder);
    field->setTabChangesFocus(true);
    return field;
}

QStringList linesOf(const QPlainTextEdit* field) {
    QStringList lines = field != nullptr ? field->toPlainText().split('\n') : QStringList();
    for (QString& line : lines) {
        line = line.trimmed();
    }
    lines.removeAll(QString());
    return lines;
}

bool isVariable(const QString& line) {
    static const QRegularExpression kStart("^[A-Za-z_][A-Za-z_0-9]*=");
    return kStart.match(line).hasMatch();
}

QDoubleSpinBox* secondsField(const QString& meaningOfZero) {
    auto* field = new QDoubleSpinBox;
    field->setDecimals(1);
    field->setMaximum(86'400);
    field->setSuffix(" s");
    field->setSpecialValueText(meaningOfZero);
    return field;
}

QString pathIn(const QLineEdit& field) {
    const QString path = field.text().trimmed();
    return path == "~" || path.startsWith("~/") ? QDir::homePath() + path.mid(1) : path;
}

/// A window that was started from a desktop's menu may find itself in `/`.
QString defaultFolder() {
    return QFileInfo(QDir::currentPath()).isWritable() ? QDir::currentPath() : QDir::homePath();
}

void addPathRow(QFormLayout& form, const QString& title, QLineEdit* field, QFileDialog::FileMode mode) {
    auto* browse = new QPushButton("Browse…");
    browse->setAutoDefault(false);
    QObject::connect(browse, &QPushButton::clicked, field, [field, mode] {
        auto* chooser = new QFileDialog(field->window(), {}, pathIn(*field));
        chooser->setAttribute(Qt::WA_DeleteOnClose);
        chooser->setFileMode(mode);
        if (mode == QFileDialog::AnyFile) {
            chooser->setAcceptMode(QFileDialog::AcceptSave);
            chooser->setDefaultSuffix("sscope");
            // The form has a box for that.
            chooser->setOption(QFileDialog::DontConfirmOverwrite);
        }
        QObject::connect(chooser, &QFileDialog::fileSelected, field, &QLineEdit::setText);
        chooser->open();
    });
    auto* row = new QHBoxLayout;
    row->addWidget(field);
    row->addWidget(browse);
    auto* label = new QLabel(title);
    label->setBuddy(field);
    form.addRow(label, row);
}

QString settingOf(CaptureKind kind, const QWidget& field) {
    return (kind == CaptureKind::Record ? "record/" : "attach/") + field.objectName();
}

}  // namespace

CaptureForm::CaptureForm(CaptureKind kind) : kind_(kind) {
    // Tab follows the order in which the fields join this widget.
    auto* columns = new QHBoxLayout(this);
    columns->setContentsMargins({});
    columns->setSpacing(18);
    auto* form = new QFormLayout;
    form->setSpacing(6);
    columns->addLayout(form, 3);
    if (kind == CaptureKind::Record) {
        addCommandFields(*form);
    } else {
        addProcessList(*form);
    }
    addOptions(*form);
    columns->addLayout(machineColumn(), 2);
    examineMachine();
}

void CaptureForm::addCommandFields(QFormLayout& form) {
    commands_ = linesField("One a line, such as python train.py. Several run side by side.");
    form.addRow("&Commands:", commands_);
    keep(commands_, "commands", "plainText");
    folder_ = new QLineEdit;
    folder_->setPlaceholderText(defaultFolder());
    addPathRow(form, "&Folder:", folder_, QFileDialog::Directory);
    keep(folder_, "folder", "text");
    environment_ = linesField("One NAME=value a line, such as CUDA_VISIBLE_DEVICES=0");
    form.addRow("&Environment:", environment_);
    keep(environment_, "environment", "plainText");
}

void CaptureForm::addProcessList(QFormLayout& form) {
    processes_ = new QTreeWidget;
    processes_->setObjectName("processes");
    processes_->setHeaderLabels({"Program", "PID", "Command"});
    processes_->setItemDelegateForColumn(kName, new TickDelegate(processes_));
    processes_->setRootIsDecorated(false);
    processes_->setAllColumnsShowFocus(true);
    processes_->setColumnWidth(kName, 170);
    processes_->setColumnWidth(kPid, 80);
    connect(processes_, &QTreeWidget::itemClicked, this, [this](QTreeWidgetItem* item, int column) {
        if (column != kName) {
            item->setCheckState(kName, item->checkState(kName) == Qt::Checked ? Qt::Unchecked : Qt::Checked);
            // Space acts on the current cell.
            processes_->setCurrentItem(item, kName);
        }
    });
    auto* label = new QLabel("CUDA &processes:");
    label->setBuddy(processes_);
    processNote_ = quietLabel("Looking for CUDA processes…");
    processNote_->setObjectName("processNote");
    form.addRow(label);
    form.addRow(processes_);
    form.addRow(processNote_);
}

void CaptureForm::addOptions(QFormLayout& form) {
    duration_ = secondsField("Until stopped");
    form.addRow("&Duration:", duration_);
    keep(duration_, "duration", "value");
    delay_ = secondsField("None");
    form.addRow("Dela&y:", delay_);
    keep(delay_, "delay", "value");
    light_ = tickBox("&Light: GPU activity only, at less cost");
    form.addRow("", light_);
    keep(light_, "light", "checked");
    file_ = new QLineEdit;
    file_->setPlaceholderText("A dated name, in " + (folder_ != nullptr ? "the folder" : defaultFolder()));
    addPathRow(form, "&Trace file:", file_, QFileDialog::AnyFile);
    keep(file_, "file", "text");
    overwrite_ = tickBox("Over&write it if it exists");
    overwrite_->setObjectName("overwrite");
    form.addRow("", overwrite_);
}

QLayout* CaptureForm::machineColumn() {
    verdict_ = headingLabel();
    verdict_->setObjectName("verdict");
    checks_ = linesField({});
    checks_->setObjectName("checks");
    checks_->setAccessibleName("This machine's limits");
    checks_->setReadOnly(true);
    auto* again = new QPushButton("Check a&gain");
    again->setAutoDefault(false);
    connect(again, &QPushButton::clicked, this, &CaptureForm::examineMachine);
    auto* column = new QVBoxLayout;
    column->setSpacing(6);
    column->addWidget(verdict_);
    column->addWidget(checks_);
    column->addWidget(again, 0, Qt::AlignLeft);
    return column;
}

void CaptureForm::keep(QWidget* field, const char* name, const char* property) {
    field->setObjectName(name);
    if (const QVariant value = QSettings().value(settingOf(kind_, *field)); value.isValid()) {
        field->setProperty(property, value);
    }
    kept_.emplace_back(field, property);
}

void CaptureForm::remember() const {
    QSettings settings;
    for (const auto& [field, property] : kept_) {
        settings.setValue(settingOf(kind_, *field), field->property(property));
    }
}

void CaptureForm::focusFirstField() {
    (commands_ != nullptr ? static_cast<QWidget*>(commands_) : processes_)->setFocus();
}

void CaptureForm::showEvent(QShowEvent* /*event*/) {
    if (processes_ == nullptr) {
        return;
    }
    const auto onMessage = [this](const QString& type, const QJsonObject& message) {
        if (type == "processes") {
            showProcesses(message["processes"].toArray());
        }
    };
    const auto onFailure = [this](const QString& cause) {
        processes_->clear();
        processNote_->setText(cause);
    };
    lister_ = std::make_unique<RecorderClient>(Invocation{{"attach"}},
                                               RecorderClient::Handlers{onMessage, onFailure});
}

/// Searching the processes must not disturb a recording.
void CaptureForm::hideEvent(QHideEvent* /*event*/) { lister_.reset(); }

void CaptureForm::examineMachine() {
    verdict_->setText("Checking this machine…");
    checks_->clear();
    const auto onMessage = [this](const QString& type, const QJsonObject& message) {
        if (type == "doctor") {
            showChecks(message["result"].toObject());
        }
    };
    const auto onFailure = [this](const QString& cause) {
        verdict_->setText("This machine could not be checked");
        checks_->setPlainText(cause);
    };
    // They may say where the driver and CUPTI are.
    QStringList variables = linesOf(environment_);
    variables.removeIf(std::not_fn(isVariable));
    doctor_ = std::make_unique<RecorderClient>(Invocation{{"doctor"}, {}, variables},
                                               RecorderClient::Handlers{onMessage, onFailure});
}

void CaptureForm::showChecks(const QJsonObject& result) {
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
        verdict_->setText("This machine cannot record yet");
    } else {
        verdict_->setText(html.isEmpty() ? "This machine can record"
                                         : "This machine can record, with limits");
    }
    checks_->appendHtml(html.isEmpty() ? "Every check passed." : html);
    checks_->moveCursor(QTextCursor::Start);
}

/// In place, so that ticks and the keyboard's position stay.
void CaptureForm::showProcesses(const QJsonArray& processes) {
    std::map<qint64, QJsonObject> newcomers;
    for (const auto& entry : processes) {
        const QJsonObject process = entry.toObject();
        newcomers[process["pid"].toInteger()] = process;
    }
    for (int row = processes_->topLevelItemCount() - 1; row >= 0; --row) {
        const QTreeWidgetItem* item = processes_->topLevelItem(row);
        const auto found = newcomers.find(item->text(kPid).toLongLong());
        if (found != newcomers.end() && found->second.value("name") == item->text(kName)) {
            newcomers.erase(found);
        } else {
            delete item;
        }
    }
    for (const auto& [pid, process] : newcomers) {
        const QString command = process["command"].toString();
        auto* item =
            new QTreeWidgetItem(processes_, {process["name"].toString(), QString::number(pid), command});
        item->setCheckState(kName, Qt::Unchecked);
        item->setToolTip(kCommand, plainTooltip(command));
    }
    if (processes_->currentItem() == nullptr) {
        processes_->setCurrentItem(processes_->topLevelItem(0), kName);
    }
    processNote_->setText(processes.isEmpty()
                              ? "None of your processes uses CUDA. Start one, and it appears here. Other "
                                "users' processes need: sudo slicescope attach"
                              : "Tick those to record. Each pauses briefly, and runs on afterwards.");
}

QStringList CaptureForm::commandArguments() {
    QStringList arguments;
    for (const QString& command : linesOf(commands_)) {
        arguments << "--run=" + command;
    }
    if (arguments.isEmpty()) {
        commands_->setFocus();
        throw Error("There is nothing to record. Enter a command.");
    }
    return arguments;
}

QStringList CaptureForm::tickedPids() {
    QStringList pids;
    for (int row = 0; row < processes_->topLevelItemCount(); ++row) {
        if (const QTreeWidgetItem* item = processes_->topLevelItem(row);
            item->checkState(kName) == Qt::Checked) {
            pids << item->text(kPid);
        }
    }
    if (pids.isEmpty()) {
        processes_->setFocus();
        throw Error("There is nothing to attach to. Tick a process, with a click or Space.");
    }
    return pids;
}

Invocation CaptureForm::invocation() {
    const bool records = kind_ == CaptureKind::Record;
    Invocation invocation{
        {records ? "record" : "attach"}, records ? pathIn(*folder_) : "", linesOf(environment_)};
    QStringList& arguments = invocation.arguments;
    arguments << (records ? commandArguments() : tickedPids());
    for (const QString& line : invocation.variables) {
        if (!isVariable(line)) {
            environment_->setFocus();
            throw Error("'" + line.left(80).toStdString() + "' sets no variable. Write it as NAME=value.");
        }
    }
    if (invocation.folder.isEmpty()) {
        invocation.folder = defaultFolder();
    }
    for (const auto& [flag, field] : {std::pair("--duration", duration_), std::pair("--delay", delay_)}) {
        field->interpretText();
        if (field->value() > 0) {
            arguments << flag << QString::number(qRound(field->value() * 1000)) + "ms";
        }
    }
    if (light_->isChecked()) {
        arguments << "--light";
    }
    if (const QString file = pathIn(*file_); !file.isEmpty()) {
        arguments << "--output=" + file;
    }
    if (overwrite_->isChecked()) {
        arguments << "--force";
    }
    return invocation;
}

}  // namespace slicescope
