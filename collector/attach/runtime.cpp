#include "collector/attach/runtime.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <algorithm>
#include <cstring>

#include "collector/attach/machine.h"
#include "collector/platform/processes.h"

namespace slicescope::attach {
namespace {

/// Far above any real program: these bound what is read of the target's memory, which may be damaged.
constexpr std::size_t maxLibraries = 16384;
constexpr std::size_t maxLoaderState = 64 << 10;
constexpr std::size_t maxLibcCode = 16 << 20;

/// Before 2.34, the files are named after the release: libc-2.27.so.
bool isGlibcPart(const Mapping& file, const std::string& part) {
    return file.fileName().starts_with(part + ".so.") || file.fileName().starts_with(part + "-2.");
}

Error unknownRuntime(const std::string& missing) {
    return Error("its C library has no " + missing + "; start it with `slicescope run -- COMMAND`");
}

Symbol require(const ElfObject& object, const std::string& name) {
    if (const auto symbol = object.find(name)) {
        return *symbol;
    }
    throw unknownRuntime(name);
}

}  // namespace

Runtime::Runtime(const Memory& memory, const std::string& folder) : memory_(&memory) {
    const Address loaderBase = auxiliaryValue(folder, AT_BASE);
    const Address programHeaders = auxiliaryValue(folder, AT_PHDR);
    if (programHeaders == 0) {
        throw Vanished();
    }
    // A loader that was run as a command is itself the program.
    const Address base = loaderBase != 0 ? loaderBase : programHeaders - sizeof(Elf64_Ehdr);
    const ElfObject loader = ElfObject::at(memory, base);
    debugState_ = require(loader, "_r_debug").address;
    loaderState_ = require(loader, "_rtld_global");
}

std::optional<Runtime> Runtime::inspect(pid_t pid, const Memory& memory) {
    const std::string folder = liveFolderOf(pid);
    Runtime runtime(memory, folder);
    if (!runtime.listIsConsistent()) {
        return std::nullopt;
    }
    runtime.mappings_ = mappingsOf(folder);
    try {
        runtime.listLibraries();
    } catch (const BadAddress&) {
        return std::nullopt;
    }
    runtime.findFunctions();
    return runtime;
}

void Runtime::listLibraries() {
    auto next = reinterpret_cast<Address>(memory_->read<r_debug>(debugState_).r_map);
    for (std::size_t count = 0; next != 0; ++count) {
        if (count == maxLibraries) {
            throw BadAddress();
        }
        const auto link = memory_->read<link_map>(next);
        const auto dynamicSection = reinterpret_cast<Address>(link.l_ld);
        if (const Mapping* file = mappingAt(mappings_, dynamicSection)) {
            libraries_.push_back(
                {link.l_addr, dynamicSection, reinterpret_cast<Address>(link.l_name), *file});
        }
        next = reinterpret_cast<Address>(link.l_next);
    }
}

void Runtime::findFunctions() {
    const auto part = [&](const std::string& name) {
        return std::ranges::find_if(libraries_,
                                    [&](const Library& one) { return isGlibcPart(one.file, name); });
    };
    const auto libc = part("libc");
    if (libc == libraries_.end()) {
        throw unknownRuntime("entry in the loader's list");
    }
    for (auto library = libraries_.begin(); library != libraries_.end(); ++library) {
        const Mapping& file = library->file;
        if (library == libc || isGlibcPart(file, "libdl") || isGlibcPart(file, "libpthread") ||
            file.fileName().starts_with("ld-") || file.path == "[vdso]") {
            glibcPaths_.insert(file.path);
        } else if (library < libc && symbolsOf(*library).find("malloc")) {
            allocatorPaths_.insert(file.path);
        }
    }

    const ElfObject libcSymbols = symbolsOf(*libc);
    const auto libdl = libcSymbols.find("dlopen") ? libc : part("libdl");
    dlopenFlags = RTLD_NOW;
    if (libdl != libraries_.end()) {
        dlopen = require(symbolsOf(*libdl), "dlopen").address;
        dlerror = require(symbolsOf(*libdl), "dlerror").address;
    } else {
        constexpr std::uint64_t likeDlopen = 0x80000000;
        dlopen = require(libcSymbols, "__libc_dlopen_mode").address;
        dlopenFlags |= likeDlopen;
    }
    errnoLocation = require(libcSymbols, "__errno_location").address;
    findSignalReturn(libc->file.path);
}

void Runtime::findSignalReturn(const std::string& libcPath) {
    for (const std::string& path : {std::string("[vdso]"), libcPath}) {
        for (const Mapping& mapping : mappings_) {
            if (!mapping.executable || mapping.path != path) {
                continue;
            }
            const Bytes code =
                memory_->readArray<char>(mapping.start, std::min(mapping.end - mapping.start, maxLibcCode));
            if (const auto offset = machine::findSignalReturn({code.data(), code.size()})) {
                signalReturn = mapping.start + *offset;
                return;
            }
        }
    }
    throw unknownRuntime("code to return from a signal");
}

// The loader's locks are recursive mutexes in _rtld_global. Their places change with each release, but a
// held one is easy to recognise. Unlike r_debug, they also cover constructors and dl_iterate_phdr.
std::vector<pid_t> Runtime::lockHolders() const {
    const Bytes state =
        memory_->readArray<char>(loaderState_.address, std::min(loaderState_.size, maxLoaderState));
    std::vector<pid_t> holders;
    decltype(pthread_mutex_t::__data) mutex{};
    for (std::size_t offset = 0; offset + sizeof mutex <= state.size(); offset += sizeof(Address)) {
        std::memcpy(&mutex, &state[offset], sizeof mutex);
        if (mutex.__kind == PTHREAD_MUTEX_RECURSIVE && (mutex.__lock == 1 || mutex.__lock == 2) &&
            mutex.__count > 0 && mutex.__owner > 0 && mutex.__nusers == 1) {
            holders.push_back(mutex.__owner);
        }
    }
    return holders;
}

bool Runtime::listIsConsistent() const {
    const auto state = memory_->read<std::array<char, sizeof(r_debug)>>(debugState_);
    Address first = 0;
    int change = 0;
    std::memcpy(&first, &state[offsetof(r_debug, r_map)], sizeof first);
    std::memcpy(&change, &state[offsetof(r_debug, r_state)], sizeof change);
    return first != 0 && change == r_debug::RT_CONSISTENT;
}

bool Runtime::loaderIsLockedByOtherThan(pid_t thread) const {
    return std::ranges::any_of(lockHolders(), [&](pid_t holder) { return holder != thread; });
}

bool Runtime::loaderMayBeInUseBy(pid_t thread) const {
    const std::vector<pid_t> holders = lockHolders();
    return holders.empty() ? !listIsConsistent() : std::ranges::count(holders, thread) > 0;
}

bool Runtime::isIn(const std::set<std::string>& paths, Address code) const {
    const Mapping* mapping = mappingAt(mappings_, code);
    return mapping != nullptr && paths.contains(mapping->path);
}

bool Runtime::isAllocator(Address code) const { return isIn(allocatorPaths_, code); }

bool Runtime::isGlibc(Address code) const { return isIn(glibcPaths_, code); }

bool Runtime::isDelicate(Address code) const {
    const Mapping* mapping = mappingAt(mappings_, code);
    // libgcc's unwinder has a lock of its own, and the driver's locks are unknown to us.
    return mapping == nullptr || isGlibc(code) || isAllocator(code) ||
           mapping->fileName().starts_with("libcuda.so") || mapping->fileName().starts_with("libgcc_s");
}

ElfObject Runtime::symbolsOf(const Library& library) const {
    return {*memory_, library.bias, library.dynamicSection};
}

std::optional<Address> Runtime::findLoaded(const std::string& fileName, const std::string& function) const {
    for (const Library& library : libraries_) {
        if (library.file.fileName() == fileName) {
            if (const auto symbol = symbolsOf(library).find(function)) {
                return symbol->address;
            }
        }
    }
    return std::nullopt;
}

std::optional<Address> Runtime::findIn(Address handle, const std::string& function) const {
    const auto link = memory_->read<link_map>(handle);
    const auto symbol = ElfObject(*memory_, link.l_addr, reinterpret_cast<Address>(link.l_ld)).find(function);
    return symbol ? std::optional(symbol->address) : std::nullopt;
}

bool Runtime::knowsLibraryAs(const std::string& name) const {
    return std::ranges::any_of(libraries_, [&](const Library& library) {
        try {
            return memory_->readText(library.name, name.size() + 1) == name;
        } catch (const BadAddress&) {
            return false;  // It has been unloaded.
        }
    });
}

}  // namespace slicescope::attach
