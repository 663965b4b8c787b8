#include "collector/sources/stacks/source_lines.h"

#include <dwarf.h>

#include <filesystem>

#include "collector/base/demangle.h"
#include "collector/base/function_name.h"

namespace slicescope {
namespace {

/// All of it is read into memory.
constexpr std::uint64_t kMostDebugBytes = std::uint64_t{512} << 20;

std::uint64_t unloadedBytesOf(Elf* file) {
    std::uint64_t bytes = 0;
    GElf_Shdr header;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(file, section)) != nullptr;) {
        if (gelf_getshdr(section, &header) != nullptr && header.sh_type == SHT_PROGBITS &&
            (header.sh_flags & SHF_ALLOC) == 0) {
            bytes += header.sh_size;
        }
    }
    return bytes;
}

std::string textOf(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    const char* const text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
    return text != nullptr ? text : "";
}

Dwarf_Word numberOf(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
    return number;
}

std::string pathIn(Dwarf_Die& unit, const char* file) {
    return file == nullptr ? ""
                           : (std::filesystem::path(textOf(unit, DW_AT_comp_dir)) / file).lexically_normal();
}

/// Moves to the block or the inlined call within it that holds the address.
bool descend(Dwarf_Die& scope, std::uint64_t address) {
    Dwarf_Die child;
    for (int status = dwarf_child(&scope, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
        if (dwarf_haspc(&child, address) == 1) {
            scope = child;
            return true;
        }
    }
    return false;
}

}  // namespace

SourceLines::SourceLines(Elf* file) {
    if (unloadedBytesOf(file) <= kMostDebugBytes) {
        dwarf_.reset(dwarf_begin_elf(file, DWARF_C_READ, nullptr));
    }
    Dwarf_Die entry;
    for (Dwarf_CU* unit = nullptr;
         dwarf_ && dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &entry, nullptr) == 0;) {
        cover(units_, entry);
    }
}

void SourceLines::cover(Ranges& ranges, Dwarf_Die entry) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
        // The linker moves what it discards to 0.
        if (start != 0 && start < end) {
            ranges.try_emplace(end, Covered{start, entry});
        }
    }
}

Dwarf_Die* SourceLines::find(Ranges& ranges, std::uint64_t address) {
    const auto found = ranges.upper_bound(address);
    return found != ranges.end() && found->second.start <= address ? &found->second.entry : nullptr;
}

Dwarf_Die* SourceLines::functionAt(Dwarf_Die& unit, std::uint64_t address) {
    const auto [known, isNew] = functions_.try_emplace(dwarf_dieoffset(&unit));
    if (isNew) {
        dwarf_getfuncs(
            &unit,
            [](Dwarf_Die* function, void* ranges) -> int {
                cover(*static_cast<Ranges*>(ranges), *function);
                return DWARF_CB_OK;
            },
            &known->second, 0);
    }
    return find(known->second, address);
}

std::vector<NamedFrame> SourceLines::at(std::uint64_t address) {
    constexpr int kMostScopes = 128;
    Dwarf_Die* const unit = find(units_, address);
    Dwarf_Line* const line = unit != nullptr ? dwarf_getsrc_die(unit, address) : nullptr;
    Dwarf_Files* files = nullptr;
    if (line == nullptr || dwarf_getsrcfiles(unit, &files, nullptr) != 0) {
        return {};
    }
    std::vector<NamedFrame> frames(1);
    const Dwarf_Die* const function = functionAt(*unit, address);
    Dwarf_Die scope = function != nullptr ? *function : Dwarf_Die{};
    for (int depth = 0; function != nullptr && depth < kMostScopes && descend(scope, address); ++depth) {
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
            frames.back().file =
                pathIn(*unit, dwarf_filesrc(files, numberOf(scope, DW_AT_call_file), nullptr, nullptr));
            frames.back().line = static_cast<int>(numberOf(scope, DW_AT_call_line));
            const std::string symbol = textOf(scope, DW_AT_linkage_name);
            frames.push_back(
                {briefFunctionName(symbol.empty() ? textOf(scope, DW_AT_name) : demangle(symbol))});
        }
    }
    frames.back().file = pathIn(*unit, dwarf_linesrc(line, nullptr, nullptr));
    dwarf_lineno(line, &frames.back().line);
    return frames;
}

}  // namespace slicescope
