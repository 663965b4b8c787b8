#include "collector/attach/elf_object.h"

#include <elf.h>

namespace slicescope::attach {
namespace {

/// Far above any real library: these bound a walk through the target's memory, which may be damaged.
constexpr std::uint64_t maxDynamicEntries = 4096;
constexpr std::uint64_t maxChainLength = 1024;
using Word = std::uint32_t;

}  // namespace

ElfObject::ElfObject(const Memory& memory, Address bias, Address dynamicSection)
    : memory_(memory), bias_(bias) {
    for (std::uint64_t index = 0; dynamicSection != 0 && index < maxDynamicEntries; ++index) {
        const auto entry = memory.read<Elf64_Dyn>(dynamicSection + index * sizeof(Elf64_Dyn));
        // The loader relocates these in place, unless the section is read-only.
        const Address table = entry.d_un.d_ptr + (entry.d_un.d_ptr < bias ? bias : 0);
        switch (entry.d_tag) {
            case DT_NULL: return;
            case DT_SYMTAB: symbols_ = table; break;
            case DT_STRTAB: names_ = table; break;
            case DT_GNU_HASH: gnuHash_ = table; break;
            case DT_HASH: systemVHash_ = table; break;
            default: break;
        }
    }
}

ElfObject ElfObject::at(const Memory& memory, Address base) {
    const auto header = memory.read<Elf64_Ehdr>(base);
    for (const Elf64_Phdr& segment : memory.readArray<Elf64_Phdr>(base + header.e_phoff, header.e_phnum)) {
        if (segment.p_type == PT_DYNAMIC) {
            return {memory, base, base + segment.p_vaddr};
        }
    }
    return {memory, base, 0};
}

std::optional<Symbol> ElfObject::find(std::string_view name) const {
    if (gnuHash_ != 0) {
        return findByGnuHash(name);
    }
    return systemVHash_ != 0 ? findBySystemVHash(name) : std::nullopt;
}

std::optional<Symbol> ElfObject::findByGnuHash(std::string_view name) const {
    const auto [bucketCount, firstHashed, filterWords, filterShift] =
        memory_.read<std::array<Word, 4>>(gnuHash_);
    if (bucketCount == 0) {
        return std::nullopt;
    }
    Word hash = 5381;
    for (const unsigned char letter : name) {
        hash = hash * 33 + letter;
    }
    const Address buckets = gnuHash_ + 4 * sizeof(Word) + filterWords * sizeof(Address);
    const Address chains = buckets + bucketCount * sizeof(Word);
    const std::uint64_t first = memory_.read<Word>(buckets + hash % bucketCount * sizeof(Word));
    for (std::uint64_t index = first; first != 0 && index < first + maxChainLength; ++index) {
        const auto link = memory_.read<Word>(chains + (index - firstHashed) * sizeof(Word));
        if (const auto symbol = (link | 1) == (hash | 1) ? definition(index, name) : std::nullopt) {
            return symbol;
        }
        if ((link & 1) != 0) {
            break;
        }
    }
    return std::nullopt;
}

std::optional<Symbol> ElfObject::findBySystemVHash(std::string_view name) const {
    const auto bucketCount = memory_.read<Word>(systemVHash_);
    if (bucketCount == 0) {
        return std::nullopt;
    }
    Word hash = 0;
    for (const unsigned char letter : name) {
        hash = (hash << 4) + letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const Address buckets = systemVHash_ + 2 * sizeof(Word);
    const Address chains = buckets + bucketCount * sizeof(Word);
    auto index = memory_.read<Word>(buckets + hash % bucketCount * sizeof(Word));
    for (std::uint64_t steps = 0; index != 0 && steps < maxChainLength; ++steps) {
        if (const auto symbol = definition(index, name)) {
            return symbol;
        }
        index = memory_.read<Word>(chains + index * sizeof(Word));
    }
    return std::nullopt;
}

std::optional<Symbol> ElfObject::definition(std::uint64_t index, std::string_view name) const {
    const auto symbol = memory_.read<Elf64_Sym>(symbols_ + index * sizeof(Elf64_Sym));
    if (symbol.st_shndx == SHN_UNDEF || memory_.readText(names_ + symbol.st_name, name.size() + 1) != name) {
        return std::nullopt;
    }
    return Symbol{bias_ + symbol.st_value, symbol.st_size};
}

}  // namespace slicescope::attach
