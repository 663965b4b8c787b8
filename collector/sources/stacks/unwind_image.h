#pragma once

#include <libelf.h>

#include <cstdint>
#include <memory>
#include <span>

namespace slicescope {

/// A copy of an ELF file that is empty but for its headers, and for the call frame information that was asked
/// for. libdw would read all of that, which takes 40 MB for PyTorch.
class UnwindImage {
public:
    /// Null unless the file has the linker's usual index, and all its frames in `.eh_frame`. The descriptor
    /// must outlive the image.
    static std::unique_ptr<UnwindImage> open(int file, Elf* whole);

    Elf* elf() const { return elf_.get(); }
    /// Reads what unwinding from that address takes.
    void load(std::uint64_t address);

private:
    /// Both count from the start of `.eh_frame_hdr`.
    struct IndexEntry {
        std::int32_t function;
        std::int32_t record;
    };
    struct Unmap {
        std::size_t bytes;
        void operator()(char* start) const;
    };

    bool read(std::uint64_t offset, std::uint64_t bytes);
    /// 0 beyond the file.
    std::uint32_t wordAt(std::uint64_t offset) const;
    void loadRecord(std::uint64_t offset);

    int file_ = -1;
    std::unique_ptr<char, Unmap> bytes_;
    std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, nullptr};
    std::span<const IndexEntry> index_;
    std::uint64_t indexAddress_ = 0;
    /// What turns an address within `.eh_frame` into its place in the file.
    std::uint64_t toOffset_ = 0;
};

}  // namespace slicescope
