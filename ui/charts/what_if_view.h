#pragma once

#include <QWidget>

#include "analysis/features/what_if/prediction.h"
#include "ui/common/document.h"
#include "ui/common/latest_job.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QSlider;

namespace slicescope {

class ChangePicture;

/// The controls of a change, with its prediction and a picture of its frame.
class WhatIfView : public QWidget {
public:
    explicit WhatIfView(SharedDocument document);

    void setRange(Span range);
    /// Puts the slider to a kernel, range or function, once it is shown.
    void choose(ProcessId process, const what_if::Subject& subject);
    /// The same for a row of the critical path, if it is of such a thing.
    void chooseRow(const Table& path, const Row& row);
    bool busy() const { return listing_.running() || predicting_.running(); }

protected:
    void showEvent(QShowEvent* event) override;

private:
    /// A kernel, range or function that the slider can scale.
    struct Choice {
        ProcessId process = 0;
        what_if::Subject subject;
        std::string title;
    };

    static std::vector<Choice> choicesIn(const Scope& scope);
    /// Only once it can be seen.
    void listChoices();
    void chooseWanted();
    what_if::Change change() const;
    void predict();

    SharedDocument document_;
    /// It keeps the models of its range from one prediction to the next.
    std::shared_ptr<const Scope> scope_;
    std::vector<Choice> choices_;
    std::optional<Choice> wanted_;
    bool isStale_ = false;
    QComboBox* subject_;
    QSlider* percent_;
    QLabel* factor_;
    QCheckBox* graph_;
    QCheckBox* pin_;
    QCheckBox* alone_;
    QLabel* answer_;
    ChangePicture* picture_;
    LatestJob listing_;
    LatestJob predicting_;
};

}  // namespace slicescope
