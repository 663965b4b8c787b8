#include "collector/sources/stacks/code_files.h"

#include "collector/base/demangle.h"
#include "collector/base/function_name.h"
#include "collector/sources/stacks/source_lines.h"

namespace slicescope {

CodeFiles::CodeFiles() = default;
CodeFiles::~CodeFiles() = default;

CodeFiles::Entry& CodeFiles::entryOf(const CodeMap& code, const Mapping& mapping) {
    const auto [entry, isNew] = entries_.try_emplace({mapping.inode, mapping.path});
    if (isNew) {
        entry->second.file = ElfFile::open(code, mapping);
    }
    return entry->second;
}

ElfFile* CodeFiles::fileOf(const CodeMap& code, const Mapping& mapping) {
    return entryOf(code, mapping).file.get();
}

const std::vector<NamedFrame>& CodeFiles::framesAt(const CodeMap& code, const Mapping& mapping,
                                                   std::uint64_t address) {
    Entry& entry = entryOf(code, mapping);
    const std::uint64_t own = entry.file ? address - entry.file->biasOf(mapping) : 0;
    std::vector<NamedFrame>& frames = entry.frames[own];
    if (!frames.empty()) {
        return frames;
    }
    if (entry.file && !entry.lines) {
        entry.lines = std::make_unique<SourceLines>(entry.file->elf());
    }
    frames = entry.file ? entry.lines->at(own) : frames;
    frames.resize(std::max<std::size_t>(1, frames.size()));
    frames.front().function = entry.file ? briefFunctionName(demangle(entry.file->functionAt(own))) : "";
    for (NamedFrame& frame : frames) {
        frame.module = mapping.path.empty() ? "[generated code]" : mapping.path;
    }
    return frames;
}

}  // namespace slicescope
