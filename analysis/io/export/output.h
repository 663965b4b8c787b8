#pragma once

#include "analysis/io/export/saving.h"

namespace slicescope {

/// Where a result goes: a file, written whole or not at all, or else a pipe, a device or standard output.
class Output {
public:
    /// Throws Error at once if the file may not be written, so that no work is wasted.
    explicit Output(Destination destination = {});

    void write(std::string_view content) const;
    /// If the source throws, a file stays as it was.
    void stream(const ByteSource& source) const;

    /// The file that a link leads to. Throws Error if there is none to replace, as with a pipe.
    const std::filesystem::path& file() const;
    bool mayReplace() const { return destination_.mayReplace; }

private:
    enum class Kind { File, StandardOutput, Stream };

    void resolve();

    Destination destination_;
    Kind kind_ = Kind::File;
};

}  // namespace slicescope
