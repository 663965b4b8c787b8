#pragma once

#include <functional>

#include "collector/sources/stacks/code_files.h"
#include "collector/sources/stacks/stack_copy.h"

namespace slicescope {

struct Unwound {
    /// The innermost first. Those of callers lie within their call instructions.
    std::vector<std::uint64_t> addresses;
    /// It reached the thread's first function, or the frame that it was to stop at.
    bool isWhole = false;
    /// How far up the stack it got; 0 if it read nothing.
    std::uint64_t highestRead = 0;
};

/// Follows copies of one process's stacks by the tables in its files, so it needs no frame pointers.
class Unwinder {
public:
    using IsLast = std::function<bool(std::uint64_t address)>;

    explicit Unwinder(CodeFiles& files);
    ~Unwinder();

    Unwound unwind(const StackCopy& stack, const CodeMap& code, const IsLast& isLast);

private:
    class Session;

    CodeFiles& files_;
    std::unique_ptr<Session> session_;
};

}  // namespace slicescope
