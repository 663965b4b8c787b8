#include <fcntl.h>

#include <climits>
#include <csignal>

#include "collector/base/error.h"
#include "collector/base/fd_io.h"
#include "collector/base/system_error.h"
#include "collector/remote/daemon.h"
#include "collector/remote/packets.h"

namespace slicescope::remote {
namespace {

namespace fs = std::filesystem;

/// A log that grows wakes no poll, so this bounds the lag of its output.
constexpr int kListenMs = 20;
/// Long enough for a person to find a password, or to come back to a pager.
constexpr std::chrono::minutes kLongestClientSilence{10};

struct LinkDropped {};

class Server {
public:
    void run() {
        try {
            const Packet first = awaitPacket();
            const Job job =
                first.kind == Kind::Start ? start(Request::from(first.payload)) : resume(first.payload);
            follow(job);
        } catch (const std::exception& error) {
            writeAll(STDOUT_FILENO, Packet{Kind::Failure, error.what()}.bytes());
        } catch (const LinkDropped&) {
            if (!request_.outlivesLink()) {
                order({Kind::Input});
                order({Kind::Signal, std::to_string(SIGTERM)});
            }
        }
    }

private:
    Job start(const Request& request) {
        if (!request.folder.empty() && access(request.folder.c_str(), F_OK) != 0 && errno == ENOENT) {
            throw Error("there is no folder " + request.folder + ". Name one that exists there.");
        }
        const Job job = Job::create(request);
        try {
            // Before the daemon starts, which removes a job with no result as soon as it has ended.
            open(job);
            startDaemon(job, {[this](const std::string& user) {
                                  send({Kind::PasswordWanted, user});
                                  return awaitPacket().payload;
                              },
                              [](const std::string& said) {
                                  send({Kind::Errors, said});
                              }});
            orders_ = job.openOrders();
            order({Kind::Start, request.bytes()});
            order({Kind::Start});
        } catch (...) {
            job.remove();
            throw;
        }
        return job;
    }

    Job resume(const std::string& name) {
        const Job job = Job::find(name);
        open(job);
        return job;
    }

    void open(const Job& job) {
        request_ = job.request();
        log_ = OpenFile(::open(job.log().c_str(), O_RDONLY | O_CLOEXEC));
    }

    void follow(const Job& job) {
        orders_ = job.openOrders();
        send({Kind::Job, job.name() + '\0' + request_.bytes()});
        for (bool isLast = false; !isLast;) {
            const bool isRunning = static_cast<bool>(job.openOrders());
            const bool isBehind = passLogOn();
            for (const fs::path& result : job.results()) {
                sendFile(Kind::File, result);
                fs::remove(result);
            }
            if (isRunning && fs::exists(job.glimpse())) {
                sendFile(Kind::Glimpse, job.glimpse());
                fs::remove(job.glimpse());
            }
            isLast = !isRunning && !isBehind;
            listen(isRunning && !isBehind ? kListenMs : 0);
        }
        // What a recorder leaves that was killed, or that filled the disk.
        if (fs::exists(job.draft())) {
            sendFile(Kind::File, job.draft());
            if (const fs::path log = job.draft().string() + "-wal"; fs::exists(log)) {
                sendFile(Kind::FileLog, log);
            }
        }
        job.remove();
        send({Kind::Exit, status_});
    }

    /// Returns whether there may be more. Reads from the last whole packet on, since the daemon takes back
    /// a part of one.
    bool passLogOn() {
        lseek(log_.get(), passedBytes_, SEEK_SET);
        PacketReader reader;
        reader.feed(readSome(log_.get(), 2 * kLargestRead).value_or(""));
        const off_t before = passedBytes_;
        while (const std::optional<Packet> packet = reader.next()) {
            passedBytes_ += static_cast<off_t>(packet->bytes().size());
            if (packet->kind == Kind::Exit) {
                status_ = packet->payload;
            } else {
                send(*packet);
            }
        }
        return passedBytes_ > before;
    }

    void sendFile(Kind kind, const fs::path& path) {
        const OpenFile file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
        if (!file) {
            throw SystemError("cannot read " + path.string(), "Make it readable, and fetch it again.");
        }
        send({kind, std::to_string(fs::file_size(path))});
        while (const std::optional<std::string> bytes = readSome(file.get())) {
            if (!bytes->empty()) {
                send({Kind::Data, *bytes});
            }
            listen(0);
        }
        send({Kind::Data});
        awaitPacket();
    }

    /// The next that is not meant for the daemon.
    Packet awaitPacket() {
        while (!reply_) {
            listen(kListenMs);
        }
        return *std::exchange(reply_, std::nullopt);
    }

    void listen(int timeoutMs) {
        if (Clock::now() >= nextBeat_) {
            nextBeat_ = Clock::now() + kBeatPeriod;
            send({Kind::Beat});
        }
        if (!isReadable(STDIN_FILENO, timeoutMs)) {
            if (Clock::now() > lastHeard_ + kLongestClientSilence) {
                throw LinkDropped();
            }
            return;
        }
        const std::optional<std::string> bytes = readSome(STDIN_FILENO);
        if (!bytes) {
            throw LinkDropped();
        }
        lastHeard_ = Clock::now();
        reader_.feed(*bytes);
        while (std::optional<Packet> packet = reader_.next()) {
            if (packet->kind == Kind::Beat || packet->kind == Kind::Input || packet->kind == Kind::Signal) {
                order(*packet);
            } else {
                reply_ = std::move(packet);
            }
        }
    }

    /// In pieces that a FIFO takes whole, so that neither a second link nor our death can tear a packet.
    void order(const Packet& packet) const {
        constexpr std::size_t kPiece = PIPE_BUF - 16;
        for (std::size_t done = 0; done == 0 || done < packet.payload.size(); done += kPiece) {
            writeAll(orders_.get(), Packet{packet.kind, packet.payload.substr(done, kPiece)}.bytes());
        }
    }

    static void send(const Packet& packet) {
        if (!writeAll(STDOUT_FILENO, packet.bytes())) {
            throw LinkDropped();
        }
    }

    Request request_;
    OpenFile log_;
    OpenFile orders_;
    off_t passedBytes_ = 0;
    std::string status_;
    PacketReader reader_;
    std::optional<Packet> reply_;
    Clock::time_point nextBeat_;
    Clock::time_point lastHeard_ = Clock::now();
};

}  // namespace

void serve() {
    std::signal(SIGPIPE, SIG_IGN);
    writeAll(STDOUT_FILENO, std::string(kLineMark) + "serving\n");
    Server().run();
}

}  // namespace slicescope::remote
