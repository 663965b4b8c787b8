#include "analysis/io/import/kineto/kineto_identities.h"

#include <algorithm>

#include "analysis/io/import/tegra_gpus.h"
#include "analysis/io/import/text_lines.h"
#include "collector/events/limits.h"

namespace slicescope::kineto {
namespace {

/// Kineto omits this limit, which follows from the compute capability. 0 if unknown.
int blocksPerSm(int major, int minor) {
    if (major == 3 || (major == 7 && minor == 5) || (major == 8 && (minor == 6 || minor == 7))) {
        return 16;
    }
    if (major == 8 && minor == 9) {
        return 24;
    }
    return major >= 5 && major <= 10 ? 32 : 0;
}

/// `thread 12 (python)` is `python`.
std::string_view threadNameIn(std::string_view label) {
    const std::size_t open = label.find('(');
    return label.starts_with("thread ") && open != std::string_view::npos && label.ends_with(')')
               ? label.substr(open + 1, label.size() - open - 2)
               : label;
}

/// Empty unless it is one, since any other text would pass for proof that two files share a GPU.
std::string uuidIn(std::string_view text) {
    constexpr std::size_t kLength = 36;
    text.remove_prefix(text.starts_with("GPU-") ? 4 : 0);
    const bool valid = text.size() == kLength && text.find_first_not_of("0-") != std::string_view::npos &&
                       text.find_first_not_of("0123456789abcdef-") == std::string_view::npos;
    return std::string(valid ? text : "");
}

}  // namespace

std::string_view takeRankLabel(Record& event) {
    std::string_view& pid = event.fields[static_cast<std::size_t>(Field::Pid)];
    const std::size_t end = (pid.starts_with('[') ? pid.find(']') : pid.find_last_of(" _")) + 1;
    const std::string_view label = pid.substr(0, end);
    // Without brackets a label needs the rank's number, or `GPU 0` would pass for a process.
    if (!label.starts_with('[') && label.find_first_of("0123456789") == std::string_view::npos) {
        return {};
    }
    pid = trimmed(pid.substr(end));
    return trimmed(label.substr(0, limits::kLongestLabel), " _:");
}

void Devices::describe(const Record& device) {
    constexpr int kWarp = 32;
    Gpu gpu{.uuid = uuidIn(device[Field::Uuid]),
            .name = std::string(device[Field::Name]),
            .smCount = device.count(Field::Sms),
            .memoryBytes = std::max<std::int64_t>(0, device.integer(Field::Memory).value_or(0))};
    // NVIDIA's rules of occupancy do not hold for AMD's GPUs.
    if (device.count(Field::WarpSize) == kWarp && gpu.name.find("AMD") == std::string::npos) {
        gpu.computeMajor = device.count(Field::Major);
        gpu.computeMinor = device.count(Field::Minor);
        gpu.maxWarpsPerSm = device.count(Field::ThreadsPerSm) / kWarp;
        gpu.maxBlocksPerSm = blocksPerSm(gpu.computeMajor, gpu.computeMinor);
        gpu.registersPerSm = device.count(Field::RegistersPerSm);
        gpu.sharedBytesPerSm = device.count(Field::SharedPerSm);
        if (isTegraGpu(gpu)) {
            gpu.integrated = true;
        }
    }
    devices_[device.integer(Field::Id).value_or(described_)] = std::move(gpu);
    ++described_;
}

Gpu Devices::numbered(std::int64_t number) const {
    const auto found = devices_.find(number);
    return found == devices_.end() ? Gpu{} : found->second;
}

ThreadId Identities::threadOf(const Record& event) {
    return *threads_.insert(catalog_.threadOf(process_, tidOf(event))).first;
}

std::int64_t Identities::tidOf(const Record& event) {
    const auto tid = event.integer(Field::Tid);
    return tid ? *tid : -std::int64_t{catalog_.intern(event[Field::Tid])};
}

ThreadId Identities::threadOfCall(const Record& event) {
    const auto pid = event.integer(Field::Pid);
    callerPid_ = callerPid_ ? callerPid_ : pid;
    hasSeveralCallers_ = hasSeveralCallers_ || (pid && pid != callerPid_);
    return threadOf(event);
}

ThreadId Identities::threadOfRange(const Record& event) {
    annotatorPid_ = annotatorPid_ ? annotatorPid_ : event.integer(Field::Pid);
    return threadOf(event);
}

ContextId Identities::context(const Record& event) {
    // A copy between peers names the device that carried it differently.
    const bool isPeers = !event[Field::InDevice].empty();
    const auto device = event.integer(isPeers ? Field::InDevice : Field::Device);
    const std::int64_t number = event.count(isPeers ? Field::InContext : Field::Context);
    const auto [entry, isNew] =
        contexts_.try_emplace({device ? *device : event.integer(Field::Pid).value_or(0), number});
    if (isNew) {
        devices_.insert(entry->first.first);
        const std::size_t known = catalog_.contexts().size();
        const std::int64_t madeUp = -std::ssize(contexts_);
        entry->second = catalog_.contextOf(process_, number > 0 ? number : madeUp);
        if (catalog_.contexts().size() == known) {
            // Another device has a context of that number.
            entry->second = catalog_.contextOf(process_, madeUp);
        }
    }
    return entry->second;
}

StreamId Identities::stream(ContextId context, std::optional<std::int64_t> number) {
    return number && *number >= 0 && *number != kNone ? catalog_.streamOf(context, *number) : kNone;
}

StreamId Identities::stream(const Record& event) {
    std::string_view text = event[Field::Stream].empty() ? event[Field::Tid] : event[Field::Stream];
    constexpr std::string_view kPrefix = "stream ";
    text.remove_prefix(text.starts_with(kPrefix) ? kPrefix.size() : 0);
    const auto number = parseInteger(text);
    return stream(context(event), number ? number : event.integer(Field::Tid));
}

void Identities::takeMetadata(const Record& event) {
    const auto pid = event.integer(Field::Pid);
    if (pid && event[Field::Name] == "process_name") {
        // Devices are labelled with their process's name too, so a pid that equals a device's does no harm.
        processNames_.try_emplace(*pid, event[Field::Label].substr(0, limits::kLongestLabel));
    } else if (pid && event[Field::Name] == "thread_name" && !event[Field::Label].starts_with("stream ")) {
        threadNames_[{*pid, tidOf(event)}] =
            threadNameIn(event[Field::Label]).substr(0, limits::kLongestLabel);
    }
}

void Identities::checkLimits(const std::filesystem::path& file) const {
    limits::kGpus.check(devices_.size(), file);
    limits::kContexts.check(contexts_.size(), file);
    limits::kStreams.check(catalog_.streams().size(), file);
    limits::kThreads.check(std::max(catalog_.threads().size(), threadNames_.size()), file);
    limits::kProcesses.check(std::max(catalog_.processes().size(), processNames_.size()), file);
}

void Identities::finish(const Devices& devices) {
    const std::int64_t pid = callerPid_.value_or(annotatorPid_.value_or(0));
    catalog_.editProcess(process_) = {pid, std::string(trimmed(processNames_[pid] + " " + rank_, " "))};
    if (!rank_.empty()) {
        catalog_.setFact(process_, facts::kRank, rank_);
    }
    for (const ThreadId id : threads_) {
        catalog_.editThread(id).name = threadNames_[{pid, catalog_.threads()[id].tid}];
    }
    for (const auto& [key, context] : contexts_) {
        if (!gpus_.contains(key.first)) {
            Gpu gpu = devices.numbered(key.first);
            // A merged file does not say which rank's device a description is of.
            gpu.uuid = rank_.empty() ? gpu.uuid : "";
            gpus_[key.first] = catalog_.addGpu(gpu);
        }
        catalog_.editContext(context).gpu = gpus_[key.first];
    }
    if (hasSeveralCallers_) {
        catalog_.addProblem({"mixed_processes", 1,
                             "The file joins the traces of several processes, but does not say whose each "
                             "kernel is, so they are shown as one. Name the original files instead."});
    }
}

}  // namespace slicescope::kineto
