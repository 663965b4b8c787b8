#include "collector/agent/agent.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include <array>

#include "collector/agent/driver.h"
#include "collector/agent/failure.h"
#include "collector/agent/threads.h"
#include "collector/platform/tegra_rights.h"
#include "collector/wire/socket.h"

namespace slicescope::agent {
namespace {

using namespace std::chrono_literals;

/// The most that our last flush may delay the program's exit. It outlasts a drain check.
constexpr auto kExitTimeout = 8s;
/// Work that takes longer is taken for a kernel that never ends.
constexpr auto kDrainTimeout = 5s;
/// Short, since what the program does between its cuInit and our waking is missed.
constexpr int kInitPollMs = 10;

std::atomic<Agent*> current;
std::atomic<bool> isForkedFromCupti;

void noteInJournal(AllocationJournal* journal, const MemoryCallback& callback,
                   const CUpti_CallbackData& call) noexcept {
    try {
        if (journal != nullptr) {
            journal->onCall(callback, call);
        }
    } catch (const std::exception&) {
        // Out of memory. An attach recovers the allocation as it would without a journal.
    }
}

/// A thread inherits its class from whichever of the program's started it.
void leaveRealTimeClass() {
    if (const int policy = sched_getscheduler(0); policy == SCHED_FIFO || policy == SCHED_RR) {
        const sched_param none{};
        pthread_setschedparam(pthread_self(), SCHED_OTHER, &none);
    }
}

}  // namespace

Agent* Agent::instance() {
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, onForkInChild);
    if (current == nullptr && !isForkedFromCupti) {
        auto* const made = new Agent;
        if (Agent* none = nullptr; !current.compare_exchange_strong(none, made)) {
            delete made;
        }
    }
    return current;
}

