#pragma once

#include <set>

#include "collector/sources/stacks/raw_stack.h"
#include "collector/sources/stacks/unwinder.h"

namespace slicescope {

/// Turns one process's raw stacks into named frames. Python's come first, and then the native ones beneath
/// the innermost of them.
class StackNamer {
public:
    struct Flaws {
        std::int64_t cutStacks = 0;
        std::set<std::string> strippedFiles;
        std::set<std::string> unreadFiles;
    };

    explicit StackNamer(CodeFiles& files) : files_(files), unwinder_(files) {}

    /// The outermost first. `evaluator` is the function that runs Python's bytecode.
    std::vector<NamedFrame> name(const RawStack& stack, const CodeMap& code, python::Symbol evaluator);
    const Flaws& flaws() const { return flaws_; }

private:
    void appendNative(std::vector<NamedFrame>& frames, const std::vector<std::uint64_t>& addresses,
                      const CodeMap& code);

    CodeFiles& files_;
    Unwinder unwinder_;
    Flaws flaws_;
    std::set<std::uint64_t> judgedInodes_;
};

}  // namespace slicescope
