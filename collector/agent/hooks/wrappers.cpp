#include "collector/agent/hooks/wrappers.h"

#include <pthread.h>

#include <algorithm>
#include <set>

#include "collector/agent/pointers/word_swaps.h"
#include "collector/agent/threads.h"
#include "collector/events/call_kind.h"

namespace slicescope::agent::hooks {
namespace {

/// An entry point has up to four addresses: by its symbol and from cuGetProcAddress, each with a twin.
constexpr std::size_t kMostWrappers = 480;

struct Slot {
    /// An index into entryPoints().
    std::uint32_t function = 0;
    const EntryPoint* entry = nullptr;
    bool isPerThread = false;
};

// Filled once. Static, because the search for the driver's addresses spares only our own data.
std::array<Slot, kMostWrappers> slots;
std::array<Redirection, kMostWrappers> redirections;
std::size_t slotCount = 0;
decltype(&cuCtxGetCurrent) getCurrentContext = nullptr;

/// Never destroyed, since threads call CUDA while the process exits.
struct Listeners {
    std::atomic<CallListener*> tracer = nullptr;
    /// Tells one tracer from the next.
    std::atomic<std::uint64_t> generation = 0;
    /// Threads that may be within a tracer. It is cheaper for a launch than a share in owning one.
    std::atomic<int> users = 0;
    /// The last is the present one. Earlier ones stay only if a thread was slow to leave.
    std::vector<std::shared_ptr<CallListener>> owned;
    std::atomic<AllocationJournal*> journal = nullptr;
    std::optional<WordSwaps> swaps;
    std::vector<std::string> doubts;
};

/// Null while there are none.
std::atomic<Listeners*> activeListeners;
thread_local bool isOwnCall = false;

Listeners& listeners() {
    static Listeners* only = new Listeners;
    // A forked child starts afresh, and finds the wrappers where its parent had put them.
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
        activeListeners = nullptr;
        only = new Listeners;
    });
    return *only;
}

void tellJournal(AllocationJournal& journal, HookedCall& call, CUpti_ApiCallbackSite site) {
    if (call.entry.action == Action::DestroyStream) {
        journal.forgetStream(call.arguments[0]);
    } else if (call.entry.callback != 0 && call.entry.action == Action::Other) {
        CUcontext context = nullptr;
        getCurrentContext(&context);
        call.describeForMemory(site, context, std::bind_front(&AllocationJournal::onCall, &journal));
    }
}

const Redirection* redirectionOf(const void* function) {
    const auto known = std::span(redirections).first(slotCount);
    const auto address = reinterpret_cast<std::uintptr_t>(function);
    const auto found = std::ranges::lower_bound(known, address, {}, &Redirection::from);
    return found != known.end() && found->from == address ? &*found : nullptr;
}

/// Takes and returns the generation of the tracer that saw the call begin.
[[gnu::noinline]] std::uint64_t notify(Listeners& all, HookedCall& call, CUpti_ApiCallbackSite site,
                                       std::uint64_t generation) noexcept {
    const int error = errno;
    ++all.users;
    const std::uint64_t present = all.generation;
    CallListener* tracer = all.tracer;
    if (present != all.generation || (site == CUPTI_API_EXIT && generation != present)) {
        tracer = nullptr;
    }
    // Or our own reading of a file would be where the thread ends.
    int cancellation = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    try {
        if (AllocationJournal* const journal = all.journal) {
            tellJournal(*journal, call, site);
        }
        if (tracer != nullptr) {
            site == CUPTI_API_ENTER ? tracer->before(call) : tracer->after(call);
        }
    } catch (const std::exception& failure) {
        if (tracer != nullptr) {
            tracer->onError(failure);
        }
    }
    pthread_setcancelstate(cancellation, nullptr);
    --all.users;
    errno = error;
    return tracer != nullptr ? present : 0;
}

CUresult callDriver(std::size_t index, const Arguments& arguments) {
    return std::apply(
        [index](auto... words) {
            return reinterpret_cast<CUresult (*)(decltype(words.bits)...)>(redirections[index].from)(
                words.bits...);
        },
        arguments);
}

[[gnu::noinline]] CUresult dispatch(std::size_t index, const Arguments& arguments) {
    Listeners* const all = activeListeners;
    if (all == nullptr || isOwnCall) {
        return callDriver(index, arguments);
    }
    const Slot& slot = slots[index];
    if (slot.entry->action == Action::Kernel && all->tracer == nullptr) {
        // A journal alone must cost launches nothing.
        return callDriver(index, arguments);
    }
    if (slot.entry->action == Action::FindEntryPoint) {
        const CUresult result = callDriver(index, arguments);
        void** const found = arguments[1];
        if (const Redirection* const known =
                result == CUDA_SUCCESS && found != nullptr ? redirectionOf(*found) : nullptr) {
            *found = reinterpret_cast<void*>(known->to);
        }
        return result;
    }
    HookedCall call{*slot.entry, arguments, slot.isPerThread, slot.function};
    isOwnCall = true;
    const std::uint64_t generation = notify(*all, call, CUPTI_API_ENTER, 0);
    call.result = callDriver(index, arguments);
    notify(*all, call, CUPTI_API_EXIT, generation);
    isOwnCall = false;
    return call.result;
}

/// It reads more arguments than most callers pass. Those are words of the caller's own frame.
template <std::size_t Index>
CUresult wrapper(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k) {
    return dispatch(Index, {a, b, c, d, e, f, g, h, i, j, k});
}

template <std::size_t... Indexes>
constexpr auto wrappersAt(std::index_sequence<Indexes...> /*indexes*/) {
    return std::array{&wrapper<Indexes>...};
}

