#include "collector/agent/cupti/cupti_threads.h"

#include <sys/resource.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <fstream>
#include <memory>
#include <string>

#include "collector/agent/threads.h"

namespace slicescope::agent {
namespace {

constexpr int kLooksAtASpinner = 3;
constexpr int kLowestPriority = 19;

struct Started {
    /// 0 if this entry is free.
    std::atomic<std::uint32_t> thread;
    std::atomic<int> looksAwake;
};

/// CUPTI has three threads at most.
std::array<Started, 8> startedThreads;

/// Lists the calling thread until it ends, even by pthread_exit.
class Listing {
public:
    Listing() {
        for (Started& entry : startedThreads) {
            if (std::uint32_t free = 0; entry.thread.compare_exchange_strong(free, threadId())) {
                entry_ = &entry;
                break;
            }
        }
    }
    Listing(const Listing&) = delete;
    Listing& operator=(const Listing&) = delete;
    ~Listing() {
        if (entry_ != nullptr) {
            entry_->looksAwake = 0;
            entry_->thread = 0;
        }
    }

private:
    Started* entry_ = nullptr;
};

struct Routine {
    void* (*function)(void*) = nullptr;
    void* argument = nullptr;
};

void* runAside(void* given) {
    const Routine routine = *std::unique_ptr<Routine>(static_cast<Routine*>(given));
    // By this name the recorder knows a thread for the tracer's.
    pthread_setname_np(pthread_self(), "slicescope");
    leaveInheritedPlace();
    const Listing listing;
    return routine.function(routine.argument);
}

int createAside(pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*),
                void* argument) {
    auto* const routine = new (std::nothrow) Routine{function, argument};
    const int error = routine != nullptr ? pthread_create(thread, attributes, runAside, routine) : EAGAIN;
    if (error != 0) {
        delete routine;
    }
    return error;
}

bool wantsACore(std::uint32_t thread) {
    std::ifstream file("/proc/self/task/" + std::to_string(thread) + "/stat");
    std::string line;
    std::getline(file, line);
    return line.find(") R ") != std::string::npos;
}

}  // namespace

CuptiThreads::CuptiThreads(void* cupti) {
    if (const std::uintptr_t slot = importSlotOf(cupti, "pthread_create")) {
        // Until the first call, the word may lead to the loader rather than to the function.
        redirection_ = {*reinterpret_cast<const std::uintptr_t*>(slot),
                        reinterpret_cast<std::uintptr_t>(&createAside)};
        swaps_.emplace(reinterpret_cast<const void*>(slot), std::span(&redirection_, 1));
        swaps_->swapAt(slot);
    }
}

CuptiThreads::~CuptiThreads() {
    if (swaps_) {
        swaps_->restore();
    }
}

void CuptiThreads::demoteSpinners() {
    for (Started& entry : startedThreads) {
        if (const std::uint32_t thread = entry.thread; thread != 0 && entry.looksAwake < kLooksAtASpinner) {
            entry.looksAwake = wantsACore(thread) ? entry.looksAwake + 1 : 0;
            if (entry.looksAwake == kLooksAtASpinner) {
                setpriority(PRIO_PROCESS, thread, kLowestPriority);
            }
        }
    }
}

}  // namespace slicescope::agent
