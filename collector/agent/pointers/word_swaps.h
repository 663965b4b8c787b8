#pragma once

#include <span>

#include "collector/agent/pointers/modules.h"

namespace slicescope::agent {

/// A function, and the one to call in its place.
struct Redirection {
    std::uintptr_t from = 0;
    std::uintptr_t to = 0;
};

/// Redirects calls into a library by swapping the words that hold its functions' addresses. It patches no
/// code and stops no thread: each swap is one atomic exchange, made only if the word still holds what was
/// found.
class WordSwaps {
public:
    /// The redirections are in order of `from`. If the heap is to be searched, they lie in our own static
    /// data, or they would be swapped themselves.
    WordSwaps(const void* inLibrary, std::span<const Redirection> redirections);

    /// The library's table of symbols, so that whoever looks a function up from now on is redirected.
    /// These two return false if memory could not be made writable.
    bool swapSymbols();
    /// The data of every other module.
    bool swapInModules();
    /// One word, which should hold the first redirection's `from`.
    bool swapAt(std::uintptr_t address);
    /// Heap and stacks. Returns why some may be left, without a full stop, or nothing.
    std::string swapInHeap();
    /// Swaps back what still holds our value.
    void restore();

    /// Holds no address of a function, lest it be found by the search.
    struct Swap {
        std::uintptr_t address = 0;
        std::uint32_t redirection = 0;
        /// A symbol's value counts from the library's base.
        bool isSymbol = false;
    };

private:
    /// Adds to swaps_ the words that equal a redirected function.
    void find(std::uintptr_t address, std::span<const std::uintptr_t> words);
    /// Carries out those from that index on. Returns false if some could not be tried.
    bool exchange(std::size_t first, bool isBack) const;

    std::vector<Module> modules_;
    Module library_;
    std::span<const Redirection> redirections_;
    std::vector<Swap> swaps_;
};

}  // namespace slicescope::agent
