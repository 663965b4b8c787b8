#include "analysis/io/import/kineto/kineto_tensors.h"

#include "collector/events/limits.h"

namespace slicescope::kineto {

bool Tensors::add(const Record& record, Identities& ids) {
    // PyTorch's numbers for the types of device.
    constexpr std::int64_t kCuda = 1;
    constexpr std::int64_t kHip = 6;
    const auto sizeIn = [&](Field field) {
        const auto bytes = record.integer(field);
        return bytes >= -limits::kLargestAmount && bytes <= limits::kLargestAmount ? bytes : std::nullopt;
    };
    const auto type = record.integer(Field::DeviceType);
    const auto bytes = sizeIn(Field::Bytes);
    if (record[Field::Name] != "[memory]" || (type != kCuda && type != kHip) || !bytes) {
        return false;
    }
    changes_.push_back({{.time = record.time(Field::Start).value_or(0),
                         .address = static_cast<std::uint64_t>(record.integer(Field::Address).value_or(0)),
                         .bytes = std::abs(*bytes),
                         .process = ids.process(),
                         .thread = ids.threadOfRange(record),
                         .kind = *bytes < 0 ? DeviceMemory::Kind::Release : DeviceMemory::Kind::Allocation,
                         .type = DeviceMemory::Type::Pooled},
                        record.integer(Field::DeviceId).value_or(0),
                        sizeIn(Field::TotalAllocated),
                        sizeIn(Field::TotalReserved)});
    return true;
}

void Tensors::finish(const Identities& ids, EventSink& sink) {
    using enum DeviceMemory::Kind;
    std::ranges::stable_sort(changes_, {}, [](const Change& change) { return change.event.time; });
    std::map<std::int64_t, std::optional<std::int64_t>> reserved;
    for (Change& change : changes_) {
        DeviceMemory& event = change.event;
        event.gpu = ids.gpuOf(change.device);
        const auto state = [&](DeviceMemory::Kind kind, std::int64_t bytes) {
            sink.add(DeviceMemory{.time = event.time,
                                  .bytes = bytes,
                                  .process = event.process,
                                  .gpu = event.gpu,
                                  .kind = kind,
                                  .type = event.type});
        };
        const auto [known, isFirst] = reserved.try_emplace(change.device);
        if (isFirst && change.allocated) {
            state(EarlierAllocation,
                  std::max<std::int64_t>(
                      0, *change.allocated + (event.kind == Release ? event.bytes : -event.bytes)));
        }
        if (change.reserved && std::exchange(known->second, change.reserved) != change.reserved) {
            state(PoolSize, *change.reserved);
        }
        sink.add(event);
    }
}

}  // namespace slicescope::kineto
