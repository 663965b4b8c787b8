#include "ui/capture/live_timeline.h"

#include <QAction>
#include <QCheckBox>
#include <QEvent>
#include <QLabel>
#include <QSplitter>
#include <QVBoxLayout>

#include "analysis/features/registry.h"
#include "analysis/io/load/load_trace.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/panels/details_view.h"
#include "ui/timeline/timeline_view.h"

namespace slicescope {

LiveTimeline::LiveTimeline() : isFrozen_(tickBox("&Freeze")), state_(quietLabel()) {
    setObjectName("live");
    isFrozen_->setObjectName("freeze");
    isFrozen_->setToolTip("Hold this picture to zoom and click in it. The recording goes on.");
    auto* line = new QHBoxLayout;
    line->addWidget(isFrozen_);
    line->addWidget(state_, 1);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addLayout(line);
    column->addStretch();
    connect(isFrozen_, &QCheckBox::toggled, this, [this](bool isFrozen) {
        job_.discard();
        // It is as old as the freeze.
        QFile::remove(file());
        state_->setText(isFrozen ? "The picture is held, and the recording goes on." : "The last seconds");
    });
    reset();
}

void LiveTimeline::reset() {
    isFrozen_->setChecked(false);
    job_.discard();
    QFile::remove(file());
    delete std::exchange(views_, nullptr);
    state_->setText("The timeline appears with the first GPU work.");
}

void LiveTimeline::refresh() {
    if (isFrozen_->isChecked() || job_.running() || !QFile::exists(file())) {
        return;
    }
    job_.start([path = pathOf(file())] { return std::make_shared<const Document>(analyse(loadTrace(path))); },
               [this](const SharedDocument& document) {
                   QFile::remove(file());
                   if (!document->analysis.trace.gpuSpan().empty()) {
                       showDocument(document);
                   } else if (views_ != nullptr) {
                       state_->setText("There has been no GPU work since these seconds.");
                   }
               },
               [this](const std::string& line) {
                   QFile::remove(file());
                   state_->setText(qt(line));
               });
}

void LiveTimeline::showDocument(const SharedDocument& document) {
    auto* const timeline = new TimelineView(document);
    auto* const details = new DetailsView(
        document,
        [timeline](const Lead& lead, ProcessId /*process*/) {
            if (const auto* const event = std::get_if<EventRef>(&lead)) {
                timeline->jumpToEvent(*event);
            }
        },
        DetailsView::Links::ToEvents);
    connect(timeline, &TimelineView::selectionChanged, details,
            [timeline, details] { details->setEvent(timeline->selectedEvent()); });
    timeline->installEventFilter(this);
    // Otherwise they would take Escape and the letters from the whole dialog.
    for (QAction* const action : timeline->actions()) {
        action->setShortcutContext(Qt::WidgetShortcut);
    }
    delete std::exchange(views_, new QSplitter);
    views_->addWidget(timeline);
    views_->addWidget(details);
    views_->setSizes({7000, 3000});
    static_cast<QVBoxLayout*>(layout())->insertWidget(1, views_, 1);
    state_->setText("The last seconds");
}

bool LiveTimeline::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::MouseButtonPress || event->type() == QEvent::Wheel ||
        event->type() == QEvent::KeyPress) {
        isFrozen_->setChecked(true);
    }
    return false;
}

}  // namespace slicescope
