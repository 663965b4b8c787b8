#include <protozero/pbf_writer.hpp>

#include "analysis/io/export/perfetto/encoder.h"
#include "analysis/model/names.h"

namespace slicescope::perfetto {
namespace {

using protozero::pbf_writer;
using Tag = protozero::pbf_tag_type;

// The fields of Perfetto's messages.
namespace packet {
constexpr Tag kInTrace = 1, kTime = 8, kSequence = 10, kEvent = 11, kInterned = 12, kFlags = 13, kTrack = 60;
constexpr std::uint32_t kStateIsCleared = 1, kNeedsState = 2;
}  // namespace packet
namespace track {
constexpr Tag kUuid = 1, kName = 2, kProcess = 3, kParent = 5, kCounter = 8;
constexpr Tag kPid = 1, kProcessName = 6, kUnitName = 6;
}  // namespace track
namespace event {
constexpr Tag kCategory = 3, kAnnotation = 4, kType = 9, kName = 10, kTrack = 11, kReading = 44, kFlow = 47;
constexpr std::int32_t kBegin = 1, kEnd = 2, kInstant = 3, kCounter = 4;
}  // namespace event
namespace annotation {
constexpr Tag kName = 1, kInteger = 4, kString = 6;
}
namespace interned {
constexpr Tag kCategory = 1, kEventName = 2, kAnnotationName = 3, kId = 1, kText = 2;
}

/// Perfetto's own format: track events on one sequence, with interned names.
class ProtobufEncoder final : public Encoder {
public:
    ProtobufEncoder(const Catalog& catalog, WriteBytes write)
        : catalog_(catalog), write_(std::move(write)), nameIds_(catalog.strings().size()) {
        addPacket(packet::kStateIsCleared, [](pbf_writer& /*packet*/) {});
    }

    void addProcess(std::int64_t pid, std::string_view name) override {
        processes_[pid] = addTrack([&](pbf_writer& described) {
            pbf_writer process(described, track::kProcess);
            process.add_int32(track::kPid, static_cast<std::int32_t>(pid));
            process.add_string(track::kProcessName, printable(name));
        });
    }
    void addLane(std::int64_t pid, std::int64_t /*tid*/, std::string_view name) override {
        lanes_.push_back({addTrack([&](pbf_writer& described) { placeTrack(described, pid, name); })});
    }
    void addCounter(std::int64_t pid, std::string_view name, std::string_view unit) override {
        counters_.push_back(addTrack([&](pbf_writer& described) {
            placeTrack(described, pid, name);
            pbf_writer(described, track::kCounter).add_string(track::kUnitName, std::string(unit));
        }));
    }

    void addSlice(const Slice& slice) override {
        Lane& lane = lanes_[slice.lane];
        endUntil(lane, slice.span.start);
        // Interning writes packets of its own, so it comes first.
        const std::uint64_t name = idOf(slice.name);
        const std::uint64_t category = idOf(interned::kCategory, slice.category);
        keys_.clear();
        for (const Argument& argument : slice.arguments) {
            keys_.push_back(idOf(interned::kAnnotationName, argument.key));
        }
        addEvent(lane.uuid, slice.span.start, slice.span.empty() ? event::kInstant : event::kBegin,
                 [&](pbf_writer& begun) {
                     begun.add_uint64(event::kName, name);
                     begun.add_uint64(event::kCategory, category);
                     for (std::size_t index = 0; index < keys_.size(); ++index) {
                         pbf_writer note(begun, event::kAnnotation);
                         note.add_uint64(annotation::kName, keys_[index]);
                         if (const auto* number = std::get_if<std::int64_t>(&slice.arguments[index].value)) {
                             note.add_int64(annotation::kInteger, *number);
                         } else {
                             note.add_string(annotation::kString,
                                             printable(textOf(std::get<Text>(slice.arguments[index].value))));
                         }
                     }
                     if (const std::optional<Flow>& flow = slice.flow) {
                         // An id that all of a graph's kernels shared would chain them to each other.
                         const std::uint32_t end = flow->work + (flow->isOfCall ? 0 : 1);
                         for (std::uint32_t work = flow->isOfCall ? 0 : flow->work; work < end; ++work) {
                             begun.add_fixed64(event::kFlow, (std::uint64_t{flow->call + 1} << 32U) + work);
                         }
                     }
                 });
        if (!slice.span.empty()) {
            lane.ends.push_back(slice.span.end);
        }
    }

    void addReading(std::size_t counter, Nanos time, double value) override {
        addEvent(counters_[counter], time, event::kCounter,
                 [&](pbf_writer& reading) { reading.add_double(event::kReading, value); });
    }

