#include "collector/agent/gpu_timer.h"

#include <fcntl.h>

#include <algorithm>

#include "collector/agent/resource_manager.h"

namespace slicescope::agent {
namespace {

namespace rm = resource_manager;

constexpr std::uint32_t kMaxDevices = 32;
/// A client chooses its own handles.
constexpr std::uint32_t kFirstHandle = 0x1000;

template <class Request>
bool submit(const OpenFile& node, Request& request) {
    return ioctl(node.get(), rm::kIoctl<Request>, &request) == 0 && request.status == 0;
}

}  // namespace

template <class Parameters>
bool GpuTimer::allocate(std::uint32_t parent, std::uint32_t object, Parameters parameters) const {
    rm::Allocation request{client_, parent, object, Parameters::kClass, &parameters, sizeof parameters};
    return submit(node_, request);
}

template <class Parameters>
std::optional<Parameters> GpuTimer::ask() const {
    Parameters parameters;
    rm::Control request{client_, subdevice_, Parameters::kCommand, 0, &parameters, sizeof parameters};
    return submit(node_, request) ? std::optional(parameters) : std::nullopt;
}

std::optional<GpuTimer> GpuTimer::open(const wire::Uuid& uuid) {
    GpuTimer timer;
    timer.node_ = OpenFile(::open(rm::kControlNode, O_RDWR | O_CLOEXEC));
    rm::Allocation client{.objectClass = rm::kClientClass};
    if (!timer.node_ || !submit(timer.node_, client)) {
        return std::nullopt;
    }
    timer.client_ = client.object;
    for (std::uint32_t instance = 0; instance < kMaxDevices; ++instance) {
        const std::uint32_t device = kFirstHandle + 2 * instance;
        timer.subdevice_ = device + 1;
        if (!timer.allocate(timer.client_, device, rm::Device{instance}) ||
            !timer.allocate(device, timer.subdevice_, rm::Subdevice{})) {
            continue;
        }
        const std::optional<rm::GetUuid> identity = timer.ask<rm::GetUuid>();
        if (identity && std::equal(uuid.begin(), uuid.end(), identity->bytes.begin())) {
            return timer;
        }
    }
    return std::nullopt;
}

std::optional<ClockSample> GpuTimer::sample() const {
    // The tightest of a few: a request that is held up would shift all switches until the next flush.
    constexpr int kAttempts = 3;
    std::optional<rm::GetTimes> quickest;
    Nanos before = 0;
    Nanos after = 0;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
        const Nanos asked = readClock(CLOCK_MONOTONIC);
        const std::optional<rm::GetTimes> times = ask<rm::GetTimes>();
        const Nanos returned = readClock(CLOCK_MONOTONIC);
        if (times && (!quickest || returned - asked < after - before)) {
            quickest = times;
            before = asked;
            after = returned;
        }
    }
    if (!quickest) {
        return std::nullopt;
    }
    // The driver's own reading of the CPU's clock leaves out the wait for its lock. In a sandbox, it
    // may be of a clock that we do not share.
    const rm::GetTimes::Pair& pair = quickest->pairs[0];
    const Nanos exact = pair.cpu - ClockSample::take(CLOCK_MONOTONIC_RAW).offset();
    return exact >= before && exact <= after ? ClockSample{exact, pair.gpu, exact}
                                             : ClockSample{before, pair.gpu, after};
}

}  // namespace slicescope::agent
