#include "collector/agent/agent.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include <array>

#include "collector/agent/cupti/cupti_tracer.h"
#include "collector/agent/failure.h"
#include "collector/agent/hooks/wrappers.h"
#include "collector/agent/pointers/modules.h"
#include "collector/agent/threads.h"
#include "collector/wire/socket.h"

namespace slicescope::agent {
namespace {

using namespace std::chrono_literals;

/// The most that our last flush may delay the program's exit. It outlasts a drain check.
constexpr auto kExitTimeout = 8s;
/// Short, since what the program does between its cuInit and our waking is missed.
constexpr int kInitPollMs = 10;

std::atomic<Agent*> current;

Driver requireDriver() {
    const std::optional<Driver> driver = Driver::load();
    if (!driver) {
        throw Error("its CUDA driver lacks functions that Slicescope needs. Update the driver.");
    }
    return *driver;
}

/// Returns false, and tells the recorder, if the step fails.
template <class Step>
bool succeeds(Outbox& outbox, Step step) {
    try {
        step();
        return true;
    } catch (const Failure& failure) {
        outbox.send(wire::Failure{failure.kind()}, failure.what());
    } catch (const std::exception& error) {
        outbox.send(wire::Failure{}, error.what());
    }
    return false;
}

}  // namespace

Agent& Agent::instance() {
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, onForkInChild);
    if (current == nullptr) {
        auto* const made = new Agent;
        if (Agent* none = nullptr; !current.compare_exchange_strong(none, made)) {
            delete made;
        }
    }
    return *current;
}

void Agent::startRecording() {
    {
        const std::lock_guard lock(startMutex_);
        if (std::exchange(hasAskedEnvironment_, true) || listener_) {
            return;
        }
        const std::shared_ptr<Connection> connection = connectToRecorder();
        if (!connection) {
            return;
        }
        begin(connection);
        session()->followSchedule();
    }
    listen();
}

void Agent::startTracing() {
    const std::shared_ptr<Session> now = session();
    if (now && !now->connection()->instructions.isLate &&
        !succeeds(now->connection()->outbox, [&] { prepareTracer(*now); })) {
        hasFailed_ = true;
    }
    wake();
}

void Agent::startJournal() {
    if (secure_getenv(wire::kJournalVariable) != nullptr && journal_ == nullptr && !session()) {
        journal_ = new AllocationJournal;
        hooks::keepJournal(requireDriver(), *journal_);
    }
}

void Agent::listen() {
    const std::lock_guard lock(startMutex_);
    if (listener_) {
        return;
    }
    wakeUp_ = OpenFile(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    listener_.emplace();
    try {
        startThread([this] { run(); });
    } catch (const std::exception&) {
        listener_.reset();
        throw;
    }
}

void Agent::run() {
    pthread_setname_np(pthread_self(), "slicescope");
    leaveInheritedPlace();
    const hooks::OwnCalls own;
    if (session()) {
        serve();
    }
    while (!isExiting_) {
        try {
            if (const std::shared_ptr<Connection> connection =
                    sleep(OpenFile(), -1) ? listener_->accept() : nullptr) {
                begin(connection);
                serve();
            }
        } catch (const std::exception&) {
            // There is no way to tell the recorder but the socket's closing, which it explains.
        }
    }
}

void Agent::begin(const std::shared_ptr<Connection>& connection) {
    renewExitHandler();
    const auto started = std::make_shared<Session>(connection);
    recorderSocket_ = connection->socket.get();
    ring_ = connection->outbox.file();
    hasFailed_ = false;
    const std::lock_guard lock(mutex_);
    session_ = started;
}

void Agent::prepareTracer(Session& session) {
    session.prepareTracer(
        {.driver = requireDriver(), .journal = journal_, .wake = wake, .renewExitHandler = renewExitHandler});
}

bool Agent::prepareLate(Session& session) {
    const Connection& connection = *session.connection();
    // CUPTI would initialise the driver itself, and a program that is yet to fork cannot bear that.
    if (connection.instructions.tracer != TracerKind::Cupti && !isExiting_) {
        prepareTracer(session);
    }
    for (const Driver driver = requireDriver(); !isExiting_ && !driver.isInitialized();) {
        if (sleep(connection.socket, kInitPollMs)) {
            listener_->turnAway();
        }
        if (wire::hasHungUp(connection.socket)) {
            return false;
        }
    }
    if (!isExiting_) {
        prepareTracer(session);
    }
    return !isExiting_;
}

void Agent::catchUpWithCuda(Session& session) {
    if (const std::uint64_t loads = moduleLoads(); !ownDriver_ && std::exchange(seenLoads_, loads) != loads) {
        ownDriver_ = Driver::load(RTLD_NOLOAD);
    }
    // A driver that loads the agent has done so by the time that it is initialised.
    if (ownDriver_ && ownDriver_->isInitialized() && !session.hasTracer() && !hasFailed_) {
        Connection& connection = *session.connection();
        connection.instructions.isLate = connection.instructions.isGpuSaturated = true;
        prepareTracer(session);
        connection.outbox.send(
            wire::Failure{Failure::Kind::MissedStart},
            "its driver did not load the agent, so the start of its CUDA work may be missing.");
    }
}

void Agent::serve() {
    const std::shared_ptr<Session> now = session();
    Connection& connection = *now->connection();
    succeeds(connection.outbox, [&] {
        if (connection.instructions.isLate && !prepareLate(*now)) {
            return;
        }
        do {
            if (!now->hasTracer() && !hasFailed_) {
                catchUpWithCuda(*now);
            }
            const Nanos wait = now->forward() - readClock(CLOCK_MONOTONIC);
            if (sleep(connection.socket, static_cast<int>(std::max<Nanos>(wait, 0) / 1'000'000 + 1))) {
                listener_->turnAway();
            }
        } while (!isExiting_ && !hasFailed_ && !wire::hasHungUp(connection.socket));
    });
    succeeds(connection.outbox, [&] { now->end(isExiting_); });
    connection.outbox.finish();
    recorderSocket_ = -1;
    ring_ = -1;
    const std::lock_guard lock(mutex_);
    session_.reset();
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

std::shared_ptr<Session> Agent::session() {
    const std::lock_guard lock(mutex_);
    return session_;
}

void Agent::wake() { eventfd_write(instance().wakeUp_.get(), 1); }

void Agent::renewExitHandler() { on_exit(onExit, &instance()); }

void Agent::onExit(int status, void* agent) {
    Agent& self = *static_cast<Agent*>(agent);
    if (&self != current || self.isExiting_.exchange(true)) {
        return;
    }
    std::unique_lock lock(self.mutex_);
    if (self.session_) {
        self.session_->connection()->outbox.sendFact(facts::kExitStatus, status & 0xFF);
        wake();
        self.ended_.wait_for(lock, kExitTimeout, [&self] { return !self.session_; });
    }
    CuptiTracer::cancelFinalize();
}

void Agent::onForkInChild() {
    cachedThreadId = 0;
    const Agent* const parent = current.exchange(nullptr);
    if (parent == nullptr) {
        return;
    }
    for (const int file : {parent->recorderSocket_.load(), parent->ring_.load(), parent->wakeUp_.get()}) {
        close(file);
    }
    if (parent->listener_) {
        close(parent->listener_->socket());
        close(parent->listener_->key());
    }
}

}  // namespace slicescope::agent
