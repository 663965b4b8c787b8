#include "ui/charts/flame_view.h"

#include <QCheckBox>
#include <QComboBox>
#include <QGridLayout>
#include <QScrollArea>

#include "ui/charts/flame_canvas.h"
#include "ui/common/widgets.h"

namespace slicescope {

FlameView::FlameView(SharedDocument document, decltype(Drawings::flames) build,
                     const ShowEvidence& showEvidence)
    : document_(std::move(document)),
      build_(build),
      weight_(new QComboBox),
      libraries_(tickBox("Frames of libraries")),
      canvas_(new FlameCanvas(showEvidence)) {
    weight_->setObjectName("flame_weight");
    weight_->setAccessibleName("What makes a stack wide");
    libraries_->setObjectName("flame_libraries");
    for (const char* title : kWeightTitles) {
        weight_->addItem(title);
    }
    auto* area = new QScrollArea;
    styleAsPage(*area);
    area->setWidget(canvas_);
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(4, 2, 4, 0);
    grid->setVerticalSpacing(2);
    grid->addWidget(weight_, 0, 0);
    grid->addWidget(libraries_, 0, 1);
    grid->addWidget(area, 1, 0, 1, 2);
    grid->setColumnStretch(1, 1);
    const auto choose = [this] {
        isChosen_ = isStale_ = true;
        rebuild();
    };
    connect(weight_, &QComboBox::currentIndexChanged, this, choose);
    connect(libraries_, &QCheckBox::toggled, this, choose);
}

void FlameView::setRange(Span range) {
    range_ = range;
    isStale_ = true;
    rebuild();
}

void FlameView::showEvent(QShowEvent* /*event*/) { rebuild(); }

void FlameView::rebuild() {
    if (!isVisible() || !std::exchange(isStale_, false)) {
        return;
    }
    const std::vector<Weight> weights = isChosen_ ? std::vector{static_cast<Weight>(weight_->currentIndex())}
                                                  : std::vector{Weight::Idle, Weight::Gpu, Weight::Cpu};
    job_.start(
        [document = document_, build = build_, range = range_, weights,
         withLibraries = libraries_->isChecked()] {
            const Scope scope = document->scopeOf(range);
            std::pair<Weight, FlameGraph> built;
            for (auto weight = weights.begin(); weight != weights.end() && built.second.boxes.empty();
                 ++weight) {
                built = {*weight, build(scope, *weight, withLibraries)};
            }
            return built;
        },
        [this](std::pair<Weight, FlameGraph> built) {
            const QSignalBlocker blocker(weight_);
            weight_->setCurrentIndex(static_cast<int>(built.first));
            canvas_->setGraph(std::move(built.second));
        },
        [this](const std::string& line) { canvas_->setGraph({.whyEmpty = line}); });
}

}  // namespace slicescope
