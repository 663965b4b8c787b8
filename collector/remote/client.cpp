#include "collector/remote/client.h"

#include <algorithm>
#include <csignal>

#include "collector/base/error.h"
#include "collector/base/fd_io.h"
#include "collector/base/progress.h"
#include "collector/remote/bootstrap.h"
#include "collector/remote/packets.h"

namespace slicescope::remote {
namespace {

/// Input that the board may have to hold for a command that does not read.
constexpr std::int64_t kInputWindow = 256 << 10;
/// As on the board itself, the first stops a recording and the second hurries it.
constexpr int kStopsBeforeLeaving = 2;

/// Notes the signals that are meant for the job, and interrupts a read with them.
class CaughtSignals {
public:
    CaughtSignals() {
        for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
            replace(number, [](int caught) { pending[caught] = 1; });
        }
        // A closed link or pipe, and a terminal that a job in the background may not read, become errors.
        replace(SIGPIPE, SIG_IGN);
        replace(SIGTTIN, SIG_IGN);
    }
    CaughtSignals(const CaughtSignals&) = delete;
    CaughtSignals& operator=(const CaughtSignals&) = delete;
    ~CaughtSignals() {
        for (const auto& [number, action] : before_) {
            sigaction(number, &action, nullptr);
        }
    }

    /// 0 if none has come.
    int take() const {
        for (const auto& [number, action] : before_) {
            if (pending[number] != 0) {
                pending[number] = 0;
                return number;
            }
        }
        return 0;
    }

private:
    void replace(int number, void (*handler)(int)) {
        struct sigaction action {};
        // One that is ignored, as under nohup, stays ignored.
        if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
            before_.emplace_back(number, action);
            action = {};
            action.sa_handler = handler;
            sigaction(number, &action, nullptr);
        }
    }

    static inline std::array<volatile std::sig_atomic_t, NSIG> pending{};
    std::vector<std::pair<int, struct sigaction>> before_;
};

class Client {
public:
    Client(const Link& link, Listener& listener)
        : link_(link), listener_(listener), ssh_(link.host, link.ask) {
        reader_.feed(bootstrap(
            ssh_, link.host,
            {[this](const std::string& line) { listener_.tell(line); }, [this] { checkWanted(); }}));
        lastHeard_ = Clock::now();
    }

    int run(const Packet& first, bool stopsIt) {
        send(first);
        try {
            while (true) {
                const Packet packet = receive();
                if (packet.kind == Kind::Exit) {
                    return statusOf(packet);
                }
                handle(packet);
                if (packet.kind == Kind::Job && stopsIt) {
                    send({Kind::Signal, std::to_string(SIGINT)});
                }
            }
        } catch (const Error& error) {
            if (!outlivesLink_) {
                throw;
            }
            throw Error(error.what() + (" The recording goes on or waits there; `slicescope fetch --host " +
                                        link_.host + ' ' + job_ + "` brings its trace."));
        }
    }

private:
    /// Until there is a job, there is nothing to stop in good order.
    void checkWanted() {
        if (const int number = signals_.take();
            (number != 0 && number != SIGUSR1) || listener_.isToldToStop()) {
            throw Cancelled();
        }
    }

    void handle(const Packet& packet) {
        switch (packet.kind) {
            case Kind::PasswordWanted: sendPassword(packet.payload); break;
            case Kind::Job: begin(packet.payload); break;
            case Kind::Output: passOutputOn(packet.payload); break;
            case Kind::Errors: writeAll(STDERR_FILENO, packet.payload); break;
            case Kind::InputTaken: untaken_ = std::max<std::int64_t>(untaken_ - packet.number(), 0); break;
            case Kind::File:
            case Kind::Glimpse:
            case Kind::FileLog: receiveFile(packet); break;
            default: break;
        }
    }

    void sendPassword(const std::string& user) {
        const std::optional<std::string> password =
            link_.ask ? link_.ask({"[sudo] password for " + user + " (" + link_.host + "): "}) : std::nullopt;
        if (!password) {
            throw Error("sudo on " + link_.host +
                        " got no password. Give it in a terminal, or let that user run sudo without one.");
        }
        send({Kind::Password, *password});
        lastHeard_ = Clock::now();
    }

    void begin(const std::string& description) {
        job_ = description.substr(0, description.find('\0'));
        const Request request = Request::from(description.substr(job_.size() + 1));
        outlivesLink_ = request.outlivesLink();
        listener_.onJob(request);
    }

    void passOutputOn(const std::string& bytes) {
        if (!listener_.onOutput(bytes) && !outlivesLink_ && stops_ == 0) {
            forward(SIGTERM);
        }
    }

