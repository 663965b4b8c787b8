#include "ui/charts/what_if_view.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QScrollArea>
#include <QSlider>

#include "analysis/features/registry.h"
#include "analysis/features/what_if/frame_picture.h"
#include "analysis/features/what_if/what_if_report.h"
#include "analysis/model/parallel.h"
#include "analysis/table/format.h"
#include "ui/charts/change_picture.h"
#include "ui/common/colours.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"

namespace slicescope {
namespace {

/// Of a row of the critical path; empty if no change can name it.
std::optional<what_if::Subject> scalableSubjectOf(const Table& path, const Row& row) {
    using namespace what_if;
    const Cell& by = path.cell(row, "named_by");
    const auto& name = std::get<std::string>(path.cell(row, "full_name"));
    if (path.cell(row, "kind") == Cell("kernel")) {
        return Subject{PathKind::Kernel, HostName::None, name};
    }
    return by == Cell()
               ? std::nullopt
               : std::optional(Subject{PathKind::Host,
                                       by == Cell("range") ? HostName::Range : HostName::Function, name});
}

std::string titleOf(const what_if::Subject& subject, const std::string& name) {
    const char* const kind = subject.kind == what_if::PathKind::Kernel ? "kernel "
                             : subject.by == what_if::HostName::Range  ? "range "
                                                                       : "function ";
    return kind + elided(name, 80);
}

}  // namespace

WhatIfView::WhatIfView(SharedDocument document)
    : document_(std::move(document)),
      subject_(new QComboBox),
      percent_(new QSlider(Qt::Horizontal)),
      factor_(new QLabel),
      graph_(tickBox("Graph")),
      pin_(tickBox("Pinned")),
      alone_(tickBox("Alone")),
      answer_(plainLabel()),
      picture_(new ChangePicture) {
    subject_->setObjectName("change_subject");
    subject_->setAccessibleName("The kernel, range or function to change");
    subject_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    subject_->setMinimumContentsLength(14);
    percent_->setObjectName("change_percent");
    percent_->setAccessibleName("Its time, as a percentage of what it is");
    percent_->setRange(0, 200);
    percent_->setSingleStep(5);
    percent_->setPageStep(25);
    percent_->setValue(50);
    factor_->setMinimumWidth(fontMetrics().horizontalAdvance("removed "));
    answer_->setObjectName("change_answer");
    graph_->setToolTip("Launch as a CUDA graph");
    pin_->setToolTip("Copy from pinned memory");
    alone_->setToolTip("With no other process on the GPU");

    auto* const controls = new QHBoxLayout;
    controls->addWidget(subject_, 3);
    controls->addWidget(percent_, 2);
    controls->addWidget(factor_);
    for (QCheckBox* const box : {graph_, pin_, alone_}) {
        box->setObjectName("change_" + box->text().toLower());
        controls->addWidget(box);
        connect(box, &QCheckBox::toggled, this, &WhatIfView::predict);
    }
    auto* const page = new QVBoxLayout(new QWidget);
    page->setContentsMargins(4, 2, 4, 2);
    page->setSpacing(2);
    page->addWidget(answer_);
    page->addWidget(picture_);
    page->addStretch();
    auto* const area = new QScrollArea;
    styleAsPage(*area);
    area->setWidget(page->parentWidget());
    auto* const column = new QVBoxLayout(this);
    column->setContentsMargins(4, 2, 4, 0);
    column->setSpacing(2);
    column->addLayout(controls);
    column->addWidget(area, 1);
    connect(subject_, &QComboBox::currentIndexChanged, this, &WhatIfView::predict);
    connect(percent_, &QSlider::valueChanged, this, &WhatIfView::predict);
}

void WhatIfView::setRange(Span range) {
    scope_ = std::make_shared<const Scope>(document_->scopeOf(range));
    isStale_ = true;
    listChoices();
}

void WhatIfView::showEvent(QShowEvent* /*event*/) { listChoices(); }

std::vector<WhatIfView::Choice> WhatIfView::choicesIn(const Scope& scope) {
    using namespace what_if;
    constexpr std::size_t kMostChoices = 200;
    const Table path = buildTable(scope, kCriticalPathTable);
    const bool hasSeveral = std::ranges::any_of(
        path.rows, [&](const Row& row) { return row.process != path.rows.front().process; });
    std::vector<Choice> choices;
    for (const Row& row : path.rows) {
        if (const auto subject = scalableSubjectOf(path, row); subject && choices.size() < kMostChoices) {
            choices.push_back({row.process, *subject,
                               (hasSeveral ? scope.trace.processLabel(row.process) + ": " : "") +
                                   titleOf(*subject, std::get<std::string>(path.cell(row, "name")))});
        }
    }
    return choices;
}

void WhatIfView::listChoices() {
    if (!isVisible() || !std::exchange(isStale_, false)) {
        return;
    }
    answer_->setText("Working…");
    predicting_.discard();
    listing_.start([document = document_, scope = scope_] { return choicesIn(*scope); },
                   [this](std::vector<Choice> choices) {
                       const QSignalBlocker blocker(subject_);
                       const QString chosen = subject_->currentText();
                       choices_ = std::move(choices);
                       subject_->clear();
                       for (const Choice& choice : choices_) {
                           subject_->addItem(qt(choice.title));
                       }
                       subject_->setCurrentIndex(std::max(0, subject_->findText(chosen)));
                       chooseWanted();
                       predict();
                   },
                   [this](const std::string& line) { answer_->setText(qt(line)); });
}

void WhatIfView::choose(ProcessId process, const what_if::Subject& subject) {
    wanted_ = {process, subject, titleOf(subject, subject.label())};
    if (!isStale_ && !listing_.running()) {
        const QSignalBlocker blocker(subject_);
        chooseWanted();
        predict();
    }
}

void WhatIfView::chooseRow(const Table& path, const Row& row) {
    if (const auto subject = scalableSubjectOf(path, row)) {
        choose(row.process, *subject);
    }
}

void WhatIfView::chooseWanted() {
    const std::optional<Choice> wanted = std::exchange(wanted_, std::nullopt);
    if (!wanted) {
        return;
    }
    const auto index =
        std::ranges::find_if(choices_,
                             [&](const Choice& one) {
                                 return one.process == wanted->process && one.subject == wanted->subject;
                             }) -
        choices_.begin();
    // The list has only what is on or near the critical path.
    if (index == std::ssize(choices_)) {
        subject_->addItem(qt(choices_.emplace_back(*wanted).title));
    }
    subject_->setCurrentIndex(static_cast<int>(index));
}

what_if::Change WhatIfView::change() const {
    what_if::Change made{
        .graph = graph_->isChecked(), .pin = pin_->isChecked(), .alone = alone_->isChecked()};
    if (const what_if::Subject& subject = choices_[subject_->currentIndex()].subject;
        percent_->value() != 100) {
        (subject.kind == what_if::PathKind::Kernel ? made.kernels
         : subject.by == what_if::HostName::Range  ? made.ranges
                                                   : made.functions)
            .push_back({subject.name, percent_->value() / 100.0});
    }
    return made;
}

void WhatIfView::predict() {
    factor_->setText(percent_->value() == 0 ? "removed" : QString("%1%").arg(percent_->value()));
    const auto show = [this](const std::string& text, std::optional<FramePictures> pictures,
                             const QColor& colour) {
        answer_->setText(qt(text));
        picture_->setPictures(std::move(pictures), colour);
    };
    if (choices_.empty()) {
        return show("A prediction needs GPU work, and the calls of CUDA that issued it.", {}, {});
    }
    using Answer = std::pair<std::string, std::optional<FramePictures>>;
    const ProcessId process = choices_[subject_->currentIndex()].process;
    predicting_.start(
        [document = document_, scope = scope_, process, change = change()] {
            const what_if::Plan plan = what_if::planOf(*scope, change, process);
            Answer answer;
            bool isGiven = false;
            runInParallel(
                [&] {
                    const auto prediction = what_if::predictFor(*scope, process, plan);
                    isGiven = prediction && prediction->whyNot.empty();
                    answer.first = prediction ? describePrediction(*scope, *prediction, change.empty())
                                              : "It has no GPU work in this range.";
                },
                [&] { answer.second = what_if::pictureChange(*scope, process, plan); });
            return isGiven ? answer : Answer(answer.first, std::nullopt);
        },
        [this, show, process](Answer answer) {
            show(answer.first, std::move(answer.second),
                 processColour(document_->timeline.colourOf(process)));
        },
        [show](const std::string& line) { show(line, {}, {}); });
}

}  // namespace slicescope
