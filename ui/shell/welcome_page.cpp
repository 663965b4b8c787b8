#include "ui/shell/welcome_page.h"

#include <QAction>
#include <QCoreApplication>
#include <QDir>
#include <QHBoxLayout>
#include <QLabel>
#include <array>

#include "ui/common/card.h"
#include "ui/common/colours.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"

namespace slicescope {
namespace {

struct Example {
    const char* file;
    const char* title;
    const char* text;
};

constexpr std::array kExamples{
    Example{"train-beside-infer.sscope", "Why do two programs slow each other?",
            "Training and inference take turns on an H100"},
    Example{"late-wake-ups.sscope", "Why are there gaps between kernels?",
            "A thread sleeps through the end of each kernel, on an H200"},
    Example{"default-stream.sscope", "Why do my streams not overlap?",
            "One small kernel makes eight streams take turns, on an H200"},
    Example{"slow-loader.sscope", "Which line of my code keeps the GPU waiting?",
            "A training loop that prepares its own batches, on an H200"},
    Example{"modules.sscope", "Which layer is slow?",
            "ResNet-18 as a CUDA graph, with a range for each module, on an H200"},
    Example{"tiny-copies.sscope", "What do my copies cost?",
            "32 tiny uploads take most of each frame, on an H100"},
    Example{"mapped-memory.sscope", "Which memory do my kernels share with the CPU?",
            "Three mapped buffers, where they were made and what uses them, on an H200"},
};

Card* cardOf(const QString& title, const QString& text, const QColor& stripe) {
    auto* card = new Card(stripe);

    card->setAccessibleName(title);
    card->setCursor(Qt::PointingHandCursor);
    card->column().addWidget(headingLabel(title));
    card->column().addWidget(quietLabel(text));
    return card;
}

QVBoxLayout* columnTitled(const QString& title, QHBoxLayout& columns) {
    auto* column = new QVBoxLayout;
    column->addWidget(headingLabel(title));
    columns.addLayout(column, 1);
    return column;
}

}  // namespace

WelcomePage::WelcomePage(const QList<QAction*>& starts, Open open)
    : open_(std::move(open)), recent_(new QVBoxLayout) {
    setObjectName("welcome");
    setBackgroundRole(QPalette::Base);
    setFrameShape(QFrame::NoFrame);
    setWidgetResizable(true);
    setFocusPolicy(Qt::NoFocus);
    QLabel* name = headingLabel("Slicescope");
    QFont font = name->font();
    font.setPointSizeF(2.2 * font.pointSizeF());
    name->setFont(font);

    auto* columns = new QHBoxLayout;
    columns->setSpacing(24);
    QVBoxLayout* start = columnTitled("Start", *columns);
    QVBoxLayout* examples = columnTitled("Examples", *columns);
    QVBoxLayout* recent = columnTitled("Recent", *columns);
    for (QAction* action : starts) {
        Card* card = cardOf(action->text().remove('&'), action->toolTip(), processColour(0));
        connect(card, &Card::clicked, action, &QAction::trigger);
        start->addWidget(card);
    }
    addExamples(*examples);
    recent->addLayout(recent_);
    for (QVBoxLayout* column : {start, examples, recent}) {
        column->setSpacing(8);
        column->addStretch(1);
    }

    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins(48, 8, 48, 8);
    layout->addStretch(1);
    layout->addWidget(name);
    layout->addWidget(quietLabel("Who had the GPU, why it waited, and what memory cost."));
    layout->addSpacing(24);
    layout->addLayout(columns);
    layout->addStretch(2);
    setWidget(page);
}

void WelcomePage::addExamples(QVBoxLayout& column) {
    const QDir folder(QCoreApplication::applicationDirPath() + "/../share/slicescope/examples");
    for (const Example& example : kExamples) {
        if (folder.exists(example.file)) {
            Card* card = cardOf(example.title, example.text, processColour(2));
            connect(card, &Card::clicked, this,
                    [this, file = QDir::cleanPath(folder.filePath(example.file))] { open_({pathOf(file)}); });
            column.addWidget(card);
        }
    }
    if (column.count() == 1) {
        column.addWidget(quietLabel("There are none in " + QDir::cleanPath(folder.path()) + "."));
    }
}

void WelcomePage::setRecent(const QList<QStringList>& traces) {
    while (const QLayoutItem* item = recent_->takeAt(0)) {
        // One of them may be in the middle of its click.
        item->widget()->hide();
        item->widget()->deleteLater();
        delete item;
    }
    for (const QStringList& files : traces) {
        QStringList names;
        std::vector<std::filesystem::path> paths;
        for (const QString& file : files) {
            names << QFileInfo(file).fileName();
            paths.push_back(pathOf(file));
        }
        Card* card = cardOf(names.join(", "), QFileInfo(files.front()).path(), processColour(1));
        connect(card, &Card::clicked, this, [this, paths] { open_(paths); });
        recent_->addWidget(card);
    }
    if (traces.empty()) {
        recent_->addWidget(quietLabel("The traces that you open will be listed here."));
    }
}

}  // namespace slicescope
