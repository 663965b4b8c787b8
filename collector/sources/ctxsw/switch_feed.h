#pragma once

#include "collector/sources/ctxsw/switch_device.h"
#include "collector/sources/feed.h"
#include "collector/sources/process_registry.h"

namespace slicescope {

/// The switches of every process, until the first doubt. From then on the trace says not to use any.
class SwitchFeed final : public Feed {
public:
    /// If `isLive`, a long stay is delivered in pieces as it goes on. Throws Error if the device fails.
    SwitchFeed(std::unique_ptr<SwitchDevice> device, bool isLive, ProcessRegistry& registry, EventSink& sink,
               std::function<void(const std::string&)> warn);

    bool isTrusted() const { return device_ != nullptr; }

    void gather(bool isLast) override;
    void deliver(Nanos since) override;
    void stop() override { stoppedAt_ = monotonicNow(); }

private:
    void append(ProcessSwitch next);
    void renewStay();
    ContextId contextOf(ProcessId process);

    std::unique_ptr<SwitchDevice> device_;
    bool isLive_;
    ProcessRegistry& registry_;
    EventSink& sink_;
    std::function<void(const std::string&)> warn_;
    SwitchDecoder decoder_;
    std::deque<ProcessSwitch> backlog_;
    ProcessSwitch last_;
    Nanos stoppedAt_ = std::numeric_limits<Nanos>::max();
};

}  // namespace slicescope
