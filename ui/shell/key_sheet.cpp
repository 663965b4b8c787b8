#include "ui/shell/key_sheet.h"

#include <QDialog>
#include <QGridLayout>
#include <QLabel>
#include <QMenuBar>

#include "ui/common/widgets.h"

namespace slicescope {
namespace {

/// What is done, and how. With no "how", it is a heading.
using Lines = QList<std::pair<QString, QString>>;

Lines linesOf(const QMenuBar& menus) {
    Lines lines;
    for (const QAction* title : menus.actions()) {
        lines.append({title->text().remove('&'), {}});
        for (const QAction* action : title->menu()->actions()) {
            QStringList keys;
            for (const QKeySequence& key : action->shortcuts().mid(0, 2)) {
                keys << key.toString(QKeySequence::NativeText);
            }
            if (!keys.empty()) {
                lines.append({action->text().remove('&').remove("…"), keys.join(" or ")});
            }
        }
        if (lines.back().second.isEmpty()) {
            lines.pop_back();
        }
    }
    return lines + Lines{{"Mouse", {}},
                         {"Zoom", "Ctrl+wheel"},
                         {"Pan", "Shift+drag"},
                         {"Select a range", "Drag"},
                         {"Fit an event", "Double-click"},
                         {"What else can be done", "Right-click"},
                         {"Fold a process", "Click its name"},
                         {"Pin a row", "Double-click its name"},
                         {"Add a file to the trace", "Shift+drop"},
                         {"Tables", {}},
                         {"Choose a tab", "Alt+its underlined letter"},
                         {"Show a row's evidence", "Enter"},
                         {"Copy the selected rows", "Ctrl+C"}};
}

}  // namespace

void showKeySheet(QMenuBar& menus) {
    constexpr int kColumns = 3;
    auto* sheet = new QDialog(menus.window());
    sheet->setObjectName("keys");
    sheet->setWindowTitle("Keys and mouse");
    sheet->setAttribute(Qt::WA_DeleteOnClose);
    auto* grid = new QGridLayout(sheet);
    grid->setContentsMargins(16, 12, 16, 12);
    grid->setHorizontalSpacing(16);
    grid->setSizeConstraint(QLayout::SetFixedSize);
    const Lines lines = linesOf(menus);
    const auto height = static_cast<int>((lines.size() + kColumns - 1) / kColumns);
    for (int index = 0; index < lines.size(); ++index) {
        const auto& [what, how] = lines[index];
        int column = 2 * (index / height);
        for (QLabel* label : {how.isEmpty() ? headingLabel(what) : plainLabel(what), quietLabel(how)}) {
            label->setWordWrap(false);
            label->setMinimumWidth(0);
            grid->addWidget(label, index % height, column++);
        }
    }
    sheet->show();
}

}  // namespace slicescope
