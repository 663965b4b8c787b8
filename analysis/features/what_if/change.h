#pragma once

#include "analysis/features/host/stack_index.h"
#include "analysis/features/what_if/edits/edit.h"

namespace slicescope::what_if {

/// What a user asks about. All its parts hold together.
struct Change {
    /// Each name is a part of a kernel's, the whole of a range's, or a function's.
    std::vector<NamedFactor> kernels;
    std::vector<NamedFactor> ranges;
    std::vector<NamedFactor> functions;
    /// Each names a call that waits, or the range, function or `file:line` from which it is made.
    std::vector<std::string> syncs;
    bool graph = false;
    bool pin = false;
    bool alone = false;
    /// Each is a pid or a name, or `untraced`.
    std::vector<std::string> without;
    std::optional<Nanos> slice;

    bool empty() const { return flags().empty(); }
    /// As the command line has it, and safe to print.
    std::string flags() const;
};

/// Reads `NAME=FACTOR`. Nothing unless the factor is a number from 0 to 1000.
std::optional<NamedFactor> parseNamedFactor(std::string_view text);

/// What `without` calls the processes that are not in the trace.
inline constexpr std::string_view kUntracedName = "untraced";

/// Such as `train.py:41`, or empty.
std::string placeOf(const host::Site& site);

/// Visits each call of the process that waits on purpose for work of the samples, once or more.
template <class Visit>
void forEachWaitIn(const Samples& samples, ProcessId process, Visit visit) {
    for (const Model& model : samples.models) {
        const Program* const program = model.programOf(process);
        for (LinkId link = program != nullptr ? program->firstLink : 0;
             program != nullptr && link < program->endOfLinks; ++link) {
            if (const LinkNote& note = model.notes[link]; note.kind == LinkKind::Wait && note.isOnPurpose) {
                visit(*note.call);
            }
        }
    }
}

/// A change, with its names found in a trace.
struct Plan {
    std::vector<Edit> edits;
    /// The processes that it takes away.
    std::vector<ProcessId> absent;
    /// What it matched, and what it assumes.
    std::vector<std::string> notes;
};

/// Throws Error for a name that matches nothing, and lists the nearest. It changes the code of that process,
/// or with kNone, of all that are shown.
Plan planOf(const Scope& scope, const Change& change, ProcessId only = kNone);

}  // namespace slicescope::what_if
