#include "collector/remote/packets.h"

#include <cstdlib>

#include "collector/base/error.h"

namespace slicescope::remote {
namespace {

constexpr std::size_t kHeaderBytes = 5;
/// More than the longest command line.
constexpr std::size_t kLargestPayload = 16 << 20;

}  // namespace

std::string Packet::bytes() const {
    std::string header(1, static_cast<char>(kind));
    for (int shift = 0; shift < 32; shift += 8) {
        header += static_cast<char>(payload.size() >> shift);
    }
    return header + payload;
}

long long Packet::number() const { return std::atoll(payload.c_str()); }

std::optional<Packet> PacketReader::next() {
    if (pending_.size() < kHeaderBytes) {
        return std::nullopt;
    }
    std::size_t size = 0;
    for (std::size_t index = kHeaderBytes - 1; index > 0; --index) {
        size = size << 8 | static_cast<unsigned char>(pending_[index]);
    }
    if (size > kLargestPayload) {
        throw Error(
            "the link carries text that is not Slicescope's. See to it that nothing which the board's login "
            "scripts start goes on printing.");
    }
    if (pending_.size() < kHeaderBytes + size) {
        return std::nullopt;
    }
    Packet packet{static_cast<Kind>(pending_[0]), pending_.substr(kHeaderBytes, size)};
    pending_.erase(0, kHeaderBytes + size);
    return packet;
}

}  // namespace slicescope::remote
