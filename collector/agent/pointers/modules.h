#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace slicescope::agent {

struct AddressRange {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;

    bool contains(std::uintptr_t address) const { return address >= start && address < end; }
};

/// The executable or a library, as it was when the loader was asked.
struct Module {
    /// Empty for the executable.
    std::string path;
    std::uintptr_t base = 0;
    AddressRange whole;
    /// Its writable segments, with the part that the loader has since made read-only.
    std::vector<AddressRange> data;
};

std::vector<Module> loadedModules();
/// Grows whenever a library is loaded.
std::uint64_t moduleLoads();

/// The address of the word through which a library calls another's function, or 0. Takes a handle of dlopen.
std::uintptr_t importSlotOf(void* library, std::string_view function);

/// Waits until the module is fully loaded, and keeps it so.
class PinnedModule {
public:
    explicit PinnedModule(const Module& module);
    PinnedModule(const PinnedModule&) = delete;
    PinnedModule& operator=(const PinnedModule&) = delete;
    ~PinnedModule();

    /// False if it has been unloaded.
    explicit operator bool() const { return isPinned_; }
    void* handle() const { return handle_; }

private:
    void* handle_;
    bool isPinned_ = false;
};

}  // namespace slicescope::agent
