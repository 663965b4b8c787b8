#include "collector/agent/pointers/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <span>

namespace slicescope::agent {
namespace {

/// A child that is forked meanwhile would inherit the loader's lock for good, so a fork waits for this.
void forEachLoaded(int (*visit)(dl_phdr_info*, std::size_t, void*), void* data) {
    static std::mutex mutex;
    [[maybe_unused]] static const int registered =
        pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
    const std::lock_guard lock(mutex);
    dl_iterate_phdr(visit, data);
}

}  // namespace

std::vector<Module> loadedModules() {
    std::vector<Module> modules;
    forEachLoaded(
        [](dl_phdr_info* library, std::size_t, void* list) {
            Module module{library->dlpi_name, library->dlpi_addr, {UINTPTR_MAX, 0}};
            for (const Elf64_Phdr& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
                const std::uintptr_t start = module.base + segment.p_vaddr;
                if (segment.p_type != PT_LOAD) {
                    continue;
                }
                module.whole = {std::min(module.whole.start, start), start + segment.p_memsz};
                if ((segment.p_flags & PF_W) != 0) {
                    module.data.push_back({start, module.whole.end});
                }
            }
            static_cast<std::vector<Module>*>(list)->push_back(std::move(module));
            return 0;
        },
        &modules);
    return modules;
}

std::uint64_t moduleLoads() {
    std::uint64_t loads = 0;
    forEachLoaded(
        [](dl_phdr_info* library, std::size_t, void* count) {
            *static_cast<std::uint64_t*>(count) = library->dlpi_adds;
            return 1;
        },
        &loads);
    return loads;
}

std::uintptr_t importSlotOf(void* library, std::string_view function) {
    const link_map* map = nullptr;
    if (dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) {
        return 0;
    }
    // glibc has added the library's base to these addresses.
    const auto entry = [&](Elf64_Sxword tag) -> std::uintptr_t {
        const Elf64_Dyn* found = map->l_ld;
        while (found->d_tag != tag && found->d_tag != DT_NULL) {
            ++found;
        }
        return found->d_tag == tag ? found->d_un.d_val : 0;
    };
    const auto* const symbols = reinterpret_cast<const Elf64_Sym*>(entry(DT_SYMTAB));
    const auto* const names = reinterpret_cast<const char*>(entry(DT_STRTAB));
    for (const auto& [table, bytes] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
        for (const Elf64_Rela& relocation : std::span(reinterpret_cast<const Elf64_Rela*>(entry(table)),
                                                      entry(bytes) / sizeof(Elf64_Rela))) {
            if (names + symbols[ELF64_R_SYM(relocation.r_info)].st_name == function) {
                return map->l_addr + relocation.r_offset;
            }
        }
    }
    return 0;
}

PinnedModule::PinnedModule(const Module& module)
    : handle_(dlopen(module.path.empty() ? nullptr : module.path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
    const link_map* loaded = nullptr;
    isPinned_ = handle_ != nullptr && dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0 &&
                loaded->l_addr == module.base;
}

PinnedModule::~PinnedModule() {
    if (handle_ != nullptr) {
        dlclose(handle_);
    }
}

}  // namespace slicescope::agent
