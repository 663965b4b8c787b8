#pragma once

#include <atomic>
#include <memory>

#include "collector/base/open_file.h"
#include "collector/python/stack_reader.h"

namespace slicescope::agent {

/// The Python frames of the calling thread. They cannot change while it is in a call of CUDA's, whoever has
/// the GIL.
class OwnPython {
public:
    /// Null if the process has no interpreter that can be read. It takes the dynamic loader's lock.
    static std::unique_ptr<OwnPython> find();

    /// The same for the same frames and lines, and 0 for none. Nothing until frames() has shown that the
    /// interpreter is laid out as we expect, since this reads its memory directly.
    std::optional<std::uint64_t> fingerprint() const;
    /// Tells the frames' code from other code that has got the same addresses since. It takes several times
    /// as long, as no cache holds what it reads.
    std::uint64_t codeIdentity() const;
    /// The outermost first. For one thread at a time.
    std::vector<python::Frame> frames();
    std::uintptr_t evaluator() const { return reader_->interpreter().evaluator.address; }

private:
    /// 0 for a thread that has never run Python, and for all once the interpreter is shutting down.
    python::Address ownState() const;
    template <class HashOf>
    std::uint64_t hashFrames(python::Address state, HashOf hashOf) const;
    /// The kernel does the copying, so a wrong address is an error and no crash.
    bool copy(python::Address from, void* to, std::size_t bytes);
    /// It reads no other objects directly than codeIdentity() does, and saves two system calls for each
    /// frame.
    std::optional<std::vector<python::Frame>> nameDirectly(python::Address state);

    int (*isInitialized_)() = nullptr;
    void* (*stateOfThread_)() = nullptr;
    /// Open only while it is used, as the program may close descriptors that it does not know.
    OpenFile scratch_;
    std::optional<python::StackReader> reader_;
    std::atomic<bool> isProven_ = false;
};

}  // namespace slicescope::agent
