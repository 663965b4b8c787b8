#include "collector/sources/stacks/elf_file.h"

#include <gelf.h>
#include <sys/auxv.h>
#include <sys/mman.h>

namespace slicescope {
namespace {

/// Every process has the same one, and it is no file.
OpenFile copyOfVdso(const Mapping& theirs) {
    OpenFile file(memfd_create("vdso", MFD_CLOEXEC));
    const auto* const own = reinterpret_cast<const char*>(getauxval(AT_SYSINFO_EHDR));
    return write(file.get(), own, theirs.end - theirs.start) > 0 ? std::move(file) : OpenFile();
}

struct SymbolTable {
    Elf_Scn* section = nullptr;
    GElf_Shdr header{};
};

SymbolTable tableOf(Elf* elf, GElf_Word type) {
    SymbolTable table;
    while ((table.section = elf_nextscn(elf, table.section)) != nullptr &&
           (gelf_getshdr(table.section, &table.header) == nullptr || table.header.sh_type != type)) {
    }
    return table;
}

template <class Visit>
void forEachDefined(const SymbolTable& table, Visit visit) {
    Elf_Data* const data = table.section != nullptr ? elf_getdata(table.section, nullptr) : nullptr;
    GElf_Sym symbol;
    for (int index = 0; data != nullptr && gelf_getsym(data, index, &symbol) != nullptr; ++index) {
        if (symbol.st_shndx != SHN_UNDEF) {
            visit(symbol);
        }
    }
}

}  // namespace

std::unique_ptr<ElfFile> ElfFile::open(const CodeMap& code, const Mapping& mapping) {
    [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
    auto opened = std::make_unique<ElfFile>();
    opened->file_ = mapping.path == "[vdso]" ? copyOfVdso(mapping) : code.open(mapping);
    opened->elf_ = {elf_begin(opened->file_.get(), ELF_C_READ, nullptr), elf_end};
    return opened->elf_ && opened->readSegments() ? std::move(opened) : nullptr;
}

Elf* ElfFile::elfForUnwinding() {
    if (!image_) {
        image_ = UnwindImage::open(file_.get(), elf());
    }
    return *image_ ? (*image_)->elf() : elf();
}

void ElfFile::loadUnwindingAt(std::uint64_t address) {
    if (elfForUnwinding() != elf()) {
        (*image_)->load(address);
    }
}

bool ElfFile::readSegments() {
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(elf(), index, &segment) != nullptr; ++index) {
        if (segment.p_type == PT_LOAD) {
            // As libdwfl reckons it.
            extent_.start = extent_.size == 0 ? segment.p_vaddr & -segment.p_align : extent_.start;
            extent_.size = segment.p_vaddr + segment.p_memsz - extent_.start;
            if ((segment.p_flags & PF_X) != 0) {
                code_.push_back({segment.p_offset, segment.p_filesz, segment.p_vaddr});
            }
        }
    }
    return !code_.empty() && gelf_getclass(elf()) == ELFCLASS64;
}

std::uint64_t ElfFile::biasOf(const Mapping& mapping) const {
    const auto holding = std::ranges::find_if(
        code_, [&](const Segment& one) { return mapping.offset < one.offset + one.bytes; });
    const Segment& segment = holding != code_.end() ? *holding : code_.back();
    return mapping.start - mapping.offset + segment.offset - segment.address;
}

std::map<std::string, ElfFile::Extent, std::less<>> ElfFile::exports() const {
    std::map<std::string, Extent, std::less<>> all;
    const SymbolTable table = tableOf(elf(), SHT_DYNSYM);
    forEachDefined(table, [&](const GElf_Sym& symbol) {
        if (const char* const name = elf_strptr(elf(), table.header.sh_link, symbol.st_name)) {
            all[name] = {symbol.st_value, symbol.st_size};
        }
    });
    return all;
}

bool ElfFile::isStripped() const { return tableOf(elf(), SHT_SYMTAB).section == nullptr; }

void ElfFile::indexFunctions() {
    // A handle of its own, with which the raw table is freed.
    const std::unique_ptr<Elf, int (*)(Elf*)> own(elf_begin(file_.get(), ELF_C_READ, nullptr), elf_end);
    const SymbolTable table = tableOf(own.get(), isStripped() ? SHT_DYNSYM : SHT_SYMTAB);
    functions_.emplace();
    forEachDefined(table, [&](const GElf_Sym& symbol) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0) {
            functions_->push_back(
                {symbol.st_value, static_cast<std::uint32_t>(symbol.st_size), symbol.st_name});
        }
    });
    std::ranges::stable_sort(*functions_, {}, &Function::start);
    GElf_Shdr names{};
    gelf_getshdr(elf_getscn(own.get(), table.header.sh_link), &names);
    names_ = names.sh_offset;
}

std::string ElfFile::functionAt(std::uint64_t address) {
    constexpr std::size_t kLongestName = 8192;
    if (!functions_) {
        indexFunctions();
    }
    std::string best;
    auto function = std::ranges::upper_bound(*functions_, address, {}, &Function::start);
    // Of several names for one function, such as `__read` and `read`, the shortest is the public one.
    for (int left = 8; left > 0 && function != functions_->begin(); --left) {
        --function;
        if (address - function->start >= function->size) {
            break;
        }
        std::string name(kLongestName, 0);
        const ssize_t bytes =
            pread(file_.get(), name.data(), name.size(), static_cast<off_t>(names_ + function->name));
        name.resize(bytes > 0 ? std::min({name.find('\0'), name.find('@'), name.size()}) : 0);
        best = best.empty() || name.size() < best.size() ? name : best;
    }
    return best;
}

}  // namespace slicescope
