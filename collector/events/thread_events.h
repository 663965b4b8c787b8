#pragma once

#include "collector/events/descriptor.h"
#include "collector/events/enum_names.h"
#include "collector/events/ids.h"
#include "collector/events/nanos.h"

// What threads did on the CPU. None of it bounds a trace, since it goes on before and after the use of CUDA.
namespace slicescope {

enum class ThreadState : std::uint8_t {
    Unknown = 0,
    Running = 1,
    /// It was waiting for a core.
    Runnable = 2,
    Asleep = 3,
    /// Asleep until it gets Python's global interpreter lock.
    Gil = 4,
    /// Runnable or asleep: the source does not tell which.
    OffCpu = 5,
};

template <>
inline constexpr std::array kNames<ThreadState>{"unknown", "running", "runnable", "asleep", "gil", "off_cpu"};

/// A stretch in which a thread kept one state. Those of one thread do not overlap.
struct ThreadSpan {
    Nanos start = 0;
    Nanos end = 0;
    ThreadId thread = 0;
    /// The core that it ran on, or was waiting for.
    std::uint32_t cpu = kNone;
    /// The thread that had that core, or the GIL. It may be of a process that is not in the trace. 0 if
    /// unknown.
    std::uint32_t rivalPid = 0;
    std::uint32_t rivalTid = 0;
    /// The name of the rival's program, if that is another.
    StringId rivalName = 0;
    ThreadState state = ThreadState::Unknown;
};

template <>
struct Descriptor<ThreadSpan> {
    static constexpr EventTraits traits{"thread_events",  "Reading threads",    3, Home::Host,
                                        /*isWork=*/false, /*boundsTrace=*/false};
    static constexpr auto owner = &ThreadSpan::thread;
    static constexpr std::tuple fields{EventField{"start", &ThreadSpan::start, Role::Start},
                                       EventField{"duration", &ThreadSpan::end, Role::End},
                                       EventField{"thread", &ThreadSpan::thread},
                                       EventField{"state", &ThreadSpan::state},
                                       EventField{"cpu", &ThreadSpan::cpu, Role::Optional},
                                       EventField{"rival_pid", &ThreadSpan::rivalPid},
                                       EventField{"rival_tid", &ThreadSpan::rivalTid},
                                       EventField{"rival_name", &ThreadSpan::rivalName}};
};

/// Where a thread was at one instant, running or not.
struct StackSample {
    Nanos time = 0;
    ThreadId thread = 0;
    StackId stack = 0;
    ThreadState state = ThreadState::Unknown;
};

template <>
struct Descriptor<StackSample> {
    static constexpr EventTraits traits{"stack_events",   "Reading stacks",     3, Home::Host,
                                        /*isWork=*/false, /*boundsTrace=*/false};
    static constexpr auto owner = &StackSample::thread;
    static constexpr std::tuple fields{
        EventField{"time", &StackSample::time, Role::Start}, EventField{"thread", &StackSample::thread},
        EventField{"stack", &StackSample::stack}, EventField{"state", &StackSample::state}};
};

/// A call of the C library that may block, as Nsight Systems times them.
struct OsCall {
    Nanos start = 0;
    Nanos end = 0;
    ThreadId thread = 0;
    StringId name = 0;
    StackId stack = 0;
};

template <>
struct Descriptor<OsCall> {
    static constexpr EventTraits traits{"os_call_events", "Reading OS calls",   3, Home::Host,
                                        /*isWork=*/false, /*boundsTrace=*/false};
    static constexpr auto owner = &OsCall::thread;
    static constexpr std::tuple fields{
        EventField{"start", &OsCall::start, Role::Start}, EventField{"duration", &OsCall::end, Role::End},
        EventField{"thread", &OsCall::thread}, EventField{"name", &OsCall::name},
        EventField{"stack", &OsCall::stack}};
};

}  // namespace slicescope
