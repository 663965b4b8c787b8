#pragma once

#include <fmt/format.h>

#include <string>

#include "analysis/io/export/saving.h"

namespace slicescope {

/// Gathers small pieces of text, and passes them on in large ones.
class TextStream {
public:
    explicit TextStream(WriteBytes write) : write_(std::move(write)) {}

    TextStream& operator<<(std::string_view text) {
        buffer_.append(text);
        return *this;
    }
    TextStream& operator<<(std::int64_t number) {
        const fmt::format_int digits(number);
        return *this << std::string_view(digits.data(), digits.size());
    }

    void flushIfFull() {
        if (buffer_.size() >= kPieceBytes) {
            flush();
        }
    }
    void flush() {
        write_(buffer_);
        buffer_.clear();
    }

private:
    static constexpr std::size_t kPieceBytes = 256 << 10;

    WriteBytes write_;
    std::string buffer_;
};

/// Text that many events share, put together at its first use. It is never empty.
class TextCache {
public:
    explicit TextCache(std::size_t ids) : texts_(ids) {}

    template <class Compose>
    const std::string& of(std::size_t id, Compose compose) {
        if (texts_[id].empty()) {
            texts_[id] = compose();
        }
        return texts_[id];
    }

private:
    std::vector<std::string> texts_;
};

}  // namespace slicescope
