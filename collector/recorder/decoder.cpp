#include "collector/recorder/decoder.h"

#include <algorithm>

#include "collector/base/command_text.h"
#include "collector/base/demangle.h"
#include "collector/base/uuid.h"
#include "collector/events/catalog_copier.h"
#include "collector/events/enum_names.h"

namespace slicescope {
namespace {

std::pair<std::string_view, std::string_view> splitAtNul(std::string_view text) {
    const std::size_t nul = text.find('\0');
    return {text.substr(0, nul), nul == std::string_view::npos ? std::string_view() : text.substr(nul + 1)};
}

std::optional<bool> flagOf(std::int32_t value) {
    return value < 0 ? std::nullopt : std::optional(value != 0);
}

}  // namespace

bool Decoder::decode(const wire::Message& message) {
    using wire::Type;
    switch (message.type) {
        case Type::CommandLine: return decodeAs<wire::CommandLine>(message.bytes);
        case Type::Fact: return decodeAs<wire::Fact>(message.bytes);
        case Type::Failure: return decodeAs<wire::Failure>(message.bytes);
        case Type::Notice: return decodeAs<wire::Notice>(message.bytes);
        case Type::KernelName: return decodeAs<wire::KernelName>(message.bytes);
        case Type::FunctionName: return decodeAs<wire::FunctionName>(message.bytes);
        case Type::ThreadName: return decodeAs<wire::ThreadName>(message.bytes);
        case Type::Device: return decodeAs<wire::Device>(message.bytes);
        case Type::Context: return decodeAs<wire::Context>(message.bytes);
        case Type::ContextFlags: return decodeAs<wire::ContextFlags>(message.bytes);
        case Type::Stream: return decodeAs<wire::Stream>(message.bytes);
        case Type::PythonFunction: return decodeAs<wire::PythonFunction>(message.bytes);
        case Type::Place: return decodeAs<wire::Place>(message.bytes);
        case Type::Kernel: return decodeAs<wire::Kernel>(message.bytes);
        case Type::Transfer: return decodeAs<wire::Transfer>(message.bytes);
        case Type::Call: return decodeAs<wire::Call>(message.bytes);
        case Type::Marker: return decodeAs<wire::Marker>(message.bytes);
        case Type::Sync: return decodeAs<wire::Sync>(message.bytes);
        case Type::EventRecord: return decodeAs<wire::EventRecord>(message.bytes);
        case Type::Overhead: return decodeAs<wire::Overhead>(message.bytes);
        case Type::Switch: return decodeAs<wire::Switch>(message.bytes);
        case Type::Memory: return decodeAs<wire::Memory>(message.bytes);
        case Type::DeviceMemory: return decodeAs<wire::DeviceMemory>(message.bytes);
        case Type::GraphNode: return decodeAs<wire::GraphNode>(message.bytes);
    }
    return false;
}

template <class Body>
bool Decoder::decodeAs(std::string_view bytes) {
    Body body;
    if (bytes.size() < sizeof body) {
        return false;
    }
    bytes.copy(reinterpret_cast<char*>(&body), sizeof body);
    if constexpr (requires { this->add(body); }) {
        sawCuda_ |= wire::isEvent(Body::kType);
        return add(body);
    } else {
        return add(body, bytes.substr(sizeof body));
    }
}

bool Decoder::add(const wire::CommandLine& /*body*/, std::string_view text) {
    const std::vector<std::string> arguments = splitArguments(text);
    Process& process = catalog_.editProcess(process_);
    process.name = programName(arguments);
    process.command = commandText(arguments);
    return true;
}

bool Decoder::add(const wire::Fact& /*body*/, std::string_view text) {
    const auto [key, value] = splitAtNul(text);
    catalog_.setFactText(process_, std::string(key), std::string(value));
    return true;
}

bool Decoder::add(const wire::Failure& body, std::string_view text) {
    failures_.push_back({body.kind, std::string(text)});
    return true;
}

bool Decoder::add(const wire::Notice& /*body*/, std::string_view text) {
    notices_.emplace_back(text);
    return true;
}

bool Decoder::add(const wire::KernelName& body, std::string_view text) {
    const std::string name = demangle(std::string(text));
    if (body.ofCaller == 0) {
        kernelNames_[body.id] = {catalog_.intern(name), catalog_.intern(text), kernels_};
    } else {
        kernelNames_[body.id] = {
            catalog_.intern("kernel " + std::to_string(body.ofCaller) + " launched by " + name), 0, kernels_};
    }
    return true;
}

bool Decoder::add(const wire::FunctionName& body, std::string_view text) {
    functions_[body.id] = catalog_.internFunction(text);
    return true;
}

bool Decoder::add(const wire::ThreadName& body, std::string_view text) {
    if (body.fromNvtx != 0) {
        threadsNamedByNvtx_.insert(body.tid);
    } else if (threadsNamedByNvtx_.contains(body.tid)) {
        return true;
    }
    catalog_.editThread(threadOf(body.tid)).name = text;
    return true;
}

bool Decoder::add(const wire::Device& body, std::string_view text) {
    if (!gpus_.contains(body.device)) {
        gpus_[body.device] =
            catalog_.addGpu({uuidText(body.uuid), std::string(text), flagOf(body.integrated),
                             body.computeMajor, body.computeMinor, body.smCount, body.maxWarpsPerSm,
                             body.maxBlocksPerSm, body.registersPerSm, body.sharedBytesPerSm,
                             body.copyEngines, body.memoryBytes, flagOf(body.concurrentManagedAccess)});
    }
    return true;
}

bool Decoder::add(const wire::Context& body) {
    // If the driver had shut down before it could be asked, the device is known by its number alone.
    add(wire::Device{.device = body.device}, "CUDA device " + std::to_string(body.device));
    catalog_.editContext(contextOf(body.context)).gpu = gpus_[body.device];
    if (body.nullStream != kNone) {
        catalog_.editStream(streamOf(body.context, body.nullStream)).kind = StreamKind::Null;
    }
    return true;
}

bool Decoder::add(const wire::ContextFlags& body) {
    if (const Scheduling scheduling = knownUpTo(Scheduling::Blocking, body.scheduling);
        scheduling != Scheduling::Unknown) {
        catalog_.editContext(contextOf(body.context)).scheduling = scheduling;
    }
    return true;
}

bool Decoder::add(const wire::Stream& body) {
    Stream& stream = catalog_.editStream(streamOf(body.context, body.stream));
    if (stream.kind != StreamKind::Null) {
        stream.kind = known<StreamKind>(body.kind);
    }
    stream.priority = body.priority;
    return true;
}

bool Decoder::add(const wire::Kernel& body) {
    auto named = kernelNames_.find(body.name);
    if (named == kernelNames_.end()) {
        if (body.name > forgottenUpTo_) {
            return false;
        }
        named =
            kernelNames_.emplace(body.name, KernelName{catalog_.intern("a kernel whose name was forgotten")})
                .first;
    }
    named->second.usedAt = ++kernels_;
    const wire::GpuWork& work = body.work;
    wholeGraphs_ += work.graphNode == Launch::kWholeGraph ? 1 : 0;
    const LaunchId launch = catalog_.intern(
        Launch{named->second.name, named->second.symbol, body.grid, body.block, body.registersPerThread,
               body.staticSharedBytes, body.dynamicSharedBytes, work.graphNode});
    sink_.add(Kernel{work.start, work.end, streamOf(work.context, work.stream), launch, work.correlation,
                     work.channel});
    return true;
}

bool Decoder::add(const wire::Transfer& body) {
    const wire::GpuWork& work = body.work;
    sink_.add(Transfer{work.start, work.end, body.bytes, work.graphNode, streamOf(work.context, work.stream),
                       work.correlation, work.channel, known<TransferKind>(body.kind),
                       known<MemoryKind>(body.from), known<MemoryKind>(body.to)});
    return true;
}

bool Decoder::add(const wire::Call& body) {
    const auto function = functions_.find(body.function);
    if (function == functions_.end()) {
        return false;
    }
    const Call call{body.start,       body.end,         threadOf(body.tid),
                    function->second, body.correlation, body.result};
    if (stacks_ && body.place <= stacks_->places()) {
        stacks_->add(call, body.place, static_cast<pid_t>(body.tid));
    } else {
        sink_.add(call);
    }
    return true;
}

bool Decoder::add(const wire::PythonFunction& body, std::string_view text) {
    const auto [name, file] = splitAtNul(text);
    pythonFunctions_.push_back(
        std::make_shared<python::Function>(python::Function{std::string(name), std::string(file)}));
    return body.id + 1 == pythonFunctions_.size();
}

bool Decoder::add(const wire::Place& body, std::string_view text) {
    RawStack stack;
    if (!stacks_ || body.id != stacks_->places() + 1 ||
        body.addresses > text.size() / sizeof(std::uint64_t)) {
        return !stacks_;
    }
    stack.addresses.resize(body.addresses);
    text.remove_prefix(
        text.copy(reinterpret_cast<char*>(stack.addresses.data()), body.addresses * sizeof(std::uint64_t)));
    for (wire::Place::PythonFrame frame; text.size() >= sizeof frame;) {
        text.remove_prefix(text.copy(reinterpret_cast<char*>(&frame), sizeof frame));
        if (frame.function >= pythonFunctions_.size()) {
            return false;
        }
        stack.python.push_back({pythonFunctions_[frame.function], frame.line});
    }
    stacks_->addPlace(std::move(stack), static_cast<pid_t>(body.tid));
    return true;
}

bool Decoder::add(const wire::Marker& body, std::string_view text) {
    using Edge = wire::Marker::Edge;
    const auto [name, domain] = splitAtNul(text);
    const HalfRange half{{body.time, body.time, threadOf(body.tid), catalog_.intern(name),
                          catalog_.intern(domain), body.edge == Edge::Instant},
                         body.edge == Edge::Start};
    if (half.range.isMark) {
        sink_.add(half.range);
        return true;
    }
    // The end may come alone, if the ring had no room for the start.
    const auto [other, isFirst] = halfRanges_.try_emplace(body.id, half);
    if (!isFirst && other->second.isStart != half.isStart) {
        Range range = (half.isStart ? half : other->second).range;
        range.end = (half.isStart ? other->second : half).range.end;
        sink_.add(range);
        halfRanges_.erase(other);
    }
    abandonOldRanges();
    return true;
}

/// A program may start ranges and never end them.
void Decoder::abandonOldRanges() {
    constexpr std::size_t kMostOpen = 1 << 17;
    if (halfRanges_.size() <= kMostOpen) {
        return;
    }
    std::vector<Nanos> starts;
    starts.reserve(halfRanges_.size());
    for (const auto& [id, half] : halfRanges_) {
        starts.push_back(half.range.start);
    }
    std::ranges::nth_element(starts, starts.begin() + kMostOpen / 2);
    abandonedRanges_ += std::erase_if(
        halfRanges_, [&](const auto& entry) { return entry.second.range.start <= starts[kMostOpen / 2]; });
}

/// An agent names a kernel once, so its name stays while there is room. A program that keeps compiling
/// kernels loses those that it has not launched for longest.
void Decoder::forgetUnusedKernels() {
    constexpr std::size_t kMostBytes = 16 << 20;
    constexpr std::size_t kBytesOfEntries = 256;
    std::vector<std::pair<std::uint64_t, std::uint32_t>> byUse;
    byUse.reserve(kernelNames_.size());
    for (const auto& [id, kernel] : kernelNames_) {
        byUse.emplace_back(kernel.usedAt, id);
    }
    std::ranges::sort(byUse, std::greater());
    std::size_t bytes = 0;
    for (const auto& [usedAt, id] : byUse) {
        const KernelName& kernel = kernelNames_[id];
        bytes += kBytesOfEntries + catalog_.text(kernel.name).size() + catalog_.text(kernel.symbol).size();
        if (bytes > kMostBytes) {
            kernelNames_.erase(id);
            forgottenUpTo_ = std::max(forgottenUpTo_.value_or(0), id);
        }
    }
}

void Decoder::renumber(CatalogCopier& copier) {
    copier.remap(process_);
    forgetUnusedKernels();
    for (auto& [id, kernel] : kernelNames_) {
        copier.remap(kernel.name);
        copier.remap(kernel.symbol);
    }
    for (auto& [id, function] : functions_) {
        copier.remap(function);
    }
    for (auto& [id, half] : halfRanges_) {
        copier.remap(half.range);
    }
    sites_.clear();
}

bool Decoder::add(const wire::Sync& body) {
    sink_.add(Sync{body.start, body.end, contextOf(body.context),
                   body.stream == kNone ? kNone : streamOf(body.context, body.stream), body.correlation,
                   body.event});
    return true;
}

bool Decoder::add(const wire::EventRecord& body) {
    sink_.add(EventRecord{streamOf(body.context, body.stream), body.correlation, body.event});
    return true;
}

bool Decoder::add(const wire::Overhead& body, std::string_view text) {
    sink_.add(Overhead{body.start, body.end, threadOf(body.tid), catalog_.intern(text)});
    return true;
}

bool Decoder::add(const wire::Memory& body, std::string_view text) {
    using Kind = MemoryEvent::Kind;
    const auto gpu = gpus_.find(body.device);
    const MemoryEvent event{body.start,
                            body.end,
                            body.address,
                            body.amount,
                            process_,
                            gpu != gpus_.end() ? gpu->second : kNone,
                            body.tid != kNone ? threadOf(body.tid) : kNone,
                            body.stream != kNone ? streamOf(body.context, body.stream) : kNone,
                            body.correlation,
                            siteOf(text),
                            knownUpTo(Kind::OpaqueLaunch, body.kind),
                            known<MemoryEvent::Detail>(body.detail)};
    if (event.kind == Kind::Allocation || event.kind == Kind::EarlierAllocation ||
        event.kind == Kind::Release) {
        allocationChanges_.push_back(event);
    }
    sink_.add(event);
    return true;
}

bool Decoder::add(const wire::DeviceMemory& body, std::string_view text) {
    const auto [site, library] = splitAtNul(text);
    const auto gpu = gpus_.find(body.device);
    sink_.add(DeviceMemory{body.time, body.address, body.bytes, process_,
                           gpu != gpus_.end() ? gpu->second : kNone,
                           body.tid != kNone ? threadOf(body.tid) : kNone, body.correlation, siteOf(site),
                           catalog_.intern(library), known<DeviceMemory::Kind>(body.kind),
                           known<DeviceMemory::Type>(body.type)});
    return true;
}

StringId Decoder::siteOf(std::string_view mangled) {
    auto known = sites_.find(mangled);
    if (known == sites_.end()) {
        known = sites_.emplace(mangled, catalog_.intern(demangle(std::string(mangled)))).first;
    }
    return known->second;
}

bool Decoder::add(const wire::GraphNode& body) {
    sink_.add(GraphNode{body.time, body.node, body.original, threadOf(body.tid)});
    return true;
}

bool Decoder::add(const wire::Switch& body) {
    sink_.add(ContextSwitch{body.time, contextOf(body.context), body.entered != 0});
    return true;
}

}  // namespace slicescope