    void receiveFile(const Packet& start) {
        const auto read = [&](const std::function<void(std::string_view)>& pass) {
            std::int64_t received = 0;
            for (Packet packet = receive(); !packet.payload.empty(); packet = receive()) {
                received += std::ssize(packet.payload);
                pass(packet.payload);
            }
            if (received != start.number()) {
                throw Error(link_.host +
                            " could read only a part of the trace. Look for errors in its dmesg.");
            }
        };
        const IncomingFile file{start.number(), start.kind == Kind::FileLog, read};
        start.kind == Kind::Glimpse ? listener_.onGlimpse(file) : listener_.onFile(file);
        send({Kind::Received});
    }

    int statusOf(const Packet& exit) {
        if (exit.payload.empty()) {
            listener_.tell(
                "the run on " + link_.host +
                " was cut off, as by a restart or a full disk. A trace holds what had been written.");
            return 1;
        }
        return static_cast<int>(exit.number());
    }

    /// The next packet that is no beat. Meanwhile, all that is due goes the other way.
    Packet receive() {
        while (true) {
            std::optional<Packet> packet = reader_.next();
            if (!packet) {
                sendWhatIsDue();
                listen();
            } else if (packet->kind == Kind::Failure) {
                throw Error("on " + link_.host + ", " + packet->payload);
            } else if (packet->kind != Kind::Beat) {
                return std::move(*packet);
            }
        }
    }

    void listen() {
        const std::optional<std::string> bytes = ssh_.exchange(wantsInput() ? link_.input : -1);
        if (!bytes) {
            throw Error("the link to " + link_.host + " dropped: " + ssh_.lastWords() + '.');
        }
        if (!bytes->empty()) {
            lastHeard_ = Clock::now();
            reader_.feed(*bytes);
        } else if (!job_.empty() && Clock::now() > lastHeard_ + kLongestSilence) {
            throw Error("the link to " + link_.host + " dropped: nothing has come for " +
                        std::to_string(kLongestSilence.count()) + " s.");
        }
    }

    void sendWhatIsDue() {
        if (Clock::now() >= nextBeat_) {
            nextBeat_ = Clock::now() + kBeatPeriod;
            send({Kind::Beat});
        }
        if (job_.empty()) {
            awaitJob();
            return;
        }
        if (const int number = signals_.take(); number != 0) {
            forward(number);
        }
        if (!hasInputEnded_ && listener_.isToldToStop()) {
            endInput();
        }
        if (wantsInput() && isReadable(link_.input, 0)) {
            passInputOn();
        }
    }

    /// The job may have started unbeknown to us, so a first signal is kept for it.
    void awaitJob() {
        if (Clock::now() > lastHeard_ + kLongestSilence) {
            checkWanted();
        }
    }

    bool wantsInput() const {
        return link_.input >= 0 && !job_.empty() && !hasInputEnded_ && untaken_ < kInputWindow;
    }

    void passInputOn() {
        const std::optional<std::string> bytes = readSome(link_.input);
        if (!bytes) {
            endInput();
        } else if (!bytes->empty()) {
            untaken_ += std::ssize(*bytes);
            send({Kind::Input, *bytes});
        }
    }

    void endInput() {
        hasInputEnded_ = true;
        send({Kind::Input});
    }

    void forward(int number) {
        if (number != SIGUSR1 && ++stops_ > kStopsBeforeLeaving) {
            throw Error("left " + link_.host + " without waiting.");
        }
        if (number != SIGUSR1 && stops_ == kStopsBeforeLeaving) {
            listener_.tell("waiting for " + link_.host + ". Ctrl+C once more leaves at once.");
        }
        send({Kind::Signal, std::to_string(number)});
    }

    void send(const Packet& packet) { ssh_.send(packet.bytes()); }

    const Link& link_;
    Listener& listener_;
    CaughtSignals signals_;
    Ssh ssh_;
    PacketReader reader_;
    /// Empty until the board has named it.
    std::string job_;
    bool outlivesLink_ = false;
    Clock::time_point lastHeard_;
    Clock::time_point nextBeat_;
    std::int64_t untaken_ = 0;
    bool hasInputEnded_ = false;
    int stops_ = 0;
};

}  // namespace

int startJob(const Link& link, const Request& request, Listener& listener) {
    return Client(link, listener).run({Kind::Start, request.bytes()}, false);
}

int resumeJob(const Link& link, const std::string& name, bool stopsIt, Listener& listener) {
    return Client(link, listener).run({Kind::Resume, name}, stopsIt);
}

}  // namespace slicescope::remote
