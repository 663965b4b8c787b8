#pragma once

#include <QHBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>
#include <QTimer>

#include "ui/common/latest_job.h"
#include "ui/common/widgets.h"

namespace slicescope {

/// A strip that shows how far a job is, with a button to cancel it. It hides when the job is over.
class LoadStatus : public QWidget {
public:
    explicit LoadStatus(LatestJob& job) : job_(job), label_(plainLabel()), bar_(new QProgressBar) {
        setObjectName("loading");
        label_->setWordWrap(false);
        bar_->setTextVisible(false);
        bar_->setMaximumHeight(fontMetrics().height() / 2 + 2);
        auto* cancel = new QPushButton("Ca&ncel");
        auto* layout = new QHBoxLayout(this);
        layout->setContentsMargins(8, 3, 8, 3);
        layout->addWidget(label_, 2);
        layout->addWidget(bar_, 1);
        layout->addWidget(cancel);
        connect(cancel, &QPushButton::clicked, this, [this] {
            job_.discard();
            refresh();
        });
        connect(&timer_, &QTimer::timeout, this, [this] { refresh(); });
        hide();
    }

    /// For the job that has just been started.
    void follow(const QString& subject) {
        constexpr int kPeriodMs = 100;
        subject_ = subject;
        timer_.start(kPeriodMs);
        refresh();
    }

    void refresh() {
        constexpr int kSteps = 1000;
        setVisible(job_.running());
        if (!job_.running()) {
            timer_.stop();
            return;
        }
        const double fraction = job_.progress().fraction;
        label_->setText(subject_ + ": " + QString(job_.progress().stage.load()).toLower() + "…");
        bar_->setMaximum(fraction < 0 ? 0 : kSteps);
        bar_->setValue(qRound(fraction * kSteps));
    }

private:
    LatestJob& job_;
    QLabel* label_;
    QProgressBar* bar_;
    QString subject_;
    QTimer timer_;
};

}  // namespace slicescope
