#include "collector/sources/threads/python_watch.h"

#include <pthread.h>
#include <sys/syscall.h>

#include <filesystem>
#include <ranges>

#include "collector/base/error.h"
#include "collector/base/monotonic_clock.h"
#include "collector/platform/processes.h"
#include "collector/sources/stacks/elf_file.h"

namespace slicescope {
namespace {

template <class Value>
Value valueIn(pid_t pid, std::uint64_t address) {
    Value value{};
    readMemoryOf(pid, address, &value, sizeof value);
    return value;
}

/// Where the C library keeps a thread's id behind its pthread_t, as our own thread shows. Python has the id
/// itself only from 3.11 on, and not after a fork.
std::uint64_t offsetOfThreadId() {
    const auto words = valueIn<std::array<pid_t, 256>>(getpid(), pthread_self());
    return (std::ranges::find(words, syscall(SYS_gettid)) - words.begin()) * sizeof(pid_t);
}

/// The executable comes first, since the library uses the copies that it may have of its variables.
std::vector<Mapping> mayHoldPython(pid_t pid, const CodeMap& code) {
    std::error_code gone;
    const std::string executable = std::filesystem::read_symlink(liveFolderOf(pid) + "/exe", gone);
    std::vector<Mapping> found;
    for (const Mapping& mapping : code.mappings()) {
        if (mapping.path == executable || mapping.fileName().starts_with("libpython")) {
            found.insert(mapping.path == executable ? found.begin() : found.end(), mapping);
        }
    }
    return found;
}

}  // namespace

void PythonWatch::lookFor(ProcessView& view) {
    const std::vector<Mapping> candidates = view.pythonStacks ? candidates_ : mayHoldPython(pid_, *view.code);
    if (std::exchange(candidates_, candidates) == candidates) {
        return;
    }
    std::map<std::string, python::Symbol, std::less<>> symbols;
    for (const Mapping& mapping : candidates) {
        if (const std::unique_ptr<ElfFile> file = ElfFile::open(*view.code, mapping)) {
            for (const auto& [name, extent] : file->exports()) {
                symbols.try_emplace(name, python::Symbol{file->biasOf(mapping) + extent.start, extent.size});
                if (name == "PyEval_EvalCode") {
                    statics_ = {file->biasOf(mapping) + file->extent().start, file->extent().size};
                }
            }
        }
    }
    if (!symbols.contains("PyCode_Type")) {
        return;
    }
    view.evaluator = symbols["_PyEval_EvalFrameDefault"];
    statics_ = symbols["_PyRuntime"].size > 0 ? symbols["_PyRuntime"] : statics_;
    if (!mayReadMemoryOf(pid_)) {
        view.pythonStacks = {
            "its memory may not be read. Run slicescope as root, or set kernel.yama.ptrace_scope to 1"};
        return;
    }
    const python::ReadMemory read = [pid = pid_](python::Address from, void* to, std::size_t bytes) {
        return readMemoryOf(pid, from, to, bytes) == bytes;
    };
    try {
        if (const auto interpreter =
                python::findInterpreter([&](const char* name) { return symbols[name]; }, read)) {
            reader_.emplace(*interpreter, read);
            view.pythonVersion = "3." + std::to_string(interpreter->layout.minor);
            view.pythonStacks = Availability{};
        }
    } catch (const Error& error) {
        view.pythonStacks = {error.what()};
    }
}

void PythonWatch::list() {
    static const std::uint64_t offset = offsetOfThreadId();
    if (std::exchange(hasListed_, true)) {
        return;
    }
    threads_.clear();
    // A state that is made for a new thread has its maker's id at first. The older one comes later in the
    // list.
    for (const python::ThreadEntry& entry : reader_->threads()) {
        threads_[valueIn<pid_t>(pid_, entry.pthread + offset)] = entry;
    }
    threads_.erase(0);
    nextSearch_ = monotonicNow() + (threads_.empty() ? 0 : kSecond / 20);
}

python::Address PythonWatch::stateOf(pid_t thread) {
    const auto known = threads_.find(thread);
    if (known != threads_.end()
            ? valueIn<python::Address>(pid_, known->second.state + reader_->interpreter().layout.pthread) !=
                  known->second.pthread
            : monotonicNow() >= nextSearch_) {
        list();
    }
    return threads_.contains(thread) ? threads_[thread].state : 0;
}

PythonWatch::Positions PythonWatch::positionsOf(pid_t thread) {
    const python::Address state = reader_ ? stateOf(thread) : 0;
    Positions positions = std::vector<python::Position>();
    // A call that returns meanwhile leaves a dangling pointer, or from 3.11 on may leave one that leads to
    // nothing.
    for (int attempt = 0; state != 0 && attempt < 3 && (!positions || positions->empty()); ++attempt) {
        positions = reader_->positionsOf(state);
    }
    return positions;
}

bool PythonWatch::fill(RawStack& stack, const Positions& before, const Positions& after) {
    if (!before || !after) {
        return false;
    }
    if (before->empty() || after->empty()) {
        return before->empty() == after->empty();
    }
    const auto isSameCall = [&](std::size_t depth) {
        return depth < std::min(before->size(), after->size()) &&
               (*before)[depth].frame == (*after)[depth].frame &&
               (*before)[depth].code == (*after)[depth].code;
    };
    // A frame that has returned leads to none, or to others that have.
    std::optional<std::vector<python::Frame>> frames = isSameCall(0) ? reader_->name(*before) : std::nullopt;
    if (!frames) {
        return false;
    }
    stack.python = std::move(*frames);
    if (before != after) {
        const auto same =
            static_cast<std::size_t>(std::ranges::mismatch(*before, *after).in1 - before->begin());
        stack.lastingFrames = same + (isSameCall(same) ? 1 : 0);
    }
    return true;
}

bool PythonWatch::awaitsGil(const BlockedCall& call) const {
    // Python's other locks are on the heap or on a stack.
    return call.isFutex() && statics_.holds(call.arguments[0]);
}

pid_t PythonWatch::gilHolder(const BlockedCall& call) {
    if (!reader_) {
        return 0;
    }
    // The GIL's last holder comes shortly before its conditions and mutexes, whose sizes vary.
    std::array<python::Address, 28> words{};
    if (const python::Address current = reader_->interpreter().currentThread; current != 0) {
        words[0] = valueIn<python::Address>(pid_, current);
    } else {
        words = valueIn<decltype(words)>(pid_, call.arguments[0] / 8 * 8 - sizeof words);
    }
    for (int attempt = 0; attempt < 2; ++attempt, list()) {
        for (const std::uint64_t word : std::views::reverse(words)) {
            const auto holder =
                std::ranges::find(threads_, word, [](const auto& entry) { return entry.second.state; });
            if (holder != threads_.end()) {
                return holder->first;
            }
        }
    }
    return 0;
}

}  // namespace slicescope
