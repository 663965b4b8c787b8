#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <streambuf>
#include <string>

#include "collector/events/limits.h"

struct gzFile_s;

namespace slicescope {

/// The bytes of a file, unpacked if it is gzipped, and without UTF-8's byte order mark. Reading reports
/// progress, and throws Error if the file unpacks to more than any real trace.
class InputFile : public std::streambuf {
public:
    /// The limit is on the unpacked bytes, for a reader that keeps them.
    explicit InputFile(const std::filesystem::path& path, std::optional<limits::Limit> limit = std::nullopt);

    /// Appends the next piece. False at the end, or where gzip's stream breaks.
    bool appendTo(std::string& text);

    /// Whether the end came before gzip's stream was complete, and its checksum right.
    bool isBroken() const { return isBroken_; }
    bool isGzipped() const;

protected:
    int_type underflow() override;

private:
    std::filesystem::path path_;
    std::optional<limits::Limit> limit_;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
    std::int64_t size_ = 0;
    std::int64_t unpacked_ = 0;
    bool isBroken_ = false;
    std::string piece_;
};

}  // namespace slicescope
