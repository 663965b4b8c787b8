#include "collector/sources/stacks/stack_namer.h"

#include <ranges>
#include <span>

namespace slicescope {
namespace {

/// An agent's stack starts in the agent, and leads through CUPTI and the driver.
std::vector<std::uint64_t> outsideTracer(const std::vector<std::uint64_t>& addresses, const CodeMap& code) {
    const auto outermost = std::find_if(addresses.rbegin(), addresses.rend(), [&](std::uint64_t address) {
        const Mapping* const mapping = code.at(address);
        return mapping != nullptr &&
               (mapping == code.at(addresses.front()) || mapping->fileName().starts_with("libcuda.so"));
    });
    return {outermost.base(), addresses.end()};
}

NamedFrame missing(const char* what) { return {.function = what, .kind = Location::Kind::Missing}; }

}  // namespace

std::vector<NamedFrame> StackNamer::name(const RawStack& stack, const CodeMap& code,
                                         python::Symbol evaluator) {
    const auto runsPython = [&](std::uint64_t address) {
        return !stack.python.empty() && evaluator.holds(address);
    };
    Unwound native = stack.copy ? unwinder_.unwind(*stack.copy, code, runsPython)
                                : Unwound{outsideTracer(stack.addresses, code), true};
    flaws_.cutStacks += native.isWhole ? 0 : 1;
    std::vector<std::uint64_t>& addresses = native.addresses;
    std::size_t pythonFrames = stack.python.size();
    bool hasMoved = false;
    if (!stack.python.empty()) {
        const auto entry = std::ranges::find_if(addresses, runsPython);
        // Then the two stacks are not of one moment.
        addresses.erase(entry == addresses.end() && native.isWhole ? addresses.begin() : entry,
                        addresses.end());
        // The interpreter's own way to a library says nothing. What it does by itself may, such as collecting
        // garbage.
        const auto library = std::find_if(addresses.rbegin(), addresses.rend(), [&](std::uint64_t address) {
            return code.at(address) != code.at(evaluator.address);
        });
        if (library != addresses.rend() || stack.lastingFrames) {
            addresses.erase(library.base(), addresses.end());
        }
        hasMoved = stack.lastingFrames && !addresses.empty();
        pythonFrames = hasMoved ? std::min(pythonFrames, *stack.lastingFrames) : pythonFrames;
    }
    std::vector<NamedFrame> frames;
    for (const auto& [function, line] : std::span(stack.python).first(pythonFrames)) {
        frames.push_back({function->name, "", function->file, line, Location::Kind::Python});
    }
    if (hasMoved) {
        frames.push_back(missing("[short calls]"));
    } else if (!native.isWhole && !addresses.empty()) {
        frames.push_back(missing("[callers not read]"));
    }
    appendNative(frames, addresses, code);
    if (stack.leaf) {
        frames.push_back(*stack.leaf);
    }
    return frames;
}

void StackNamer::appendNative(std::vector<NamedFrame>& frames, const std::vector<std::uint64_t>& addresses,
                              const CodeMap& code) {
    for (const std::uint64_t address : std::views::reverse(addresses)) {
        const Mapping* const mapping = code.at(address);
        if (mapping == nullptr) {
            continue;
        }
        if (mapping->inode != 0 && judgedInodes_.insert(mapping->inode).second) {
            if (const ElfFile* const file = files_.fileOf(code, *mapping);
                file == nullptr || file->isStripped()) {
                (file == nullptr ? flaws_.unreadFiles : flaws_.strippedFiles).insert(mapping->path);
            }
        }
        for (const NamedFrame& frame : files_.framesAt(code, *mapping, address)) {
            // A run of frames that have nothing but the same file is one.
            if (!frame.function.empty() || frames.empty() || frames.back() != frame) {
                frames.push_back(frame);
            }
        }
    }
}

}  // namespace slicescope
