#include "collector/sources/stacks/unwind_image.h"

#include <dwarf.h>
#include <gelf.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <string_view>

namespace slicescope {
namespace {

std::optional<GElf_Shdr> sectionNamed(Elf* elf, std::string_view wanted) {
    std::size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
        GElf_Shdr header{};
        gelf_getshdr(section, &header);
        if (const char* const name = elf_strptr(elf, names, header.sh_name);
            name != nullptr && name == wanted) {
            return header;
        }
    }
    return std::nullopt;
}

}  // namespace

std::unique_ptr<UnwindImage> UnwindImage::open(int file, Elf* whole) {
    // A version and three encodings, the address of `.eh_frame`, and the number of entries.
    constexpr std::uint64_t kIndexHeader = 12;
    constexpr std::array<char, 4> kUsualIndex{1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                              DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const auto index = sectionNamed(whole, ".eh_frame_hdr");
    const auto frames = sectionNamed(whole, ".eh_frame");
    const auto names = sectionNamed(whole, ".shstrtab");
    GElf_Ehdr header;
    struct stat status {};
    if (!index || !frames || !names || sectionNamed(whole, ".debug_frame") || index->sh_size < kIndexHeader ||
        index->sh_offset % alignof(IndexEntry) != 0 || gelf_getehdr(whole, &header) == nullptr ||
        fstat(file, &status) != 0) {
        return nullptr;
    }
    const auto size = static_cast<std::size_t>(status.st_size);
    void* const start =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) {
        return nullptr;
    }
    madvise(start, size, MADV_NOHUGEPAGE);
    auto image = std::make_unique<UnwindImage>();
    image->file_ = file;
    image->bytes_ = {static_cast<char*>(start), Unmap{size}};
    if (!image->read(0, sizeof header) || !image->read(header.e_phoff, header.e_phnum * sizeof(GElf_Phdr)) ||
        !image->read(header.e_shoff, header.e_shnum * sizeof(GElf_Shdr)) ||
        !image->read(names->sh_offset, names->sh_size) || !image->read(index->sh_offset, index->sh_size)) {
        return nullptr;
    }
    const char* const table = image->bytes_.get() + index->sh_offset;
    const std::uint32_t entries = image->wordAt(index->sh_offset + 8);
    if (!std::equal(kUsualIndex.begin(), kUsualIndex.end(), table) ||
        entries > (index->sh_size - kIndexHeader) / sizeof(IndexEntry)) {
        return nullptr;
    }
    image->index_ = {reinterpret_cast<const IndexEntry*>(table + kIndexHeader), entries};
    image->indexAddress_ = index->sh_addr;
    image->toOffset_ = frames->sh_offset - frames->sh_addr;
    image->elf_ = {elf_memory(image->bytes_.get(), size), elf_end};
    return image->elf_ ? std::move(image) : nullptr;
}

void UnwindImage::load(std::uint64_t address) {
    const auto next = std::ranges::upper_bound(index_, static_cast<std::int64_t>(address - indexAddress_), {},
                                               [](IndexEntry entry) { return std::int64_t{entry.function}; });
    if (next != index_.begin()) {
        const std::uint64_t record = indexAddress_ + toOffset_ + std::prev(next)->record;
        loadRecord(record);
        // Its second word leads back to the record that it has in common with others.
        loadRecord(record + 4 - wordAt(record + 4));
    }
}

void UnwindImage::loadRecord(std::uint64_t offset) {
    // Each begins with its length, which is 0 here until it has been read.
    if (wordAt(offset) == 0 && read(offset, 4)) {
        read(offset + 4, wordAt(offset));
    }
}

bool UnwindImage::read(std::uint64_t offset, std::uint64_t bytes) {
    const std::size_t size = bytes_.get_deleter().bytes;
    return offset <= size && bytes <= size - offset &&
           pread(file_, bytes_.get() + offset, bytes, static_cast<off_t>(offset)) ==
               static_cast<ssize_t>(bytes);
}

std::uint32_t UnwindImage::wordAt(std::uint64_t offset) const {
    std::uint32_t word = 0;
    if (offset <= bytes_.get_deleter().bytes - sizeof word) {
        std::memcpy(&word, bytes_.get() + offset, sizeof word);
    }
    return word;
}

void UnwindImage::Unmap::operator()(char* start) const { munmap(start, bytes); }

}  // namespace slicescope