void Agent::startRecording() {
    {
        const std::lock_guard lock(startMutex_);
        if (std::exchange(hasAskedEnvironment_, true) || listener_ || !Driver::load()) {
            return;
        }
        const std::shared_ptr<Connection> connection = connectToRecorder();
        if (!connection) {
            return;
        }
        wakeUp_ = OpenFile(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
        if (!begin(connection)) {
            return;
        }
    }
    listen();
}

void Agent::startJournal() {
    const std::lock_guard lock(startMutex_);
    const std::optional<Driver> driver = Driver::load();
    if (secure_getenv(wire::kJournalVariable) == nullptr || listener_ || subscription_ != nullptr ||
        !driver) {
        return;
    }
    if (const std::optional<std::string> cause = whyCannotProfileOnTegra(driver->version())) {
        throw Error(*cause + ". Use sudo, or leave out --track-memory.");
    }
    subscribe(Instructions::fromEnvironment(), *driver).keepJournal();
}

void Agent::listen() {
    const std::lock_guard lock(startMutex_);
    if (listener_) {
        return;
    }
    if (!wakeUp_) {
        wakeUp_ = OpenFile(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    }
    listener_.emplace();
    try {
        startThread([this] { run(); });
    } catch (const std::exception&) {
        listener_.reset();
        throw;
    }
}

int Agent::connectNvtx(void* getExportTable) {
    const std::shared_ptr<Session> now = session();
    return now && now->recordsNvtx() ? subscription_.load()->connectNvtx(getExportTable) : 0;
}

void Agent::run() {
    pthread_setname_np(pthread_self(), "slicescope");
    leaveRealTimeClass();
    if (session()) {
        serve();
    }
    while (!isExiting_) {
        try {
            const std::shared_ptr<Connection> connection =
                sleep(OpenFile(), -1) ? listener_->accept() : nullptr;
            if (connection && begin(connection)) {
                serve();
            }
        } catch (const std::exception&) {
            // There is no way to tell the recorder but the socket's closing, which it explains.
        }
    }
}

bool Agent::begin(const std::shared_ptr<Connection>& connection) {
    recorderSocket_ = connection->socket.get();
    ring_ = connection->outbox.file();
    {
        const std::lock_guard lock(mutex_);
        connection_ = connection;
    }
    try {
        startSession(connection);
    } catch (const Failure& failure) {
        connection->outbox.send(wire::Failure{failure.kind()}, failure.what());
    } catch (const std::exception& error) {
        connection->outbox.send(wire::Failure{}, error.what());
    }
    const std::shared_ptr<Session> started = session();
    if (started && started->hasStarted()) {
        return true;
    }
    if (started && !subscription_.load()->isStuck()) {
        subscription_.load()->close();
    }
    end(*connection);
    return false;
}

void Agent::startSession(const std::shared_ptr<Connection>& connection) {
    // Exit handlers run latest first, and ours must precede those that tear CUDA and CUPTI down. So it is
    // registered again after each step that may have added one.
    if (on_exit(onExit, this) != 0 || isExiting_) {
        return;
    }
    const std::optional<Driver> driver = Driver::load();
    if (!driver) {
        throw Error("its CUDA driver lacks functions that Slicescope needs. Update the driver.");
    }
    connection->outbox.sendFact(facts::kDriverVersion, driver->version());
    if (const std::optional<std::string> cause = whyCannotProfileOnTegra(driver->version())) {
        throw Failure(Failure::Kind::Privileges, *cause + ".");
    }
    // CUPTI would initialise the driver itself, and a program that is yet to fork cannot bear that.
    while (connection->instructions.isLate && !driver->isInitialized()) {
        if (sleep(connection->socket, kInitPollMs)) {
            listener_->turnAway();
        }
        if (isExiting_ || wire::hasHungUp(connection->socket)) {
            return;
        }
    }
    const auto started = std::make_shared<Session>(connection, *driver,
                                                   subscribe(connection->instructions, *driver), buffers_);
    {
        const std::lock_guard lock(mutex_);
        session_ = started;
    }
    on_exit(onExit, this);
    started->start(onBufferWanted, onBufferFilled);
    on_exit(onExit, this);
}

Subscription& Agent::subscribe(const Instructions& instructions, const Driver& driver) {
    if (subscription_ != nullptr && subscription_.load()->isStuck()) {
        throw Error(
            "its CUPTI has hung since the end of an earlier recording. Restart the program to record it "
            "again.");
    }
    // Two copies of CUPTI cannot be initialised at once, so one that had to stay is used again.
    if (subscription_ == nullptr || !subscription_.load()->reclaim()) {
        const LoadedCupti loaded = loadCupti(instructions, driver.version());
        on_exit(onExit, this);
        if (instructions.checksDrain && !gpuWorkEndsWithin(driver, kDrainTimeout)) {
            throw Error(
                "work on its GPU has not ended in five seconds, and CUPTI would hold up the program "
                "until it has. Try again later, or start the program with `slicescope record` and "
                "--delay or --keep-last.");
        }
        subscription_ = &subscriptions_.try_emplace(loaded.handle, loaded).first->second;
    }
    subscription_.load()->open(onEvent);
    return *subscription_;
}

void Agent::serve() {
    const std::shared_ptr<Session> now = session();
    const std::shared_ptr<Connection> connection = connection_;
    try {
        while (!isExiting_ && !wire::hasHungUp(connection->socket)) {
            const Nanos wait = now->forward() - readClock(CLOCK_MONOTONIC);
            if (sleep(connection->socket, static_cast<int>(std::max<Nanos>(wait, 0) / 1'000'000 + 1))) {
                listener_->turnAway();
            }
        }
    } catch (const std::exception& error) {
        connection->outbox.send(wire::Failure{}, error.what());
    }
    try {
        isExiting_ ? now->finish() : now->detach(isExiting_);
    } catch (const std::exception& error) {
        connection->outbox.send(wire::Failure{}, error.what());
    }
    end(*connection);
}

void Agent::end(Connection& connection) {
    connection.outbox.finish();
    recorderSocket_ = -1;
    ring_ = -1;
    const std::lock_guard lock(mutex_);
    session_.reset();
    connection_.reset();
    ended_.notify_all();
}

bool Agent::sleep(const OpenFile& recorder, int timeoutMs) const {
    std::array<pollfd, 3> watched{
        {{listener_->socket(), POLLIN, 0}, {wakeUp_.get(), POLLIN, 0}, {recorder.get(), POLLRDHUP, 0}}};
    poll(watched.data(), watched.size(), timeoutMs);
    if (((watched[0].revents | watched[1].revents) & POLLNVAL) != 0) {
        // The program has closed our descriptors, and their numbers are no longer ours to use.
        while (true) {
            pause();
        }
    }
    if (eventfd_t count = 0; (watched[1].revents & POLLIN) != 0) {
        eventfd_read(wakeUp_.get(), &count);
    }
    return (watched[0].revents & POLLIN) != 0;
}

void Agent::wake() const { eventfd_write(wakeUp_.get(), 1); }

std::shared_ptr<Session> Agent::session() {
    const std::lock_guard lock(mutex_);
    return session_;
}

/// No exception may cross into the program, the driver or CUPTI.
template <class Function>
void Agent::withSession(Function function) noexcept {
    Agent* const agent = current;
    if (const std::shared_ptr<Session> now = agent != nullptr ? agent->session() : nullptr) {
        try {
            function(*now);
        } catch (const std::exception& error) {
            now->outbox().send(wire::Failure{}, error.what());
        }
    }
}

void Agent::onEvent(void* subscription, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
    if (domain == CUPTI_CB_DOMAIN_STATE) {
        const char* const cause = static_cast<const CUpti_StateData*>(data)->notification.message;
        withSession([cause](Session& now) { now.onFatalError(cause); });
    } else if (!isForkedFromCupti) {
        Subscription& held = *static_cast<Subscription*>(subscription);
        const auto& call = *static_cast<const CUpti_CallbackData*>(data);
        const MemoryCallback memory = memoryCallbackOf(domain, id);
        Trigger trigger = held.calls().triggerOf(domain, id);
        if (trigger == Trigger::None && memory.role != MemoryRole::None) {
            trigger = Trigger::Memory;
        }
        held.onCall(trigger, call.callbackSite, [&] {
            withSession([&](Session& now) { now.onTrigger(trigger, memory, call); });
            noteInJournal(held.journal(), memory, call);
        });
    }
}

void Agent::onBufferWanted(std::uint8_t** data, std::size_t* bytes, std::size_t* maxRecords) {
    *maxRecords = 0;
    if (Agent* const agent = current) {
        agent->buffers_.lend(*data, *bytes);
        return;
    }
    // NVTX still writes records in a forked child, and a refusal can crash CUPTI.
    constexpr std::size_t kUnreadBytes = std::size_t{16} << 10;
    *data = static_cast<std::uint8_t*>(std::calloc(kUnreadBytes, 1));
    *bytes = *data != nullptr ? kUnreadBytes : 0;
}

void Agent::onBufferFilled(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* data,
                           std::size_t /*size*/, std::size_t validBytes) {
    Buffer buffer{{data, {}}, validBytes};
    Agent* const agent = current;
    if (agent == nullptr) {
        return;
    }
    switch (agent->buffers_.giveBack(buffer)) {
        case BufferQueue::Fate::Queued: return agent->wake();
        case BufferQueue::Fate::NoRoom:
            return withSession([&](Session& now) { now.onBufferWithoutRoom(buffer); });
        case BufferQueue::Fate::Foreign: return withSession([](Session& now) { now.onForeignBuffer(); });
    }
}

void Agent::onExit(int status, void* agent) {
    Agent& self = *static_cast<Agent*>(agent);
    if (&self != current || self.isExiting_.exchange(true)) {
        return;
    }
    std::unique_lock lock(self.mutex_);
    if (self.connection_) {
        self.connection_->outbox.sendFact(facts::kExitStatus, status & 0xFF);
        self.wake();
        self.ended_.wait_for(lock, kExitTimeout, [&self] { return !self.connection_; });
    }
    if (Subscription* const held = self.subscription_) {
        held->cancelFinalize();
    }
}

void Agent::onForkInChild() {
    const Agent* const parent = current.exchange(nullptr);
    if (parent == nullptr) {
        return;
    }
    isForkedFromCupti = parent->subscription_ != nullptr;
    for (const int file : {parent->recorderSocket_.load(), parent->ring_.load(), parent->wakeUp_.get()}) {
        close(file);
    }
    if (parent->listener_) {
        close(parent->listener_->socket());
        close(parent->listener_->key());
    }
}

}  // namespace slicescope::agent
