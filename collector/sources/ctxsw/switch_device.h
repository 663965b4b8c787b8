#pragma once

#include <memory>
#include <string>
#include <vector>

#include "collector/base/open_file.h"
#include "collector/sources/ctxsw/switch_decoder.h"

namespace slicescope {

/// The start of the memory that the device shares. Its entries follow.
struct SwitchRingHeader {
    static constexpr std::uint32_t kMagic = 0x7000fade;

    std::uint32_t magic = 0;
    std::uint32_t version = 0;
    std::uint32_t entries = 0;
    std::uint32_t entryBytes = 0;
    std::uint32_t dropped = 0;
    std::uint32_t nextSequence = 0;
    std::uint32_t writeIndex = 0;
    std::uint32_t readIndex = 0;
};

/// nvgpu's `ctxsw` node, which has one reader at a time. Tracing ends when it is closed.
class SwitchDevice {
public:
    /// Null if the machine has none. Throws Error with the cause and the remedy if it cannot be used.
    static std::unique_ptr<SwitchDevice> open(const std::string& root);

    SwitchDevice(OpenFile node, OpenFile control);

    /// Has the driver flush what the hardware still holds. It wakes the GPU.
    void flush() const;
    /// Never waits. Throws Error if the ring is damaged or has overflowed.
    std::vector<SwitchEntry> take();
    /// It wakes the GPU. Throws Error if the driver refuses.
    ClockPair readClocks() const;

private:
    std::shared_ptr<SwitchRingHeader> map(std::size_t bytes) const;

    OpenFile node_;
    OpenFile control_;
    std::shared_ptr<SwitchRingHeader> ring_;
    std::uint32_t entries_ = 0;
};

}  // namespace slicescope
