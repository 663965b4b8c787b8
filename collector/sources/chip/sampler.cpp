#include "collector/sources/chip/sampler.h"

#include <condition_variable>
#include <mutex>
#include <utility>

#include "collector/base/blocked_signals.h"

namespace slicescope {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

/// A thread that is stuck in a driver for longer is left behind.
constexpr auto kStopTimeout = 2s;
/// A thrifty period is at least this many times the processor time of an instant.
constexpr int kPeriodPerCost = 125;

nanoseconds threadTime() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

std::vector<Sample> readAll(const std::vector<Gauge>& gauges,
                            const std::optional<std::set<std::string>>& gpus) {
    std::vector<Sample> samples;
    const Nanos instant = monotonicNow();
    for (CounterId index = 0; index < gauges.size(); ++index) {
        const Gauge& gauge = gauges[index];
        const bool isWanted = gauge.read && (gauge.gpuUuid.empty() || !gpus || gpus->contains(gauge.gpuUuid));
        if (const Reading value = isWanted ? gauge.read(instant) : std::nullopt) {
            samples.push_back({instant, *value, index});
        }
    }
    return samples;
}

}  // namespace

struct Sampler::Shared {
    std::mutex mutex;
    std::condition_variable changed;
    std::shared_ptr<const Instruments> instruments;
    std::vector<Sample> samples;
    std::optional<std::set<std::string>> gpus;
    bool mustStop = false;
    bool hasStopped = false;
};

Sampler::Sampler(std::function<Instruments()> find, SamplingPace pace) : shared_(std::make_shared<Shared>()) {
    // The thread, and any that NVML starts, must leave the signals to the recorder.
    const AllSignalsBlocked blocked;
    thread_ = std::thread([shared = shared_, find = std::move(find), pace] { run(*shared, find, pace); });
}

void Sampler::run(Shared& shared, const std::function<Instruments()>& find, SamplingPace pace) {
    const auto instruments = std::make_shared<const Instruments>(find());
    std::unique_lock lock(shared.mutex);
    shared.instruments = instruments;
    nanoseconds usualCost{};
    nanoseconds spent = threadTime();
    auto next = std::chrono::steady_clock::now();
    while (!shared.hasStopped) {
        const bool isLast = shared.changed.wait_until(lock, next, [&] { return shared.mustStop; });
        const auto gpus = shared.gpus;
        lock.unlock();
        const std::vector<Sample> samples = readAll(instruments->gauges, gpus);
        const nanoseconds before = std::exchange(spent, threadTime());
        usualCost += (spent - before - usualCost) / 8;
        next += pace.isThrifty ? std::max(pace.period, kPeriodPerCost * usualCost) : pace.period;
        next = std::max(next, std::chrono::steady_clock::now() + pace.period / 4);
        lock.lock();
        shared.samples.insert(shared.samples.end(), samples.begin(), samples.end());
        shared.hasStopped = isLast;
    }
    shared.changed.notify_all();
}

std::shared_ptr<const Instruments> Sampler::instruments() const {
    const std::lock_guard lock(shared_->mutex);
    return shared_->instruments;
}

std::vector<Sample> Sampler::take() {
    const std::lock_guard lock(shared_->mutex);
    return std::exchange(shared_->samples, {});
}

void Sampler::watchOnly(std::set<std::string> gpuUuids) {
    const std::lock_guard lock(shared_->mutex);
    shared_->gpus = std::move(gpuUuids);
}

void Sampler::askToStop() {
    const std::lock_guard lock(shared_->mutex);
    shared_->mustStop = true;
    shared_->changed.notify_all();
}

void Sampler::awaitStop() {
    if (!thread_.joinable()) {
        return;
    }
    askToStop();
    std::unique_lock lock(shared_->mutex);
    const bool hasStopped =
        shared_->changed.wait_for(lock, kStopTimeout, [&] { return shared_->hasStopped; });
    lock.unlock();
    if (hasStopped) {
        thread_.join();
    } else {
        thread_.detach();
    }
}

}  // namespace slicescope
