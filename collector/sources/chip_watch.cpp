#include "collector/sources/chip_watch.h"

#include <utility>

#include "collector/events/facts.h"
#include "collector/sources/chip/jetson_gauges.h"
#include "collector/sources/chip/sample_feed.h"
#include "collector/sources/ctxsw/configured_slices.h"
#include "collector/sources/ctxsw/switch_feed.h"
#include "collector/sources/dla/dla_feed.h"

namespace slicescope {
namespace {

using namespace std::chrono_literals;

constexpr auto kUsualPeriod = 100ms;
/// Configured slices seldom change.
constexpr int kRoundsPerSchedulerTable = 5;

}  // namespace

ChipWatch::ChipWatch(const ChipOptions& options, EventSink& sink,
                     const std::function<void(const Problem&)>& onLoss,
                     const std::function<void(const std::string&)>& warn)
    : sink_(sink), registry_(options.root, sink.catalog()) {
    openSwitches(options, warn);
    if (!options.isLive) {
        addBoardFacts(options.root, sink_.catalog());
        openDla(options.root, onLoss);
        schedulerTable_ = registry_.sharesKernelsPids() ? findSchedulerTable(options.root) : "";
    }
    const SamplingPace pace{options.samplePeriod.value_or(kUsualPeriod), !options.samplePeriod};
    if (pace.period > 0s && (!options.isLive || readsSwitches())) {
        const auto find = [root = options.root, isLive = options.isLive] {
            return isLive ? Instruments{{jetsonGpuLoad(root)}} : findInstruments(root);
        };
        feeds_.push_back(std::make_unique<SampleFeed>(find, pace, sink_));
        noteUnknownDlaLoads(options.root);
    }
    // Each reading of the GPU's load counts as a use of it, and so does the driver's polling for switches.
    if (const auto delay = gpuSleepDelay(options.root); delay && (pace.period > 0s || readsSwitches())) {
        sink_.catalog().setFact(facts::kGpuSleepDelay, *delay);
    }
}

ChipWatch::~ChipWatch() = default;

void ChipWatch::openSwitches(const ChipOptions& options,
                             const std::function<void(const std::string&)>& warn) {
    try {
        std::unique_ptr<SwitchDevice> device = options.usesCtxsw ? SwitchDevice::open(options.root) : nullptr;
        if (device && !registry_.sharesKernelsPids()) {
            throw Error("It gives the host's pids. Start the container with `--pid host`.");
        }
        if (device) {
            auto feed =
                std::make_unique<SwitchFeed>(std::move(device), options.isLive, registry_, sink_, warn);
            switches_ = feed.get();
            feeds_.push_back(std::move(feed));
        }
    } catch (const Error& error) {
        sink_.catalog().setFact(facts::kCtxsw, {error.what()});
    }
}

void ChipWatch::openDla(const std::string& root, const std::function<void(const Problem&)>& onLoss) {
    Availability state{"This machine has no DLA."};
    try {
        if (!dlaFolders(root).empty()) {
            // Said first, so that nobody is sent to become root for nothing.
            if (const std::string release = l4tRelease(root);
                release.ends_with("(JetPack 4)") || release.ends_with("(JetPack 5)")) {
                throw Error("The driver reports DLA jobs only from JetPack 6 on.");
            }
            feeds_.push_back(std::make_unique<DlaFeed>(root, registry_, sink_, onLoss));
            state = {};
        }
    } catch (const Error& error) {
        state = {error.what()};
    }
    sink_.catalog().setFact(facts::kDlaJobs, state);
}

void ChipWatch::noteUnknownDlaLoads(const std::string& root) {
    Catalog& catalog = sink_.catalog();
    if (const auto jobs = catalog.fact(facts::kDlaJobs); jobs && !jobs->whyNot.empty()) {
        for (const std::string& folder : dlaFolders(root)) {
            catalog.addCounter({Quantity::DlaLoad, dlaName(folder), "tracefs",
                                "Only a DLA's jobs give its load. " + jobs->whyNot});
        }
    }
}

bool ChipWatch::readsSwitches() const { return switches_ != nullptr && switches_->isTrusted(); }

void ChipWatch::collect(std::optional<Nanos> since) { pump(since, false); }

void ChipWatch::stop() {
    if (!std::exchange(isStopped_, true)) {
        for (const std::unique_ptr<Feed>& feed : feeds_) {
            feed->stop();
        }
    }
}

void ChipWatch::finish(std::optional<Nanos> since) {
    stop();
    if (since) {
        pump(since, true);
    }
    switches_ = nullptr;
    feeds_.clear();
}

void ChipWatch::pump(std::optional<Nanos> since, bool isLast) {
    for (const std::unique_ptr<Feed>& feed : feeds_) {
        feed->gather(isLast);
        if (since) {
            feed->deliver(*since);
        }
    }
    if (!schedulerTable_.empty() && (rounds_++ % kRoundsPerSchedulerTable == 0 || isLast)) {
        noteConfiguredSlices();
    }
}

void ChipWatch::noteConfiguredSlices() {
    // Kept, because a process may join the catalog after it has left the table.
    for (const auto& [pid, slice] : readConfiguredSlices(schedulerTable_)) {
        slices_[pid] = slice;
    }
    for (const auto& [pid, slice] : slices_) {
        if (const ProcessId process = registry_.find(pid); process != kNone) {
            sink_.catalog().setFact(process, facts::kConfiguredSlice, slice);
        }
    }
    if (constexpr std::size_t kMostKept = 1024; slices_.size() > kMostKept) {
        slices_.clear();
    }
}

}  // namespace slicescope
