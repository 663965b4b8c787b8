#include "ui/shell/editor.h"

#include <QInputDialog>
#include <QProcess>
#include <QSettings>
#include <QStandardPaths>

#include "collector/base/error.h"
#include "ui/common/qt_text.h"

namespace slicescope {
namespace {

constexpr const char* kEditorKey = "editor";

/// The one that was chosen, or else the first of the usual ones that is installed. $EDITOR would mostly need
/// a terminal.
QString editorCommand() {
    if (const QString chosen = QSettings().value(kEditorKey).toString(); !chosen.trimmed().isEmpty()) {
        return chosen;
    }
    for (const QString command :
         {"code --goto {file}:{line}", "codium --goto {file}:{line}", "subl {file}:{line}",
          "pycharm --line {line} {file}", "qtcreator -client {file}:{line}", "kate --line {line} {file}",
          "gedit +{line} {file}", "gnome-text-editor +{line} {file}", "gvim +{line} {file}",
          "emacs +{line} {file}"}) {
        if (!QStandardPaths::findExecutable(command.section(' ', 0, 0)).isEmpty()) {
            return command;
        }
    }
    return {};
}

/// The longest end of its path that exists in the trace's folder will do.
std::filesystem::path findSource(const std::filesystem::path& recorded, const std::filesystem::path& trace) {
    std::error_code ignored;
    if (recorded.is_absolute() && std::filesystem::is_regular_file(recorded, ignored)) {
        return recorded;
    }
    const std::filesystem::path folder = std::filesystem::absolute(trace, ignored).parent_path();
    for (std::string rest = recorded.relative_path(); !rest.empty();
         rest.erase(0, std::min(rest.find('/'), rest.size() - 1) + 1)) {
        if (!rest.starts_with('/') && std::filesystem::is_regular_file(folder / rest, ignored)) {
            return folder / rest;
        }
    }
    throw Error(recorded.string() +
                " is not on this machine. Put a copy of it, or of its folder, beside the trace.");
}

}  // namespace

void openInEditor(const SourceLine& source, const std::filesystem::path& trace) {
    const QString file = QFile::decodeName(findSource(source.file, trace).c_str());
    // Split first, and with no shell, so that a file's name stays one word whatever it holds.
    QStringList words = QProcess::splitCommand(editorCommand());
    if (words.isEmpty()) {
        throw Error("No editor was found. Name yours under View > Editor.");
    }
    if (words.filter("{file}").isEmpty()) {
        words << "{file}";
    }
    words.replaceInStrings("{line}", QString::number(std::max(1, source.line)))
        .replaceInStrings("{file}", file);
    if (!QProcess::startDetached(words.front(), words.sliced(1))) {
        throw Error("The editor " + words.front().toStdString() +
                    " did not start. Name another under View > Editor.");
    }
}

void askForEditor(QWidget& parent) {
    auto* dialog = new QInputDialog(&parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Editor");
    dialog->setLabelText("The command that opens a line of your code, with {file} and {line} in it:");
    dialog->setTextValue(editorCommand());
    QObject::connect(dialog, &QInputDialog::textValueSelected,
                     [](const QString& command) { QSettings().setValue(kEditorKey, command); });
    dialog->open();
}

}  // namespace slicescope