/// Finds each entry point in all the ways in which a program can.
class EntryPointFinder {
public:
    explicit EntryPointFinder(const Driver& driver) : driver_(driver) {
        for (std::uint32_t function = 0; function < entryPoints().size(); ++function) {
            const EntryPoint& entry = entryPoints()[function];
            find({function, &entry, false}, entry.symbol);
            if (entry.hasPerThreadTwin) {
                find({function, &entry, true}, entry.twinSymbol());
            }
        }
    }

    void fillSlots() const {
        static constexpr auto kWrappers = wrappersAt(std::make_index_sequence<kMostWrappers>());
        for (const auto& [address, slot] : found_) {
            if (!ambiguous_.contains(address)) {
                redirections.at(slotCount) = {address,
                                              reinterpret_cast<std::uintptr_t>(kWrappers.at(slotCount))};
                slots.at(slotCount++) = slot;
            }
        }
    }

    /// A driver that is newer than we are may have a form of a launch or a copy that we do not know.
    std::set<std::string> unknownForms() const {
        std::set<std::string> names;
        for (const EntryPoint& entry : entryPoints()) {
            const std::uintptr_t newest = isWork(entry.action) ? ask(entry, driver_.version(), false) : 0;
            if (newest != 0 && !found_.contains(newest)) {
                names.emplace(plainFunctionName(entry.symbol));
            }
        }
        return names;
    }

private:
    std::uintptr_t ask(const EntryPoint& entry, int version, bool isPerThread) const {
        void* address = nullptr;
        if (getProcAddress_ != nullptr) {
            getProcAddress_(std::string(plainFunctionName(entry.symbol)).c_str(), &address, version,
                            isPerThread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                                        : CU_GET_PROC_ADDRESS_LEGACY_STREAM);
        }
        return reinterpret_cast<std::uintptr_t>(address);
    }

    void find(const Slot& slot, const std::string& symbol) {
        constexpr int kFirstWithPerThreadStreams = 7000;
        const auto exported = reinterpret_cast<std::uintptr_t>(dlsym(driver_.library(), symbol.c_str()));
        if (exported == 0) {
            return;
        }
        const int version = std::max(slot.entry->since, slot.isPerThread ? kFirstWithPerThreadStreams : 0);
        for (const std::uintptr_t address : {exported, ask(*slot.entry, version, slot.isPerThread)}) {
            if (address == 0) {
                continue;
            }
            // Functions that a platform lacks may share one stub, whose arguments could be anything.
            const EntryPoint& first = *found_.try_emplace(address, slot).first->second.entry;
            if (first.action != slot.entry->action || first.streamArgument != slot.entry->streamArgument) {
                ambiguous_.insert(address);
            }
        }
    }

    const Driver& driver_;
    /// Its first form, of CUDA 11.3.
    CUresult (*getProcAddress_)(const char*, void**, int, cuuint64_t) = Symbol(driver_.library(),
                                                                               "cuGetProcAddress");
    std::map<std::uintptr_t, Slot> found_;
    std::set<std::uintptr_t> ambiguous_;
};

/// Returns what the driver has that we do not know.
const std::set<std::string>& prepareSlots(const Driver& driver) {
    static const auto& unknown = *new std::set<std::string>([&] {
        getCurrentContext = Symbol(driver.library(), "cuCtxGetCurrent");
        const EntryPointFinder finder(driver);
        finder.fillSlots();
        return finder.unknownForms();
    }());
    return unknown;
}

void install(const Driver& driver) {
    const OwnCalls own;
    Listeners& all = listeners();
    const std::set<std::string>& unknown = prepareSlots(driver);
    activeListeners = &all;
    if (all.swaps) {
        return;
    }
    all.doubts.clear();
    for (const std::string& name : unknown) {
        all.doubts.push_back("its driver has a newer form of " + name + " than Slicescope knows");
    }
    WordSwaps& swaps = all.swaps.emplace(reinterpret_cast<const void*>(getCurrentContext),
                                         std::span(redirections).first(slotCount));
    if (!swaps.swapSymbols()) {
        all.doubts.emplace_back(
            "it may not change its driver's table of symbols, which libraries that it loads later go by");
    }
    if (!swaps.swapInModules()) {
        all.doubts.emplace_back(
            "it may not change the read-only data in which a library keeps the driver's addresses");
    }
    if (std::string doubt = swaps.swapInHeap(); !doubt.empty()) {
        all.doubts.push_back(std::move(doubt));
    }
}

void setTracer(std::shared_ptr<CallListener> tracer) {
    Listeners& all = listeners();
    all.tracer = nullptr;
    ++all.generation;
    if (awaitFor(std::chrono::seconds(1), [&all] { return all.users == 0; })) {
        all.owned.clear();
    }
    if (tracer) {
        all.tracer = all.owned.emplace_back(std::move(tracer)).get();
    }
}

}  // namespace

std::vector<std::string> startListening(const Driver& driver, std::shared_ptr<CallListener> listener,
                                        std::shared_ptr<CallListener> meanwhile) {
    try {
        if (meanwhile) {
            setTracer(std::move(meanwhile));
        }
        install(driver);
    } catch (const std::exception&) {
        stopListening();
        throw;
    }
    setTracer(std::move(listener));
    return listeners().doubts;
}

void stopListening() {
    Listeners& all = listeners();
    if (all.journal == nullptr) {
        activeListeners = nullptr;
    }
    setTracer(nullptr);
    if (all.journal == nullptr && all.swaps) {
        all.swaps->restore();
        all.swaps.reset();
    }
}

void keepJournal(const Driver& driver, AllocationJournal& journal) {
    listeners().journal = &journal;
    install(driver);
}

OwnCalls::OwnCalls() : before_(std::exchange(isOwnCall, true)) {}

OwnCalls::~OwnCalls() { isOwnCall = before_; }

}  // namespace slicescope::agent::hooks
