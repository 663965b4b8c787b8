#pragma once

#include <unordered_map>

#include "collector/sources/stacks/elf_file.h"
#include "collector/sources/stacks/named_frame.h"

namespace slicescope {

class SourceLines;

/// The files that stacks lead through, each read once for all processes. For one thread at a time.
class CodeFiles {
public:
    CodeFiles();
    ~CodeFiles();

    /// Null for code that was generated, and for a file that cannot be read.
    ElfFile* fileOf(const CodeMap& code, const Mapping& mapping);
    /// The function at the address and those inlined there, the outermost first. There is always one.
    const std::vector<NamedFrame>& framesAt(const CodeMap& code, const Mapping& mapping,
                                            std::uint64_t address);

private:
    struct Entry {
        std::unique_ptr<ElfFile> file;
        std::unique_ptr<SourceLines> lines;
        /// By the file's own address.
        std::unordered_map<std::uint64_t, std::vector<NamedFrame>> frames;
    };

    Entry& entryOf(const CodeMap& code, const Mapping& mapping);

    /// By inode and path.
    std::map<std::pair<std::uint64_t, std::string>, Entry> entries_;
};

}  // namespace slicescope
