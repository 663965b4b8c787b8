#pragma once

#include "collector/sources/threads/observations.h"
#include "collector/sources/threads/system_call.h"

namespace slicescope {

/// The Python interpreter of another process, if it has one.
class PythonWatch {
public:
    using Positions = std::optional<std::vector<python::Position>>;

    explicit PythonWatch(pid_t pid) : pid_(pid) {}

    /// After the process's code has changed. Notes in the view what it finds.
    void lookFor(ProcessView& view);

    /// Marks the list of its threads as old.
    void beginRound() { hasListed_ = false; }
    /// Takes the id that the process itself has for the thread. Empty for one that runs no Python, and
    /// nothing if the stack is torn.
    Positions positionsOf(pid_t thread);
    /// Takes two readings, between which the native stack was taken. Returns false if they cannot be trusted.
    bool fill(RawStack& stack, const Positions& before, const Positions& after);

    bool awaitsGil(const BlockedCall& call) const;
    /// For a call that does. 0 if it cannot be told.
    pid_t gilHolder(const BlockedCall& call);

private:
    void list();
    python::Address stateOf(pid_t thread);

    pid_t pid_;
    std::vector<Mapping> candidates_;
    std::optional<python::StackReader> reader_;
    /// Where the GIL may be.
    python::Symbol statics_;
    std::map<pid_t, python::ThreadEntry> threads_;
    bool hasListed_ = false;
    /// Most native threads never get a state, so they are not looked for at each round.
    Nanos nextSearch_ = 0;
};

}  // namespace slicescope
