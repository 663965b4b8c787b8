#include "collector/agent/stacks/own_python.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "collector/agent/pointers/modules.h"
#include "collector/base/error.h"

namespace slicescope::agent {
namespace {

/// A plugin's interpreter may be hidden from the rest of the program. The handle is kept, and the library
/// with it.
void* interpreterHandle() {
    if (dlsym(RTLD_DEFAULT, "PyCode_Type") == nullptr) {
        for (const Module& module : loadedModules()) {
            if (module.path.find("libpython3") != std::string::npos) {
                return dlopen(module.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
            }
        }
    }
    return RTLD_DEFAULT;
}

struct DirectMemory {
    template <class Value>
    bool read(python::Address address, Value& value) const {
        std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
        return true;
    }
};

/// Shutting down frees the states of daemon threads, though not their frames. So the one word that is read
/// from the state counts only if the interpreter still runs afterwards.
struct LiveMemory {
    python::Address topFrame;
    int (*isInitialized)();

    template <class Value>
    bool read(python::Address address, Value& value) const {
        return DirectMemory().read(address, value) && (address != topFrame || isInitialized() != 0);
    }
};

}  // namespace

std::unique_ptr<OwnPython> OwnPython::find() {
    void* const handle = interpreterHandle();
    auto own = std::make_unique<OwnPython>();
    own->isInitialized_ = reinterpret_cast<int (*)()>(dlsym(handle, "Py_IsInitialized"));
    own->stateOfThread_ = reinterpret_cast<void* (*)()>(dlsym(handle, "PyGILState_GetThisThreadState"));
    std::optional<python::Interpreter> interpreter;
    const python::ReadMemory read = std::bind_front(&OwnPython::copy, own.get());
    if (own->isInitialized_ != nullptr && own->stateOfThread_ != nullptr) {
        try {
            interpreter = python::findInterpreter(
                [handle](const char* name) {
                    return python::Symbol{reinterpret_cast<python::Address>(dlsym(handle, name))};
                },
                read);
        } catch (const Error&) {
            // The recorder finds the same, and gives the reason.
        }
        own->scratch_ = OpenFile();
    }
    // The program must not find our failures in its own next dlerror().
    dlerror();
    if (!interpreter) {
        return nullptr;
    }
    own->reader_.emplace(*interpreter, read);
    return own;
}

bool OwnPython::copy(python::Address from, void* to, std::size_t bytes) {
    if (!scratch_) {
        scratch_ = OpenFile(memfd_create("slicescope-frames", MFD_CLOEXEC));
    }
    const auto wanted = static_cast<ssize_t>(bytes);
    return pwrite(scratch_.get(), reinterpret_cast<const void*>(from), bytes, 0) == wanted &&
           pread(scratch_.get(), to, bytes, 0) == wanted;
}

python::Address OwnPython::ownState() const {
    return isInitialized_() != 0 ? reinterpret_cast<python::Address>(stateOfThread_()) : 0;
}

template <class HashOf>
std::uint64_t OwnPython::hashFrames(python::Address state, HashOf hashOf) const {
    const python::Layout& layout = reader_->interpreter().layout;
    const LiveMemory memory{state + layout.frame, isInitialized_};
    std::uint64_t hash = 0;
    python::walkFrames(layout, state, memory, [&](const python::Position& position) {
        hash = (hash ^ hash >> 29U ^ hashOf(position)) * 0x9E3779B97F4A7C15U;
    });
    return hash;
}

std::optional<std::uint64_t> OwnPython::fingerprint() const {
    const python::Address state = ownState();
    if (state == 0 || !isProven_) {
        return state == 0 ? std::optional<std::uint64_t>(0) : std::nullopt;
    }
    return hashFrames(state, [](const python::Position& position) {
        return position.code ^ static_cast<std::uint64_t>(position.offset) << 44U;
    });
}

std::uint64_t OwnPython::codeIdentity() const {
    const python::Address state = isProven_ ? ownState() : 0;
    const python::Layout& layout = reader_->interpreter().layout;
    return state == 0 ? 0 : hashFrames(state, [&](const python::Position& position) {
        python::Address file = 0;
        python::Address lines = 0;
        DirectMemory().read(position.code + layout.file, file);
        DirectMemory().read(position.code + layout.lineTable, lines);
        return 3 * file + 5 * lines;
    });
}

std::optional<std::vector<python::Frame>> OwnPython::nameDirectly(python::Address state) {
    const python::Layout& layout = reader_->interpreter().layout;
    const LiveMemory memory{state + layout.frame, isInitialized_};
    std::vector<python::Position> positions;
    if (!python::walkFrames(layout, state, memory,
                            [&](const python::Position& position) { positions.push_back(position); })) {
        return std::nullopt;
    }
    std::ranges::reverse(positions);
    return reader_->name(positions, [](python::Address from, void* to, std::size_t bytes) {
        std::memcpy(to, reinterpret_cast<const void*>(from), bytes);
        return true;
    });
}

std::vector<python::Frame> OwnPython::frames() {
    const python::Address state = ownState();
    if (state == 0) {
        return {};
    }
    std::optional<std::vector<python::Frame>> named;
    if (isProven_) {
        named = nameDirectly(state);
    } else if (const auto positions = reader_->positionsOf(state)) {
        named = reader_->name(*positions);
    }
    std::vector<python::Frame> frames = std::move(named).value_or(std::vector<python::Frame>());
    scratch_ = OpenFile();
    isProven_ = isProven_ || !frames.empty();
    return frames;
}

}  // namespace slicescope::agent
