#include "collector/agent/stacks/call_places.h"

#include "collector/agent/clock.h"
#include "collector/agent/pointers/modules.h"
#include "collector/agent/threads.h"
#include "collector/events/call_kind.h"

namespace slicescope::agent {
namespace {

/// These bound the memory, and the search among the places of one depth.
constexpr std::uint32_t kMostPlaces = 32'768;
constexpr std::size_t kMostAlike = 512;

/// A program that is joined midway has deadlines to keep. But a range that it marks itself may be a single
/// frame, with no later one in which to learn its places.
bool sparesFrames(const Instructions& instructions) {
    const bool joinsMidway = instructions.isLate || instructions.startAt > readClock(CLOCK_MONOTONIC);
    return joinsMidway && !instructions.awaitsProfilerStart;
}

template <class Item>
void appendBytes(std::string& text, const Item& item) {
    text.append(reinterpret_cast<const char*>(&item), sizeof item);
}

/// Our reading of files must not be where a cancelled thread ends, nor change its errno.
class Unnoticed {
public:
    Unnoticed() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation_); }
    Unnoticed(const Unnoticed&) = delete;
    Unnoticed& operator=(const Unnoticed&) = delete;
    ~Unnoticed() {
        pthread_setcancelstate(cancellation_, nullptr);
        errno = error_;
    }

private:
    int error_ = errno;
    int cancellation_ = 0;
};

}  // namespace

CallPlaces::CallPlaces(Connection& connection)
    : outbox_(connection.outbox), budget_(sparesFrames(connection.instructions)) {
    lookForPython();
}

bool CallPlaces::isWanted(std::string_view function) {
    const CallKind kind = classifyCall(function);
    return isRecordedCall(function) && kind != CallKind::Query && kind != CallKind::EventRecord &&
           kind != CallKind::StreamWait;
}

void CallPlaces::lookForPython() {
    if (const std::uint64_t loads = ownedPython_ ? seenLoads_ : moduleLoads();
        std::exchange(seenLoads_, loads) != loads) {
        ownedPython_ = OwnPython::find();
        python_ = ownedPython_.get();
    }
}

std::uint32_t CallPlaces::here(const void* inner) {
    const auto depth = reinterpret_cast<std::uintptr_t>(inner);
    OwnPython* const python = python_;
    std::optional<std::uint64_t> fingerprint = python != nullptr ? python->fingerprint() : 0;
    std::unique_lock lock(mutex_);
    if (const auto alike = fingerprint ? known_.find({depth, *fingerprint}) : known_.end();
        alike != known_.end()) {
        if (const std::uint32_t id = recognise(alike->second, python);
            id != 0 || alike->second.size() >= kMostAlike) {
            return id;
        }
    }
    const Nanos start = readClock(CLOCK_MONOTONIC);
    if (places_ >= kMostPlaces || !budget_.allows(start)) {
        return 0;
    }
    const Unnoticed unnoticed;
    const Nanos onCpu = readClock(CLOCK_THREAD_CPUTIME_ID);
    const std::vector<python::Frame> frames =
        python != nullptr ? python->frames() : std::vector<python::Frame>();
    fingerprint = fingerprint ? fingerprint : python->fingerprint();
    // Unwinding takes the dynamic loader's lock, under which a library's constructor may be calling CUDA.
    lock.unlock();
    ReturnChain chain = ReturnChain::take(depth, frames.empty() ? 0 : python->evaluator());
    lock.lock();
    const std::uint32_t id = send(chain, frames);
    if (id != 0 && fingerprint) {
        known_[{depth, *fingerprint}].push_back({std::move(chain), id,
                                                 python != nullptr ? python->codeIdentity() : 0,
                                                 readClock(CLOCK_MONOTONIC_COARSE)});
    }
    budget_.spend(start, readClock(CLOCK_MONOTONIC) - start, readClock(CLOCK_THREAD_CPUTIME_ID) - onCpu);
    return id;
}

std::uint32_t CallPlaces::recognise(std::vector<Known>& alike, const OwnPython* python) {
    // A notebook's cell, when it is edited and run again, can get the addresses that it had.
    constexpr Nanos kTrustedFor = kSecond / 10;
    const auto known = std::ranges::find_if(alike, [](const Known& one) { return one.chain.isCurrent(); });
    if (known == alike.end()) {
        return 0;
    }
    if (const Nanos now = python != nullptr ? readClock(CLOCK_MONOTONIC_COARSE) : 0;
        now > known->checkedAt + kTrustedFor) {
        known->checkedAt = now;
        if (python->codeIdentity() != known->codeIdentity) {
            alike.erase(known);
            return 0;
        }
    }
    return known->id;
}

std::uint32_t CallPlaces::send(const ReturnChain& chain, const std::vector<python::Frame>& frames) {
    std::string text;
    for (const std::uint64_t address : chain.addresses()) {
        appendBytes(text, address);
    }
    for (const auto& [function, line] : frames) {
        const auto next = static_cast<std::uint32_t>(functions_.size());
        if (!functions_.contains(function) &&
            !outbox_.send(wire::PythonFunction{next}, function->name + '\0' + function->file)) {
            return 0;
        }
        appendBytes(text,
                    wire::Place::PythonFrame{functions_.try_emplace(function, next).first->second, line});
    }
    const wire::Place place{places_ + 1, threadId(), static_cast<std::uint32_t>(chain.addresses().size())};
    return outbox_.send(place, text) ? ++places_ : 0;
}

}  // namespace slicescope::agent
