#include "collector/wire/ring.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "collector/base/system_error.h"

namespace slicescope::wire {
namespace {

static_assert(std::atomic<std::uint64_t>::is_always_lock_free, "no lock may be shared between processes");

constexpr std::size_t kMaxCapacity = std::size_t{1} << 30;

struct RecordHeader {
    std::uint32_t bytes;
    Type type;
};

constexpr std::uint64_t spaceFor(std::uint64_t bytes) { return sizeof(RecordHeader) + (bytes + 7) / 8 * 8; }

constexpr std::size_t mappedBytes(std::size_t capacity) { return RingHeader::kBytes + 2 * capacity; }

OpenFile createSealedFile(std::size_t capacity) {
    OpenFile file(memfd_create("slicescope-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (!file || ftruncate(file.get(), static_cast<off_t>(RingHeader::kBytes + capacity)) != 0 ||
        fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
        throw SystemError("cannot create shared memory");
    }
    return file;
}

std::size_t checkedCapacity(const OpenFile& file) {
    // A file that could shrink would let the writer kill the reader with SIGBUS.
    const int seals = fcntl(file.get(), F_GET_SEALS);
    struct stat status {};
    if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(file.get(), &status) != 0) {
        throw Error("its ring is not sealed shared memory");
    }
    const std::size_t capacity = static_cast<std::size_t>(status.st_size) - RingHeader::kBytes;
    if (capacity < RingHeader::kBytes || capacity > kMaxCapacity || !std::has_single_bit(capacity)) {
        throw Error("its ring has an impossible size");
    }
    return capacity;
}

}  // namespace

RingMapping::RingMapping(int file, std::size_t capacity) : capacity_(capacity) {
    void* const area = mmap(nullptr, mappedBytes(capacity), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED) {
        throw SystemError("cannot map shared memory");
    }
    base_ = static_cast<char*>(area);
    const auto place = [file](char* address, std::size_t bytes, off_t offset) {
        return mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, offset) == address;
    };
    if (!place(base_, RingHeader::kBytes + capacity, 0) ||
        !place(base_ + RingHeader::kBytes + capacity, capacity, RingHeader::kBytes)) {
        munmap(base_, mappedBytes(capacity));
        throw SystemError("cannot map shared memory");
    }
    madvise(base_, mappedBytes(capacity), MADV_DONTFORK);
}

RingMapping::~RingMapping() { munmap(base_, mappedBytes(capacity_)); }

RingWriter::RingWriter(std::size_t capacity)
    : file_(createSealedFile(capacity)), mapping_(file_.get(), capacity) {}

bool RingWriter::write(Type type, std::string_view body, std::string_view text) {
    text = text.substr(0, kMaxText);
    const RecordHeader recordHeader{static_cast<std::uint32_t>(body.size() + text.size()), type};
    const std::size_t limit = mapping_.capacity() - (isEvent(type) ? mapping_.capacity() / 16 : 0);
    const std::uint64_t used = written_ - mapping_.header().read.load(std::memory_order_acquire);
    if (used > limit || spaceFor(recordHeader.bytes) > limit - used) {
        countDropped(1);
        return false;
    }
    char* const place = mapping_.at(written_);
    std::memcpy(place, &recordHeader, sizeof recordHeader);
    std::ranges::copy(text, std::ranges::copy(body, place + sizeof recordHeader).out);
    written_ += spaceFor(recordHeader.bytes);
    mapping_.header().written.store(written_, std::memory_order_release);
    return true;
}

void RingWriter::countDropped(std::uint64_t records) { mapping_.header().dropped += records; }

void RingWriter::finish() { mapping_.header().finished = 1; }

RingReader::RingReader(const OpenFile& file) : mapping_(file.get(), checkedCapacity(file)) {}

std::optional<Message> RingReader::next() {
    const std::uint64_t waiting = mapping_.header().written.load(std::memory_order_acquire) - read_;
    if (waiting == 0) {
        return std::nullopt;
    }
    RecordHeader recordHeader{};
    std::memcpy(&recordHeader, mapping_.at(read_), sizeof recordHeader);
    if (waiting > mapping_.capacity() || spaceFor(recordHeader.bytes) > waiting) {
        throw Error("its ring was overwritten");
    }
    message_.assign(mapping_.at(read_) + sizeof recordHeader, recordHeader.bytes);
    read_ += spaceFor(recordHeader.bytes);
    mapping_.header().read.store(read_, std::memory_order_release);
    return Message{recordHeader.type, message_};
}

}  // namespace slicescope::wire
