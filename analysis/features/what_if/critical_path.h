#pragma once

#include "analysis/features/what_if/outcome.h"

namespace slicescope::what_if {

enum class PathKind : std::uint8_t { Kernel, Copy, Host, Call, Rival };
inline constexpr std::size_t kPathKinds = 5;

/// What a host's time goes by.
enum class HostName : std::uint8_t { None, Range, Function };

/// A kernel, range, function or call, as far as its time counts as one.
struct Subject {
    PathKind kind = PathKind::Host;
    HostName by = HostName::None;
    /// As a change would name it, and not yet safe to print.
    std::string name;

    /// Short, and safe to print.
    std::string label() const;
    auto operator<=>(const Subject&) const = default;
};

/// One stretch of a critical path.
struct PathStep {
    Nanos start = 0;
    Nanos end = 0;
    /// An index into CriticalPath::subjects.
    std::uint32_t subject = 0;
};

/// The chain of work, waits and host time that decided when a loop's frames ended.
struct CriticalPath {
    std::vector<Subject> subjects;
    /// In order, with holes only where the recording was paused.
    std::vector<PathStep> steps;
};

/// Of a recorded schedule, takes the model's own times.
CriticalPath criticalPathOf(const Analysis& analysis, const Model& model, const Times& times,
                            const Schedule& schedule, ProcessId process, const Loop& loop);

/// For each kernel, copy, range and function: for how much longer each instance could have taken without
/// making any frame end later.
std::map<Subject, std::vector<Nanos>> slacksOf(const Analysis& analysis, const Model& model,
                                               ProcessId process, const Loop& loop);

/// What a subject adds to the critical paths of a process's samples.
struct PathTotal {
    Subject subject;
    Nanos time = 0;
    Span longest;
};

/// The greatest first.
std::vector<PathTotal> totalsOf(std::span<const CriticalPath> paths);

/// The name of the time for which a paced loop waits for its next tick.
inline constexpr std::string_view kClockName = "(waiting for its clock)";

}  // namespace slicescope::what_if

template <>
inline constexpr std::array slicescope::kNames<slicescope::what_if::PathKind>{"kernel", "copy", "host",
                                                                              "call", "rival"};
