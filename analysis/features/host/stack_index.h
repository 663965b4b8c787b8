#pragma once

#include "analysis/features/host/own_code.h"
#include "analysis/table/analysis.h"

namespace slicescope::host {

/// The line of the user's that a stack leads to. Its texts are safe to print.
struct Site {
    /// Empty if there is none.
    std::string function;
    std::string file;
    int line = 0;

    /// Such as `load_batch (train.py:41)`.
    std::string label() const;
    auto operator<=>(const Site&) const = default;
};

/// What a thread was doing, as far as its state and its stack tell.
enum class Activity : std::uint8_t {
    Unknown,
    Working,
    Preempted,
    Gil,
    Timer,
    Device,
    Socket,
    Queue,
    Disk,
    Gpu,
    Sleep,
    OffCpu
};

/// What is asked of each stack of a trace, worked out once.
class StackIndex {
public:
    explicit StackIndex(const Catalog& catalog);

    /// The innermost frame of the user's own code, or else of a package that is no framework. 0 for none.
    StackId ownFrameOf(StackId stack) const { return entries_[stack].own; }
    /// With no frame of the user's, it is the innermost that has a name.
    Site siteOf(StackId stack) const;
    /// What the user's line was in, such as `PIL's Image.resize`. Empty if it was in no library.
    std::string calleeOf(StackId stack) const;
    /// The frame that names it; 0 for none.
    StackId calleeFrameOf(StackId stack) const;
    /// The frame of PyTorch's that waits for autograd's threads, or 0.
    StackId backwardFrameOf(StackId stack) const { return entries_[stack].backward; }
    bool isOwn(StackId frame) const {
        return ownerships_[stacks_.all()[frame].location] == Ownership::Own || ownFrameOf(frame) == frame;
    }

    Activity activityOf(ThreadState state, StackId stack) const;
    /// What a sleeping thread waited for, such as `a socket`. Empty if unknown.
    std::string objectOf(StackId stack) const;
    /// Safe to print, and never empty: code with no symbol goes by its file, in brackets.
    std::string nameOf(const Location& location) const;

private:
    struct Entry {
        StackId own = 0;
        Ownership ownership = Ownership::Framework;
        StackId python = 0;
        StackId backward = 0;
    };

    const Catalog& catalog_;
    const StackTable& stacks_;
    /// By LocationId.
    std::vector<Ownership> ownerships_;
    /// By StackId.
    std::vector<Entry> entries_;
};

const StackIndex& stackIndexOf(const Analysis& analysis);

}  // namespace slicescope::host