    /// The format has no place for remarks, so they are instants on a track of their own.
    void finish(Nanos origin, bool isComplete, std::span<const Problem> problems) override {
        const std::size_t lane = lanes_.size();
        lanes_.push_back(
            {addTrack([](pbf_writer& described) { described.add_string(track::kName, "Slicescope"); })});
        const std::array<Argument, 2> about{
            {{"origin_ns", origin}, {"complete", std::int64_t{isComplete ? 1 : 0}}}};
        addSlice({lane, {}, "remark", "trace", about});
        for (const Problem& problem : problems) {
            const std::array<Argument, 2> details{
                {{"count", problem.count}, {"message", Text(problem.message)}}};
            addSlice({lane, {}, "remark", problem.kind, details});
        }
        for (Lane& open : lanes_) {
            endUntil(open, kAllTime.end);
        }
        write_(buffer_);
    }

private:
    struct Lane {
        std::uint64_t uuid = 0;
        /// Of the slices that are open, the outermost first.
        std::vector<Nanos> ends;
    };

    template <class Fill>
    void addPacket(std::uint32_t flags, Fill fill) {
        constexpr std::size_t kPieceBytes = 256 << 10;
        if (buffer_.size() >= kPieceBytes) {
            write_(buffer_);
            buffer_.clear();
        }
        pbf_writer trace(buffer_);
        pbf_writer added(trace, packet::kInTrace);
        added.add_uint32(packet::kSequence, 1);
        added.add_uint32(packet::kFlags, flags);
        fill(added);
    }

    template <class Fill>
    std::uint64_t addTrack(Fill fill) {
        addPacket(packet::kNeedsState, [&](pbf_writer& added) {
            pbf_writer described(added, packet::kTrack);
            described.add_uint64(track::kUuid, ++lastUuid_);
            fill(described);
        });
        return lastUuid_;
    }

    void placeTrack(pbf_writer& described, std::int64_t pid, std::string_view name) const {
        described.add_uint64(track::kParent, processes_.at(pid));
        described.add_string(track::kName, printable(name));
    }

    template <class Fill>
    void addEvent(std::uint64_t uuid, Nanos time, std::int32_t type, Fill fill) {
        addPacket(packet::kNeedsState, [&](pbf_writer& added) {
            added.add_uint64(packet::kTime, time);
            pbf_writer happened(added, packet::kEvent);
            happened.add_enum(event::kType, type);
            happened.add_uint64(event::kTrack, uuid);
            fill(happened);
        });
    }

    void endUntil(Lane& lane, Nanos time) {
        for (; !lane.ends.empty() && lane.ends.back() <= time; lane.ends.pop_back()) {
            addEvent(lane.uuid, lane.ends.back(), event::kEnd, [](pbf_writer& /*event*/) {});
        }
    }

    std::string_view textOf(const Text& text) const {
        const StringId* id = std::get_if<StringId>(&text);
        return id != nullptr ? catalog_.text(*id) : std::get<std::string_view>(text);
    }

    std::uint64_t intern(Tag list, std::string_view text) {
        addPacket(packet::kNeedsState, [&](pbf_writer& added) {
            pbf_writer lists(added, packet::kInterned);
            pbf_writer entry(lists, list);
            entry.add_uint64(interned::kId, ++lastId_);
            entry.add_string(interned::kText, printable(text));
        });
        return lastId_;
    }

    std::uint64_t idOf(Tag list, std::string_view text) {
        auto& ids = ownIds_.at(list);
        const auto known = ids.find(text);
        return known != ids.end() ? known->second : ids.emplace(text, intern(list, text)).first->second;
    }

    std::uint64_t idOf(const Text& name) {
        const StringId* id = std::get_if<StringId>(&name);
        if (id == nullptr) {
            return idOf(interned::kEventName, textOf(name));
        }
        return nameIds_[*id] != 0 ? nameIds_[*id]
                                  : nameIds_[*id] = intern(interned::kEventName, textOf(name));
    }

    const Catalog& catalog_;
    WriteBytes write_;
    std::string buffer_;
    std::uint64_t lastUuid_ = 0;
    std::uint64_t lastId_ = 0;
    std::map<std::int64_t, std::uint64_t> processes_;
    std::vector<Lane> lanes_;
    std::vector<std::uint64_t> counters_;
    /// By StringId; 0 until it is interned.
    std::vector<std::uint64_t> nameIds_;
    /// By the field of their list.
    std::array<std::map<std::string, std::uint64_t, std::less<>>, 4> ownIds_;
    std::vector<std::uint64_t> keys_;
};

}  // namespace

std::unique_ptr<Encoder> protobufEncoder(const Catalog& catalog, WriteBytes write) {
    return std::make_unique<ProtobufEncoder>(catalog, std::move(write));
}

}  // namespace slicescope::perfetto
