#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "collector/base/open_file.h"
#include "collector/wire/messages.h"

// A queue of messages in shared memory, from one writer to one reader in another process. Neither
// ever waits for the other.
namespace slicescope::wire {

/// The start of the shared file. Positions count bytes and never wrap.
struct RingHeader {
    /// A whole number of pages on every architecture.
    static constexpr std::size_t kBytes = std::size_t{64} << 10;

    alignas(64) std::atomic<std::uint64_t> written;
    std::atomic<std::uint64_t> dropped;
    std::atomic<std::uint64_t> finished;
    /// Work that was launched from then on may not have been written yet; 0 if all has.
    std::atomic<Nanos> withheldSince;
    /// Not 0 while the program is recorded, as opposed to waiting for its start or paused.
    std::atomic<std::uint64_t> isRecording;
    alignas(64) std::atomic<std::uint64_t> read;
};

/// Maps the data twice in a row, so that a message which wraps round is still contiguous.
class RingMapping {
public:
    RingMapping(int file, std::size_t capacity);
    RingMapping(const RingMapping&) = delete;
    RingMapping& operator=(const RingMapping&) = delete;
    ~RingMapping();

    RingHeader& header() const { return *reinterpret_cast<RingHeader*>(base_); }
    char* at(std::uint64_t position) const {
        return base_ + RingHeader::kBytes + (position & (capacity_ - 1));
    }
    std::size_t capacity() const { return capacity_; }

private:
    std::size_t capacity_;
    char* base_ = nullptr;
};

class RingWriter {
public:
    /// Longer text is cut.
    static constexpr std::size_t kMaxText = std::size_t{32} << 10;

    /// The capacity is a power of two, and at least 64 KiB.
    explicit RingWriter(std::size_t capacity);

    int file() const { return file_.get(); }

    /// Returns false, and counts a drop, if there is no room.
    template <class Body>
    bool write(const Body& body, std::string_view text = {}) {
        return write(Body::kType, {reinterpret_cast<const char*>(&body), sizeof body}, text);
    }
    bool write(Type type, std::string_view body, std::string_view text);
    /// For records that were lost before they reached the ring.
    void countDropped(std::uint64_t records);
    /// Says that nothing more will come. It is a flag, so that a full ring cannot lose it.
    void finish();
    void setWithheldSince(Nanos time) { mapping_.header().withheldSince = time; }
    void setRecording(bool isOn) { mapping_.header().isRecording = isOn ? 1 : 0; }

private:
    OpenFile file_;
    RingMapping mapping_;
    std::uint64_t written_ = 0;
};

struct Message {
    Type type{};
    /// The struct, then the text. Valid until the next message is read.
    std::string_view bytes;
};

/// Trusts nothing that the writer controls: throws Error if the file or its content is not a ring's.
class RingReader {
public:
    explicit RingReader(const OpenFile& file);

    std::optional<Message> next();
    std::uint64_t dropped() const { return mapping_.header().dropped.load(); }
    Nanos withheldSince() const { return mapping_.header().withheldSince.load(); }
    bool isRecording() const { return mapping_.header().isRecording.load() != 0; }
    bool finished() const { return mapping_.header().finished.load() != 0; }

private:
    RingMapping mapping_;
    std::uint64_t read_ = 0;
    /// A private copy, which the writer cannot change once it has been checked.
    std::string message_;
};

}  // namespace slicescope::wire
