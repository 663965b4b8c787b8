#include "collector/agent/pointers/word_swaps.h"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>

#include "collector/agent/clock.h"
#include "collector/agent/pointers/word_reader.h"
#include "collector/base/blocked_signals.h"
#include "collector/platform/mappings.h"

namespace slicescope::agent {
namespace {

/// The recording starts only after the search. This is enough for some gigabytes.
constexpr Nanos kLongestHeapSearch = 3 * kSecond;

/// Swaps to carry out, in one direction.
struct Exchanges {
    std::span<const WordSwaps::Swap> swaps;
    std::span<const Redirection> redirections;
    std::uintptr_t libraryBase = 0;
    bool isBack = false;

    void carryOut(const WordSwaps::Swap& swap) const {
        const Redirection& redirection = redirections[swap.redirection];
        const std::uintptr_t base = swap.isSymbol ? libraryBase : 0;
        std::uintptr_t expected = (isBack ? redirection.to : redirection.from) - base;
        std::atomic_ref(*reinterpret_cast<std::uintptr_t*>(swap.address))
            .compare_exchange_strong(expected, (isBack ? redirection.from : redirection.to) - base);
    }
};

bool exchangeInModule(const Exchanges& exchanges, const Module& module) {
    const PinnedModule pinned(module);
    if (!pinned) {
        return true;
    }
    const std::vector<Mapping> mappings = mappingsOf("/proc/self");
    const auto pageBytes = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    for (const WordSwaps::Swap& swap : exchanges.swaps) {
        const Mapping* const mapping = mappingAt(mappings, swap.address);
        if (mapping == nullptr) {
            continue;
        }
        void* const page = reinterpret_cast<void*>(swap.address / pageBytes * pageBytes);
        const int rights = PROT_READ | (mapping->executable ? PROT_EXEC : 0);
        if (mapping->writable) {
            exchanges.carryOut(swap);
        } else if (mprotect(page, pageBytes, rights | PROT_WRITE) == 0) {
            exchanges.carryOut(swap);
            mprotect(page, pageBytes, rights);
        } else {
            return false;
        }
    }
    return true;
}

/// The program may unmap such a word at any time. So a process of our own, which shares the memory but not
/// the signal handlers, takes the fault. Returns false if there can be none.
bool exchangeInHeap(Exchanges exchanges) {
    const auto run = [](void* given) {
        struct sigaction leave {};
        leave.sa_handler = _exit;
        sigset_t faults;
        sigemptyset(&faults);
        for (const int fault : {SIGSEGV, SIGBUS}) {
            sigaction(fault, &leave, nullptr);
            sigaddset(&faults, fault);
        }
        sigprocmask(SIG_UNBLOCK, &faults, nullptr);
        for (Exchanges& left = *static_cast<Exchanges*>(given); !left.swaps.empty();) {
            const WordSwaps::Swap& swap = left.swaps.front();
            left.swaps = left.swaps.subspan(1);
            left.carryOut(swap);
        }
        return 0;
    };
    // Room for a signal's frame with the widest vector registers, and for the loader to bind a function.
    constexpr std::size_t kStackBytes = std::size_t{256} << 10;
    std::vector<std::max_align_t> stack(kStackBytes / sizeof(std::max_align_t));
    const AllSignalsBlocked blocked;
    while (const std::size_t left = exchanges.swaps.size()) {
        // With no signal at its end, the program's own waits for children never see it.
        const pid_t child =
            clone(run, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | CLONE_FILES, &exchanges);
        if (child > 0) {
            waitpid(child, nullptr, __WALL);
        }
        if (exchanges.swaps.size() == left) {
            return false;
        }
    }
    return true;
}

const Module* moduleAt(const std::vector<Module>& modules, std::uintptr_t address) {
    const auto found = std::ranges::find_if(
        modules, [address](const Module& module) { return module.whole.contains(address); });
    return found != modules.end() ? &*found : nullptr;
}

}  // namespace

WordSwaps::WordSwaps(const void* inLibrary, std::span<const Redirection> redirections)
    : modules_(loadedModules()), redirections_(redirections) {
    if (const Module* const library = moduleAt(modules_, reinterpret_cast<std::uintptr_t>(inLibrary))) {
        library_ = *library;
    }
}

bool WordSwaps::swapSymbols() {
    const std::size_t first = swaps_.size();
    for (std::uint32_t index = 0; index < redirections_.size(); ++index) {
        const std::uintptr_t function = redirections_[index].from;
        Dl_info found{};
        const Elf64_Sym* symbol = nullptr;
        if (library_.whole.contains(function) &&
            dladdr1(reinterpret_cast<void*>(function), &found,
                    reinterpret_cast<void**>(const_cast<Elf64_Sym**>(&symbol)), RTLD_DL_SYMENT) != 0 &&
            symbol != nullptr && library_.base + symbol->st_value == function) {
            swaps_.push_back({reinterpret_cast<std::uintptr_t>(&symbol->st_value), index, true});
        }
    }
    return exchange(first, false);
}

bool WordSwaps::swapAt(std::uintptr_t address) {
    swaps_.push_back({address, 0, false});
    return exchange(swaps_.size() - 1, false);
}

bool WordSwaps::swapInModules() {
    // Anew, for a library that was loaded before the symbols were swapped.
    modules_ = loadedModules();
    const std::size_t first = swaps_.size();
    const WordReader reader;
    for (const Module& module : modules_) {
        if (module.base == library_.base ||
            module.whole.contains(reinterpret_cast<std::uintptr_t>(&moduleAt))) {
            continue;
        }
        for (const AddressRange& range : module.data) {
            reader.read(range, [this](std::uintptr_t address, std::span<const std::uintptr_t> words) {
                find(address, words);
                return true;
            });
        }
    }
    return exchange(first, false);
}

std::string WordSwaps::swapInHeap() {
    std::vector<AddressRange> ranges;
    for (const Mapping& mapping : mappingsOf("/proc/self")) {
        if (mapping.writable && !mapping.shared && !mapping.path.starts_with('/')) {
            ranges.push_back({mapping.start, mapping.end});
        }
    }
    // The largest are images and tensors.
    std::ranges::sort(ranges, {}, [](const AddressRange& range) { return range.end - range.start; });
    const std::size_t first = swaps_.size();
    const WordReader reader;
    const Nanos deadline = readClock(CLOCK_MONOTONIC) + kLongestHeapSearch;
    const bool isWhole = std::ranges::all_of(ranges, [&](const AddressRange& range) {
        return reader.read(range, [&](std::uintptr_t address, std::span<const std::uintptr_t> words) {
            find(address, words);
            return readClock(CLOCK_MONOTONIC) < deadline;
        });
    });
    // A module's zeroed data is among those ranges, and so are the frames of this very search.
    constexpr std::uintptr_t kOwnFrames = std::uintptr_t{16} << 10;
    const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    const auto unwanted = std::ranges::remove_if(
        swaps_.begin() + static_cast<std::ptrdiff_t>(first), swaps_.end(), [&](const Swap& swap) {
            return moduleAt(modules_, swap.address) != nullptr ||
                   AddressRange{frame - kOwnFrames, frame + kOwnFrames / 16}.contains(swap.address);
        });
    swaps_.erase(unwanted.begin(), unwanted.end());
    if (!exchange(first, false)) {
        return "it keeps addresses of the driver's functions on its heap, and may not start the process that "
               "swaps them";
    }
    return isWhole ? ""
                   : "its memory is too large to search all of it for addresses of the driver's functions";
}

void WordSwaps::restore() {
    exchange(0, true);
    swaps_.clear();
}

void WordSwaps::find(std::uintptr_t address, std::span<const std::uintptr_t> words) {
    if (redirections_.empty()) {
        return;
    }
    const std::uintptr_t lowest = redirections_.front().from;
    const std::uintptr_t spread = redirections_.back().from - lowest;
    for (const std::uintptr_t& word : words) {
        if (word - lowest > spread) {
            continue;
        }
        if (const auto found = std::ranges::lower_bound(redirections_, word, {}, &Redirection::from);
            found->from == word) {
            swaps_.push_back({address + (&word - words.data()) * sizeof word,
                              static_cast<std::uint32_t>(found - redirections_.begin())});
        }
    }
}

bool WordSwaps::exchange(std::size_t first, bool isBack) const {
    bool isWhole = true;
    for (auto left = std::span(swaps_).subspan(first); !left.empty();) {
        const Module* const module = moduleAt(modules_, left.front().address);
        const auto end = std::ranges::find_if(
            left, [&](const Swap& swap) { return moduleAt(modules_, swap.address) != module; });
        const Exchanges exchanges{{left.begin(), end}, redirections_, library_.base, isBack};
        isWhole &= module != nullptr ? exchangeInModule(exchanges, *module) : exchangeInHeap(exchanges);
        left = {end, left.end()};
    }
    return isWhole;
}

}  // namespace slicescope::agent
