#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>

#include "collector/agent/session.h"

namespace slicescope::agent {

/// The agent of this process: one thread that sleeps until a recorder comes, runs its session, and sleeps
/// again. It is never destroyed, because other threads use CUDA while the process exits.
class Agent {
public:
    /// Null in a child that was forked after CUPTI had started: it has CUPTI's state without its
    /// threads, and must not touch it.
    static Agent* instance();

    /// Starts the recording that the environment asks for, if its recorder still listens.
    void startRecording();
    /// Follows allocations from now on, if the environment asks for that and nothing is being recorded.
    void startJournal();
    /// Starts the thread, so that recorders can attach.
    void listen();
    /// Returns 0 if NVTX is not recorded.
    int connectNvtx(void* getExportTable);

private:
    Agent() = default;

    void run();
    /// Tells the recorder, and returns false, if it cannot.
    bool begin(const std::shared_ptr<Connection>& connection);
    void startSession(const std::shared_ptr<Connection>& connection);
    Subscription& subscribe(const Instructions& instructions, const Driver& driver);
    void serve();
    void end(Connection& connection);
    /// Returns whether a recorder wants to attach.
    bool sleep(const OpenFile& recorder, int timeoutMs) const;
    void wake() const;

    std::shared_ptr<Session> session();
    template <class Function>
    static void withSession(Function function) noexcept;
    static void onEvent(void* subscription, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                        const void* data);
    static void onBufferWanted(std::uint8_t** data, std::size_t* bytes, std::size_t* maxRecords);
    static void onBufferFilled(CUcontext context, std::uint32_t stream, std::uint8_t* data, std::size_t size,
                               std::size_t validBytes);
    static void onExit(int status, void* agent);
    static void onForkInChild();

    std::mutex startMutex_;
    bool hasAskedEnvironment_ = false;
    std::optional<Listener> listener_;
    OpenFile wakeUp_;
    /// What a forked child must close: the recorder learns of our death only when every copy is closed.
    std::atomic<int> recorderSocket_ = -1;
    std::atomic<int> ring_ = -1;

    /// By the library's handle.
    std::map<void*, Subscription> subscriptions_;
    std::atomic<Subscription*> subscription_ = nullptr;
    BufferQueue buffers_;

    std::mutex mutex_;
    std::condition_variable ended_;
    std::shared_ptr<Connection> connection_;
    std::shared_ptr<Session> session_;
    std::atomic<bool> isExiting_ = false;
};

}  // namespace slicescope::agent
