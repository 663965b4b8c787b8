#pragma once

#include <map>
#include <memory>
#include <optional>

#include "collector/sources/stacks/code_map.h"
#include "collector/sources/stacks/unwind_image.h"

namespace slicescope {

/// An executable or a library. It is read and never mapped, since a mapped file that is overwritten would
/// crash us. Addresses are the file's own. For one thread at a time.
class ElfFile {
public:
    struct Extent {
        std::uint64_t start = 0;
        std::uint64_t size = 0;
    };

    /// Null if it cannot be read.
    static std::unique_ptr<ElfFile> open(const CodeMap& code, const Mapping& mapping);

    Elf* elf() const { return elf_.get(); }
    /// It can be unwound only from the addresses that loadUnwindingAt() has been given.
    Elf* elfForUnwinding();
    void loadUnwindingAt(std::uint64_t address);
    /// What the loader added to its addresses, given one of its executable mappings.
    std::uint64_t biasOf(const Mapping& mapping) const;
    /// Of all that is loaded.
    Extent extent() const { return extent_; }

    std::map<std::string, Extent, std::less<>> exports() const;
    /// Mangled. Empty if no symbol covers the address.
    std::string functionAt(std::uint64_t address);
    bool isStripped() const;

private:
    struct Function {
        std::uint64_t start;
        std::uint32_t size;
        std::uint32_t name;
    };
    struct Segment {
        std::uint64_t offset;
        std::uint64_t bytes;
        std::uint64_t address;
    };

    bool readSegments();
    void indexFunctions();

    OpenFile file_;
    std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, nullptr};
    std::optional<std::unique_ptr<UnwindImage>> image_;
    Extent extent_;
    std::vector<Segment> code_;
    /// Sorted. elfutils would search a million symbols one by one, for each address.
    std::optional<std::vector<Function>> functions_;
    /// Where their names lie in the file. Those of PyTorch take 100 MB, so each is read when it is needed.
    std::uint64_t names_ = 0;
};

}  // namespace slicescope
