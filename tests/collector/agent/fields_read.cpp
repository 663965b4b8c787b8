// The half of scripts/check_cupti_headers.py that runs. It lays out records and callback parameters as
// another release of CUPTI does, gives them to the agent's own decoders, and tells which fields matter.
//
//     fields_read VERSION record|call ID BYTES [NAME OFFSET BYTES number|pointer|struct]...
//
// ID is the activity kind or the driver's callback. A read past the struct's end is a segmentation fault.

#include <sys/mman.h>

#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <set>

#include "collector/agent/cupti/order_calls.h"
#include "collector/agent/cupti/translator.h"
#include "collector/agent/memory/device_calls.h"
#include "collector/base/system_error.h"

namespace slicescope::fields_read {
namespace {

template <class Ours, class Theirs>
constexpr bool agree(Ours ours, Theirs theirs) {
    return static_cast<int>(ours) == static_cast<int>(theirs);
}

// The agent passes these on as numbers. Naming them here also has the script look them up in each release.
static_assert(agree(TransferKind::HostToDevice, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD));
static_assert(agree(TransferKind::DeviceToHost, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH));
static_assert(agree(TransferKind::HostToArray, CUPTI_ACTIVITY_MEMCPY_KIND_HTOA));
static_assert(agree(TransferKind::ArrayToHost, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH));
static_assert(agree(TransferKind::ArrayToArray, CUPTI_ACTIVITY_MEMCPY_KIND_ATOA));
static_assert(agree(TransferKind::ArrayToDevice, CUPTI_ACTIVITY_MEMCPY_KIND_ATOD));
static_assert(agree(TransferKind::DeviceToArray, CUPTI_ACTIVITY_MEMCPY_KIND_DTOA));
static_assert(agree(TransferKind::DeviceToDevice, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD));
static_assert(agree(TransferKind::HostToHost, CUPTI_ACTIVITY_MEMCPY_KIND_HTOH));
static_assert(agree(TransferKind::PeerToPeer, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP));
static_assert(agree(MemoryKind::Pageable, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE));
static_assert(agree(MemoryKind::Pinned, CUPTI_ACTIVITY_MEMORY_KIND_PINNED));
static_assert(agree(MemoryKind::Device, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE));
static_assert(agree(MemoryKind::Array, CUPTI_ACTIVITY_MEMORY_KIND_ARRAY));
static_assert(agree(MemoryKind::Managed, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED));
static_assert(agree(MemoryKind::DeviceStatic, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC));
static_assert(agree(MemoryKind::ManagedStatic, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC));
static_assert(agree(StreamKind::Blocking, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT));
static_assert(agree(StreamKind::NonBlocking, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING));
static_assert(agree(StreamKind::Null, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL));

struct Field {
    std::string name;
    std::size_t offset = 0;
    std::size_t bytes = 0;
    std::string form;
};

/// Numbers up to this take each branch on a kind, a flag or a count.
constexpr std::uint32_t kLargestFilling = 8;

std::uint32_t reportedVersion = 0;

CUptiResult getVersion(std::uint32_t* version) {
    *version = reportedVersion;
    return CUPTI_SUCCESS;
}

CUptiResult getCallbackName(CUpti_CallbackDomain /*domain*/, std::uint32_t id, const char** name) {
    *name = "cuLaunchKernel";
    return id <= kLargestFilling ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

std::uint8_t* onlyRecord = nullptr;

CUptiResult getNextRecord(std::uint8_t* /*buffer*/, std::size_t /*bytes*/, CUpti_Activity** record) {
    if (*record != nullptr) {
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    }
    *record = reinterpret_cast<CUpti_Activity*>(onlyRecord);
    return CUPTI_SUCCESS;
}

int refuse() { return CUDA_ERROR_UNKNOWN; }

std::uint8_t* placeBeforeUnreadablePage(std::size_t bytes) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    void* const area = mmap(nullptr, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED || mprotect(area, page, PROT_READ | PROT_WRITE) != 0) {
        throw SystemError("cannot map two pages");
    }
    return static_cast<std::uint8_t*>(area) + page - bytes;
}

void fill(std::uint8_t* record, const Field& field, std::uint64_t filling) {
    // Each serves as a text, an inner struct, and a list of addresses, indexes or locations.
    alignas(8) static constexpr std::array<std::uint32_t, 32> kZeros{};
    alignas(8) static constexpr std::array<std::uint32_t, 32> kOthers{1, 1, 1, 2, 1, 3, 1, 4,
                                                                      1, 5, 1, 6, 1, 7, 1, 8};
    const void* const block = filling != 0 ? kOthers.data() : kZeros.data();
    if (field.form == "struct") {
        std::memcpy(record + field.offset, block, std::min(field.bytes, sizeof kOthers));
        return;
    }
    const std::uint64_t word = field.form == "pointer" ? reinterpret_cast<std::uintptr_t>(block) : filling;
    std::memcpy(record + field.offset, &word, std::min(field.bytes, sizeof word));
}

template <class... Values>
std::string bytesOf(const Values&... values) {
    return (std::string(reinterpret_cast<const char*>(&values), sizeof(Values)) + ...);
}

template <class Body>
Body bodyOf(const wire::Message& message) {
    Body body;
    message.bytes.copy(reinterpret_cast<char*>(&body), sizeof body);
    return body;
}

/// Without its padding, which holds whatever was on the stack.
std::string contentOf(const wire::Message& message) {
    switch (message.type) {
        case wire::Type::Transfer: {
            const auto body = bodyOf<wire::Transfer>(message);
            return bytesOf(body.work, body.bytes, body.kind, body.from, body.to);
        }
        case wire::Type::Overhead: {
            const auto body = bodyOf<wire::Overhead>(message);
            return bytesOf(body.start, body.end, body.tid).append(message.bytes.substr(sizeof body));
        }
        case wire::Type::Memory: {
            const auto body = bodyOf<wire::Memory>(message);
            return bytesOf(body.start, body.end, body.address, body.amount, body.device, body.kind,
                           body.detail);
        }
        default: return std::string(message.bytes);
    }
}

class RecordDecoder {
public:
    /// All that the agent tells the recorder of it.
    std::string decode(std::uint8_t* record, std::uint32_t kind) {
        std::memcpy(record, &kind, sizeof kind);
        onlyRecord = record;
        agent::Translator(cupti_, &calls_, agent::PausedCalls(), describer_, outbox_, true, nullptr)
            .translate(std::vector<agent::Buffer>(1));
        std::string sent;
        while (const std::optional<wire::Message> message = reader_.next()) {
            sent += contentOf(*message);
        }
        return sent;
    }

private:
    const agent::Cupti cupti_{agent::LoadedCupti{}};
    const agent::CallTable calls_{cupti_};
    const agent::Driver driver_ = agent::Driver::load().value();
    agent::Outbox outbox_;
    wire::RingReader reader_{OpenFile(dup(outbox_.file()))};
    agent::Describer describer_{driver_, outbox_};
};

std::string decodeCall(const std::uint8_t* parameters, std::uint32_t id) {
    if (const std::optional<agent::OrderCall> order = agent::readOrderCall(id, parameters)) {
        return bytesOf(order->stream.value_or(nullptr), order->event);
    }
    const agent::MemoryRole role = agent::memoryCallbackOf(CUPTI_CB_DOMAIN_DRIVER_API, id).role;
    if (role == agent::MemoryRole::Launch || role == agent::MemoryRole::GraphLaunch) {
        return bytesOf(agent::readLaunchCall(id, parameters));
    }
    std::string read;
    for (const agent::DeviceCall& call :
         {agent::readDeviceRelease(id, parameters), agent::readDeviceCall(id, parameters)}) {
        read += bytesOf(call.kind, call.block.address, call.block.bytes, call.block.device, call.block.pool,
                        call.stream, call.physical);
    }
    for (const agent::MemoryCall& call : agent::readMemoryCall(id, parameters)) {
        read += bytesOf(call.kind, call.detail, call.address, call.bytes, call.device, call.stream,
                        call.attachment, call.isOnlyPinned);
    }
    return read;
}

/// A field matters if the outcome changes when it alone is cleared.
std::set<std::string> fieldsThatMatter(std::uint8_t* record, const std::vector<Field>& fields,
                                       const std::function<std::string()>& decode) {
    std::set<std::string> names;
    for (std::uint32_t filling = 1; filling <= kLargestFilling; ++filling) {
        for (const Field& field : fields) {
            fill(record, field, filling);
        }
        const std::string whole = decode();
        for (const Field& field : fields) {
            fill(record, field, 0);
            if (decode() != whole) {
                names.insert(field.name);
            }
            fill(record, field, filling);
        }
    }
    return names;
}

/// The agent looks these up by their place in a list.
bool detailsOfCountersAgree() {
    using Detail = MemoryEvent::Detail;
    const auto agreeFor = [](auto counter, std::initializer_list<std::pair<std::uint32_t, Detail>> meanings) {
        return std::ranges::all_of(meanings, [counter](const auto& meaning) {
            return agent::readMemoryCounter({.counterKind = counter, .flags = meaning.first}).detail ==
                   meaning.second;
        });
    };
    return agreeFor(
               CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
               {{CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_USER, Detail::User},
                {CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_COHERENCE, Detail::Coherence},
                {CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_PREFETCH, Detail::Speculation},
                {CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_EVICTION, Detail::Eviction},
                {CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_ACCESS_COUNTERS, Detail::AccessCounters}}) &&
           agreeFor(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_REMOTE_MAP,
                    {{CUPTI_ACTIVITY_UNIFIED_MEMORY_REMOTE_MAP_CAUSE_COHERENCE, Detail::Coherence},
                     {CUPTI_ACTIVITY_UNIFIED_MEMORY_REMOTE_MAP_CAUSE_THRASHING, Detail::Thrashing},
                     {CUPTI_ACTIVITY_UNIFIED_MEMORY_REMOTE_MAP_CAUSE_POLICY, Detail::Policy},
                     {CUPTI_ACTIVITY_UNIFIED_MEMORY_REMOTE_MAP_CAUSE_OUT_OF_MEMORY, Detail::OutOfMemory},
                     {CUPTI_ACTIVITY_UNIFIED_MEMORY_REMOTE_MAP_CAUSE_EVICTION, Detail::Eviction}}) &&
           agreeFor(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
                    {{CUPTI_ACTIVITY_UNIFIED_MEMORY_ACCESS_TYPE_READ, Detail::Read},
                     {CUPTI_ACTIVITY_UNIFIED_MEMORY_ACCESS_TYPE_WRITE, Detail::Write},
                     {CUPTI_ACTIVITY_UNIFIED_MEMORY_ACCESS_TYPE_ATOMIC, Detail::Atomic},
                     {CUPTI_ACTIVITY_UNIFIED_MEMORY_ACCESS_TYPE_PREFETCH, Detail::PrefetchAccess}});
}

bool detailsOfAdviceAgree() {
    using Detail = MemoryEvent::Detail;
    const std::initializer_list<std::pair<CUmem_advise, Detail>> meanings{
        {CU_MEM_ADVISE_SET_READ_MOSTLY, Detail::SetReadMostly},
        {CU_MEM_ADVISE_UNSET_READ_MOSTLY, Detail::UnsetReadMostly},
        {CU_MEM_ADVISE_SET_PREFERRED_LOCATION, Detail::SetPreferredLocation},
        {CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, Detail::UnsetPreferredLocation},
        {CU_MEM_ADVISE_SET_ACCESSED_BY, Detail::SetAccessedBy},
        {CU_MEM_ADVISE_UNSET_ACCESSED_BY, Detail::UnsetAccessedBy}};
    return std::ranges::all_of(meanings, [](const auto& meaning) {
        const cuMemAdvise_params call{.advice = meaning.first};
        return agent::readMemoryCall(CUPTI_DRIVER_TRACE_CBID_cuMemAdvise, &call).at(0).detail ==
               meaning.second;
    });
}

int run(const std::vector<std::string>& words) {
    if (!detailsOfCountersAgree() || !detailsOfAdviceAgree()) {
        throw Error("the agent mistakes the cause of a counter, or a piece of advice");
    }
    reportedVersion = static_cast<std::uint32_t>(std::stoul(words.at(0)));
    const bool isRecord = words.at(1) == "record";
    const auto id = static_cast<std::uint32_t>(std::stoul(words.at(2)));
    std::uint8_t* const record = placeBeforeUnreadablePage(std::stoul(words.at(3)));
    std::vector<Field> fields;
    for (std::size_t at = 4; at < words.size(); at += 4) {
        fields.push_back(
            {words[at], std::stoul(words.at(at + 1)), std::stoul(words.at(at + 2)), words.at(at + 3)});
    }
    RecordDecoder decoder;
    const auto decode = [&] { return isRecord ? decoder.decode(record, id) : decodeCall(record, id); };
    for (const std::string& name : fieldsThatMatter(record, fields, decode)) {
        std::puts(name.c_str());
    }
    return 0;
}

}  // namespace

// The linker's --wrap leads the agent's dlopen and dlsym here, so that it loads no library.
void* openNothing(const char* path, int flags) asm("__wrap_dlopen");
void* findStandIn(void* library, const char* name) asm("__wrap_dlsym");

void* openNothing(const char* /*path*/, int /*flags*/) { return &reportedVersion; }

void* findStandIn(void* /*library*/, const char* name) {
    const std::map<std::string_view, void*> known{
        {"cuptiGetVersion", reinterpret_cast<void*>(getVersion)},
        {"cuptiGetCallbackName", reinterpret_cast<void*>(getCallbackName)},
        {"cuptiActivityGetNextRecord", reinterpret_cast<void*>(getNextRecord)}};
    return known.contains(name) ? known.at(name) : reinterpret_cast<void*>(refuse);
}

}  // namespace slicescope::fields_read

int main(int count, char** arguments) {
    try {
        return slicescope::fields_read::run({arguments + 1, arguments + count});
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
