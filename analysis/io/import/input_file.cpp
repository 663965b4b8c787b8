#include "analysis/io/import/input_file.h"

#include <zlib.h>

#include <algorithm>

#include "collector/base/progress.h"
#include "collector/base/system_error.h"

namespace slicescope {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr int kPiece = 64 * 1024;
/// Real traces shrink 10 to 30 times, and gzip can do no better than about 1,030.
constexpr std::int64_t kMostRatio = 500;
constexpr std::int64_t kAlwaysUnpacked = std::int64_t{64} << 20;
constexpr std::int64_t kMostUnpacked = std::int64_t{256} << 30;

}  // namespace

InputFile::InputFile(const std::filesystem::path& path, std::optional<limits::Limit> limit)
    : path_(path), limit_(limit), file_(gzopen(path.c_str(), "rbe"), &gzclose) {
    if (!file_) {
        throw SystemError("cannot open " + path.string(), "Check its permissions.");
    }
    std::error_code ignored;
    size_ = static_cast<std::int64_t>(std::filesystem::file_size(path, ignored));
    // zlib spares a copy when a piece is at least twice its buffer.
    gzbuffer(file_.get(), kPiece / 2);
}

bool InputFile::isGzipped() const { return gzdirect(file_.get()) == 0; }

bool InputFile::appendTo(std::string& text) {
    const std::size_t before = text.size();
    text.resize(before + kPiece);
    const int got = std::max(0, gzread(file_.get(), &text[before], kPiece));
    text.resize(before + got);
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) {
        throw SystemError("cannot read " + path_.string(), "Copy it again.");
    }
    isBroken_ = isBroken_ || status != Z_OK;
    if (unpacked_ == 0 && std::string_view(text).substr(before).starts_with(kByteOrderMark)) {
        text.erase(before, kByteOrderMark.size());
    }
    unpacked_ += got;
    const std::int64_t packed = gzoffset(file_.get());
    if (unpacked_ > std::clamp(packed * kMostRatio, kAlwaysUnpacked, kMostUnpacked) && isGzipped()) {
        throw Error(path_.string() +
                    " unpacks to over 500 times its size, or over 256 GiB, which is beyond the limit. "
                    "If you trust it, unpack it with gunzip first.");
    }
    if (limit_) {
        limit_->check(isGzipped() ? unpacked_ : size_, path_);
    }
    reportProgress("Reading", packed, size_);
    return text.size() > before;
}

InputFile::int_type InputFile::underflow() {
    piece_.clear();
    const bool more = appendTo(piece_);
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return more ? traits_type::to_int_type(piece_.front()) : traits_type::eof();
}

}  // namespace slicescope
