#include "collector/agent/memory/call_site.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <vector>

#include "collector/base/open_file.h"

namespace slicescope::agent {
namespace {

/// Enough to get out of CUDA's libraries, while it bounds the cost of each allocation.
constexpr std::size_t kMaxFrames = 40;

template <class Item>
std::vector<Item> readItems(const OpenFile& file, std::uint64_t offset, std::size_t count) {
    std::vector<Item> items(count);
    const ssize_t bytes = pread(file.get(), items.data(), count * sizeof(Item), static_cast<off_t>(offset));
    items.resize(bytes > 0 ? bytes / sizeof(Item) : 0);
    return items;
}

/// From the file's full symbol table. The loader knows only exported names, and so neither a program's own
/// functions nor those of a CUDA runtime that is linked into it.
std::string functionInFile(const char* path, std::uint64_t address) {
    // A symbol table may be huge, and the memory is the program's.
    constexpr std::size_t kSymbolsAtOnce = 4096;
    constexpr std::size_t kMaxName = 1024;
    const OpenFile file(open(path, O_RDONLY | O_CLOEXEC));
    const auto header = readItems<Elf64_Ehdr>(file, 0, 1);
    if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0) {
        return "";
    }
    const auto sections = readItems<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum);
    const auto table = std::ranges::find(sections, Elf64_Word{SHT_SYMTAB}, &Elf64_Shdr::sh_type);
    if (table == sections.end() || table->sh_link >= sections.size()) {
        return "";
    }
    const std::size_t count = table->sh_size / sizeof(Elf64_Sym);
    for (std::size_t first = 0; first < count; first += kSymbolsAtOnce) {
        const auto symbols = readItems<Elf64_Sym>(file, table->sh_offset + first * sizeof(Elf64_Sym),
                                                  std::min(kSymbolsAtOnce, count - first));
        if (symbols.empty()) {
            break;
        }
        for (const Elf64_Sym& symbol : symbols) {
            if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && address - symbol.st_value < symbol.st_size) {
                const auto name =
                    readItems<char>(file, sections[table->sh_link].sh_offset + symbol.st_name, kMaxName);
                return {name.begin(), std::ranges::find(name, '\0')};
            }
        }
    }
    return "";
}

bool startsWithAny(std::string_view text, std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [text](std::string_view start) { return text.starts_with(start); });
}

/// Also the templates in the runtime's header, such as `_Z17cudaMallocManagedIfE...`.
bool isOfRuntime(std::string_view function) {
    if (function.starts_with("_Z")) {
        function.remove_prefix(std::min(function.find_first_not_of("_ZNL0123456789"), function.size()));
    }
    return startsWithAny(function, {"cudaMalloc", "cudaHost", "cudaLaunch", "__cudaLaunch", "cudart",
                                    "__cudart", "libcudart"});
}

CallSites::Site lookUp(std::uintptr_t address, const void* cuptiModule) {
    Dl_info found{};
    Dl_info own{};
    link_map* module = nullptr;
    if (dladdr1(reinterpret_cast<void*>(address), &found, reinterpret_cast<void**>(&module),
                RTLD_DL_LINKMAP) == 0 ||
        dladdr(reinterpret_cast<void*>(&isOfRuntime), &own) == 0 || found.dli_fbase == own.dli_fbase ||
        module == cuptiModule) {
        return {};
    }
    const std::string_view path = found.dli_fname;
    const std::string_view name = path.substr(path.rfind('/') + 1);
    if (startsWithAny(name, {"libcuda.", "libcudart"})) {
        return {};
    }
    const std::uintptr_t offset = address - module->l_addr;
    const std::string function =
        found.dli_sname != nullptr
            ? found.dli_sname
            : functionInFile(module->l_name[0] != '\0' ? module->l_name : "/proc/self/exe", offset);
    if (!function.empty()) {
        return isOfRuntime(function) ? CallSites::Site{} : CallSites::Site{function, std::string(name)};
    }
    std::array<char, 24> suffix{};
    std::snprintf(suffix.data(), suffix.size(), "+0x%zx", offset);
    return {std::string(name) + suffix.data(), std::string(name)};
}

/// Passes the address of each frame, from the innermost on, for as long as `visit` returns true.
template <class Visit>
void walkStack(Visit visit) {
    std::pair<Visit&, std::size_t> walk(visit, 0);
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* state) {
            auto& [onFrame, frames] = *static_cast<decltype(walk)*>(state);
            // The return address may already belong to the next function.
            return onFrame(_Unwind_GetIP(context) - 1) && ++frames < kMaxFrames ? _URC_NO_REASON
                                                                                : _URC_END_OF_STACK;
        },
        &walk);
}

}  // namespace

CallSites::CallSites(void* cupti) {
    if (cupti != nullptr) {
        dlinfo(cupti, RTLD_DI_LINKMAP, static_cast<void*>(&cuptiModule_));
    }
}

std::vector<std::uintptr_t> CallSites::callers() {
    std::vector<std::uintptr_t> frames;
    frames.reserve(kMaxFrames);
    walkStack([&](std::uintptr_t address) {
        frames.push_back(address);
        return true;
    });
    return frames;
}

const CallSites::Site& CallSites::here() {
    const Site* site = &siteAt(0);
    walkStack([&](std::uintptr_t address) { return (site = &siteAt(address))->function.empty(); });
    return *site;
}

std::string CallSites::nameOf(const std::vector<std::uintptr_t>& callers) {
    for (const std::uintptr_t address : callers) {
        if (const Site& site = siteAt(address); !site.function.empty()) {
            return site.function;
        }
    }
    return "";
}

const CallSites::Site& CallSites::siteAt(std::uintptr_t address) {
    std::unique_lock lock(mutex_);
    if (const auto known = sites_.find(address); known != sites_.end()) {
        return known->second;
    }
    lock.unlock();
    Site site = lookUp(address, cuptiModule_);
    lock.lock();
    return sites_.try_emplace(address, std::move(site)).first->second;
}

}  // namespace slicescope::agent
