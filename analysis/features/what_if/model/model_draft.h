#pragma once

#include <span>

#include "analysis/features/what_if/model/model.h"

namespace slicescope::what_if {

/// Adds one program's tasks to a model, each with all the links to it.
///
/// Of a task's links, only the one that was met last shows its true delay. Any other is known only to be no
/// longer than the time that passed, and gets the delay that is usual for its kind.
class ModelDraft {
public:
    struct Need {
        TaskId from = 0;
        LinkNote note;
        bool isFromStart = false;
    };

    ModelDraft(Model& model, ProcessId process);

    /// The span of each need's note is filled in here. With `isExplained`, the task was late for a reason
    /// that play() works out, so that none of its needs shows its delay.
    TaskId add(Task task, Span recorded, WorkId work, std::span<const Need> needs, bool isExplained = false);
    /// The need that was met last; null if there is none.
    const Need* latestOf(std::span<const Need> needs) const;
    Nanos metAt(const Need& need) const;
    const Span& spanOf(TaskId task) const { return model_.recorded.spans[task]; }

    Model& model() { return model_; }
    Program& program() { return program_; }
    /// Settles the delays, and adds the program to the model.
    void finish();

private:
    Model& model_;
    Program program_;
    std::array<std::vector<Nanos>, kLinkKinds> seen_;
    std::vector<LinkId> unseen_;
};

/// Adds a process's threads and its work on each GPU. `users` are indices into Graph::users.
void addProgram(const Analysis& analysis, Model& model, ProcessId process,
                std::span<const std::uint32_t> users);

}  // namespace slicescope::what_if
