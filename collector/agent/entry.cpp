// The agent's entry points and its place in the life of the process: start, fork and exit.

#include <pthread.h>

#include <atomic>
#include <cstdio>

#include "collector/agent/failure.h"
#include "collector/agent/session.h"
#include "collector/wire/environment.h"
#include "collector/wire/socket.h"

namespace slicescope::agent {
namespace {

struct Connection {
    wire::Descriptor socket;
    Outbox outbox;
};

// Nothing here has a destructor: other threads use CUDA while the process exits.
std::atomic<Connection*> connection;
/// Null in a forked child, which inherits CUPTI's state without its threads and must not touch it.
std::atomic<Session*> session;
std::atomic<bool> forkedFromSession;
pthread_once_t startedOnce = PTHREAD_ONCE_INIT;
thread_local bool isStarting;

/// No exception may cross into the program, the driver or CUPTI.
template <class Function>
void withSession(Function function) noexcept {
    try {
        if (Session* const current = session.load()) {
            function(*current);
        }
    } catch (const std::exception& error) {
        connection.load()->outbox.send(wire::Failure{}, error.what());
    }
}

void onEvent(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId /*id*/, const void* data) {
    withSession([&](Session& current) { current.onEvent(domain, data); });
}

void onBufferWanted(std::uint8_t** data, std::size_t* bytes, std::size_t* maxRecords) {
    *data = nullptr;
    *bytes = 0;
    *maxRecords = 0;
    withSession([&](Session& current) { current.onBufferWanted(*data, *bytes); });
    if (forkedFromSession) {
        // NVTX still writes records in a forked child, and a refusal can crash CUPTI.
        constexpr std::size_t kUnreadBytes = std::size_t{16} << 10;
        *data = static_cast<std::uint8_t*>(std::malloc(kUnreadBytes));
        *bytes = *data != nullptr ? kUnreadBytes : 0;
    }
}

void onBufferFilled(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* data, std::size_t /*size*/,
                    std::size_t validBytes) {
    Buffer buffer{{data, {}}, validBytes};
    withSession([&](Session& current) { current.onBufferFilled(std::move(buffer)); });
}

void onExit(int status, void* /*user*/) {
    withSession([status](Session& current) { current.finishAtExit(status); });
}

void onForkInChild() {
    forkedFromSession = true;
    session = nullptr;
    // The recorder learns of the parent's death only when every copy of the socket is closed.
    if (Connection* const inherited = connection.exchange(nullptr)) {
        close(inherited->socket.get());
        close(inherited->outbox.file());
    }
}

/// Null if no recorder is listening, as for a program that outlived its recording.
std::unique_ptr<Connection> connectToRecorder() {
    const char* const name = secure_getenv(wire::kSocketVariable);
    wire::Descriptor socket = name != nullptr ? wire::connectTo(name) : wire::Descriptor();
    if (!socket) {
        return nullptr;
    }
    if (const uid_t recorder = wire::peerOf(socket).uid; recorder != 0 && recorder != geteuid()) {
        throw Error("the recorder belongs to another user. Run slicescope as this user, or as root.");
    }
    auto made = std::make_unique<Connection>();
    made->socket = std::move(socket);
    Describer::describeProcess(made->outbox);
    wire::sendHello(made->socket, made->outbox.file());
    return made;
}

void startSession() {
    const std::optional<Driver> driver = Driver::load();
    std::unique_ptr<Connection> made = driver ? connectToRecorder() : nullptr;
    if (!made) {
        return;
    }
    Connection& link = *(connection = made.release());
    pthread_atfork(nullptr, nullptr, onForkInChild);
    try {
        session = new Session(*driver, link.socket, link.outbox);
        session.load()->start({onEvent, onBufferWanted, onBufferFilled});
        // Registered after CUPTI's own handlers, so that it runs before them.
        on_exit(onExit, nullptr);
        return;
    } catch (const Failure& failure) {
        link.outbox.send(wire::Failure{failure.kind()}, failure.what());
    } catch (const std::exception& error) {
        link.outbox.send(wire::Failure{}, error.what());
    }
    link.outbox.finish();
}

void explainForkedChild() {
    if (const std::unique_ptr<Connection> link = connectToRecorder()) {
        link->outbox.send(wire::Failure{},
                          "it was forked after its parent had used NVTX, and CUPTI does not survive a fork. "
                          "Start it with exec, or fork before the first NVTX call.");
        link->outbox.finish();
    }
}

/// For failures that cannot reach a recorder.
void runOrComplain(void (*step)()) noexcept {
    try {
        step();
    } catch (const std::exception& error) {
        std::fprintf(stderr, "slicescope: process %d is not recorded: %s\n", getpid(), error.what());
    }
}

void startOnce() {
    // Starting CUPTI may initialise the driver, which then calls the agent again.
    if (!std::exchange(isStarting, true)) {
        pthread_once(&startedOnce, [] { runOrComplain(startSession); });
        isStarting = false;
    }
}

}  // namespace

/// The driver calls this from cuInit, because of CUDA_INJECTION64_PATH.
extern "C" int InitializeInjection() {
    if (forkedFromSession) {
        runOrComplain(explainForkedChild);
    } else {
        startOnce();
    }
    return 1;
}

/// Each copy of NVTX calls this at its first use, which may come before CUDA's.
extern "C" int InitializeInjectionNvtx2(void* getExportTable) {
    startOnce();
    int accepted = 0;
    withSession([&](const Session& current) {
        if (const auto initialize = current.cupti().initializeNvtx) {
            accepted = initialize(getExportTable);
        }
    });
    return accepted;
}

}  // namespace slicescope::agent
