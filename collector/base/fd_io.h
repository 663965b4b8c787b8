#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "collector/base/open_file.h"

// Reads and writes descriptors, blocking or not.
namespace slicescope {

/// No less than a pipe holds, also with pages of 64 KiB.
inline constexpr std::size_t kPipeBytes = 1 << 20;
/// What a pipe holds with pages of 4 KiB.
inline constexpr std::size_t kLargestRead = 1 << 16;

/// No child inherits an end. Throws SystemError.
struct Pipe {
    Pipe();

    OpenFile readEnd;
    OpenFile writeEnd;
};

/// With a number above those of the standard streams. No child inherits it.
OpenFile duplicate(int descriptor);
void makeNonBlocking(const OpenFile& file);
bool isReadable(int descriptor, int timeoutMs);

/// Unset at the end or on an error. Empty if nothing is there yet.
std::optional<std::string> readSome(int descriptor, std::size_t most = kLargestRead);
/// Takes off `bytes` what a non-blocking descriptor accepts. Returns false if it never will.
bool writeSome(int descriptor, std::string& bytes);
/// Waits until all is written, or returns false with errno set. `beforeEachTry` may give up by throwing.
bool writeAll(int descriptor, std::string_view bytes, void (*beforeEachTry)() = nullptr);

}  // namespace slicescope
