#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "collector/attach/basics.h"
#include "collector/attach/elf_object.h"
#include "collector/platform/mappings.h"

namespace slicescope::attach {

/// The target's glibc and loader, as they were at one moment.
class Runtime {
public:
    /// Empty while the loader is at work, since its list of libraries may then be half changed.
    static std::optional<Runtime> inspect(pid_t pid, const Memory& memory);

    /// Reads the loader's present state. Thread ids are those of the target's pid namespace.
    bool loaderIsLockedByOtherThan(pid_t thread) const;
    bool loaderMayBeInUseBy(pid_t thread) const;

    /// Code in which a thread may hold a lock that loading a library needs.
    bool isDelicate(Address code) const;
    /// In a library that replaces malloc.
    bool isAllocator(Address code) const;
    bool isGlibc(Address code) const;

    /// A function of the loaded library that has this file name.
    std::optional<Address> findLoaded(const std::string& fileName, const std::string& function) const;
    /// A function of the library for which dlopen returned `handle`.
    std::optional<Address> findIn(Address handle, const std::string& function) const;
    bool knowsLibraryAs(const std::string& name) const;

    const std::vector<Mapping>& mappings() const { return mappings_; }

    Address dlopen = 0;
    std::uint64_t dlopenFlags = 0;
    /// 0 before glibc 2.34 in a program without libdl.
    Address dlerror = 0;
    Address errnoLocation = 0;
    /// Code that makes the system call rt_sigreturn.
    Address signalReturn = 0;

private:
    struct Library {
        Address bias;
        Address dynamicSection;
        Address name;
        Mapping file;
    };

    Runtime(const Memory& memory, const std::string& folder);
    void listLibraries();
    void findFunctions();
    void findSignalReturn(const std::string& libcPath);
    std::vector<pid_t> lockHolders() const;
    bool listIsConsistent() const;
    bool isIn(const std::set<std::string>& paths, Address code) const;
    ElfObject symbolsOf(const Library& library) const;

    const Memory* memory_;
    Address debugState_ = 0;
    Symbol loaderState_;
    std::vector<Mapping> mappings_;
    std::vector<Library> libraries_;
    std::set<std::string> glibcPaths_;
    std::set<std::string> allocatorPaths_;
};

}  // namespace slicescope::attach
