#pragma once

#include "analysis/features/host/time_splitter.h"
#include "analysis/features/slow_frames/frame_account.h"

namespace slicescope {

/// Books the times in which a frame waited for one of its process's threads.
class HostAccountant {
public:
    HostAccountant(const Analysis& analysis, ProcessId process, Span frame, FrameAccount& account);

    /// Takes a thread of kNone where the trace has no calls, and the stack of the call that ended the wait.
    void add(Span wait, ThreadId thread, StackId nextCall);
    void finish();

private:
    void addCall(Span part, const Call& call);
    void addOutside(Span part, ThreadId thread, StackId nextCall);
    std::string rangeAround(Span part, ThreadId thread) const;
    std::string rivalIn(const host::Split& split, ThreadState wait) const;
    void book(const host::Split& split, bool isInCall);

    const Analysis& analysis_;
    const Trace& trace_;
    const ProcessId process_;
    const Span frame_;
    FrameAccount& account_;
    const std::vector<host::ThreadHistory>& histories_;
    std::map<ThreadId, std::vector<Call>> calls_;
    /// By the first id of each function's name.
    std::map<FunctionId, Nanos> inCalls_;
    host::TimeSplitter outside_{histories_};
    /// For the parts of calls in which the thread had no core.
    host::TimeSplitter preempted_{histories_};
};

}  // namespace slicescope
