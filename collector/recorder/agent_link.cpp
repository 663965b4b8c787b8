#include "collector/recorder/agent_link.h"

#include <algorithm>

#include "collector/base/error.h"
#include "collector/base/monotonic_clock.h"
#include "collector/platform/privilege_remedy.h"
#include "collector/platform/processes.h"
#include "collector/recorder/target_choice.h"
#include "collector/sources/process_registry.h"
#include "collector/wire/handshake.h"

namespace slicescope {
namespace {

/// Keeps one busy process from starving the others.
constexpr int kMessagesPerDrain = 50'000;

/// Anyone can reach an abstract socket. Root also records its own children after they change user.
bool mayBeRecorded(const wire::Peer& peer) {
    return peer.uid == geteuid() || (geteuid() == 0 && descendsFromThisProcess(peer.pid));
}

/// The kind of its problem, if it leaves the trace complete.
const char* doubtOf(wire::Failure::Kind kind) {
    switch (kind) {
        case wire::Failure::Kind::Unhooked: return "unhooked_launches";
        case wire::Failure::Kind::SharedQueues: return "shared_queues";
        case wire::Failure::Kind::MissedStart: return "missed_start";
        default: return nullptr;
    }
}

}  // namespace

AgentLink::AgentLink(OpenFile socket, Origin origin, EventSink& sink, const Handlers& handlers)
    : socket_(std::move(socket)),
      peer_(wire::peerOf(socket_)),
      origin_(origin),
      sink_(sink),
      handlers_(handlers) {
    if (origin_ == Origin::Launched && !mayBeRecorded(peer_)) {
        reject("it belongs to another user. Run slicescope as that user, or as root");
    }
}

bool AgentLink::drain() {
    if (ended_) {
        return false;
    }
    // Read before the ring is, so that nothing written before the end can be missed.
    const bool hungUp = wire::hasHungUp(socket_);
    if (!ring_) {
        greet();
    }
    if (!ring_) {
        if (hungUp && !ended_ && origin_ == Origin::Attached) {
            reject("it ended, or its agent failed, before the recording began");
        }
        ended_ |= hungUp;
        return false;
    }
    const bool finished = ring_->finished();
    if (threads_) {
        threads_->isRecorded = ring_->isRecording();
    }
    faults_->collect();
    int budget = kMessagesPerDrain;
    for (std::optional<wire::Message> message; budget > 0 && (message = nextMessage()); --budget) {
        if (!decoder_->decode(*message)) {
            reject("it sent a damaged message");
        }
    }
    if (ended_) {
        return false;
    }
    followFaults(budget > 0);
    reportFailuresAndDrops();
    if (monotonicNow() >= nextGraphNote_) {
        noteWholeGraphs();
    }
    if (budget > 0 && finished) {
        end();
    } else if (budget > 0 && hungUp) {
        handlers_.onLoss(
            problem("truncated", 1,
                    "it ended without a last flush, as after a signal, _exit or exec, so its last events "
                    "are missing."));
        sink_.catalog().setFact(process_, facts::kEndedAbruptly, true);
        end();
    }
    isBehind_ = budget == 0;
    return isBehind_;
}

void AgentLink::abandon() {
    if (!ended_ && !ring_ && origin_ == Origin::Attached) {
        reject("its agent never answered. If the program is stopped, continue it");
    } else if (!ended_) {
        handlers_.onLoss(problem(
            "truncated", 1, "the recording ended before its last flush, so its last events are missing."));
        end();
    }
}

void AgentLink::greet() {
    try {
        if (const std::optional<wire::Hello> hello = wire::receiveHello(socket_)) {
            ring_.emplace(hello->ring);
            process_ = processForAgent(sink_.catalog(), origin_ == Origin::Attached ? peer_.pid : hello->pid);
            decoder_.emplace(sink_, process_);
            faults_.emplace(sink_, process_, peer_.pid, hello->pid);
            if (handlers_.threads != nullptr) {
                const auto [subject, calls] = handlers_.threads->watch(process_, peer_.pid);
                threads_ = subject;
                decoder_->sendCallsThrough(calls);
            }
            if (origin_ == Origin::Attached) {
                noteLateness(hello->pid);
            }
        }
    } catch (const Error& error) {
        reject(error.what());
    }
}

void AgentLink::noteLateness(pid_t ownPid) {
    Catalog& catalog = sink_.catalog();
    catalog.setFact(process_, facts::kAttached, true);
    if (ownPid != peer_.pid) {
        catalog.setFact(process_, facts::kNamespacePid, ownPid);
    }
    catalog.addProblem(
        {"late_attach", 1,
         "Processes were attached to while they ran. Of their earlier allocations the trace has at most the "
         "managed and mapped ones."});
}

bool AgentLink::isRecording() const {
    return !ended_ && process_ != kNone && sink_.catalog().fact(process_, facts::kRecordingSince).has_value();
}

std::optional<wire::Message> AgentLink::nextMessage() {
    try {
        return ring_ ? ring_->next() : std::nullopt;
    } catch (const Error& error) {
        reject(error.what());
        return std::nullopt;
    }
}

void AgentLink::reportFailuresAndDrops() {
    using Kind = wire::Failure::Kind;
    for (const AgentFailure& failure : decoder_->takeFailures()) {
        if (failure.kind == Kind::NoCupti) {
            handlers_.onLoss(
                problem("no_cupti", 1, "no CUPTI: " + failure.message + ", and " + handlers_.whyNoCupti));
        } else if (const char* const kind = doubtOf(failure.kind)) {
            const Problem doubt = problem(kind, 1, failure.message);
            sink_.catalog().addProblem(doubt);
            handlers_.onNotice(doubt.message);
        } else if (failure.kind == Kind::Privileges) {
            // A child of ours may have ended by now, and the remedy is the same as for us.
            const pid_t subject = origin_ == Origin::Attached ? peer_.pid : getpid();
            handlers_.onLoss(problem("cupti_error", 1, failure.message + " " + remedyForPrivileges(subject)));
        } else {
            handlers_.onLoss(
                problem(failure.kind == Kind::Cupti ? "cupti_error" : "agent_error", 1, failure.message));
        }
    }
    for (const std::string& notice : decoder_->takeNotices()) {
        handlers_.onNotice(label() + ": " + notice);
    }
    const auto drops = static_cast<std::uint32_t>(std::min<std::uint64_t>(ring_->dropped(), kNone));
    if (drops > reportedDrops_) {
        notePassingLoss("dropped_records", drops - reportedDrops_,
                        "records were dropped, because they came faster than they could be stored. Write "
                        "the trace to a faster disk, or leave the recorder a free core.");
        reportedDrops_ = drops;
    }
}

void AgentLink::followFaults(bool isCaughtUp) {
    faults_->follow(decoder_->takeAllocationChanges());
    if (const std::optional<std::string> denial = faults_->takeDenial()) {
        handlers_.onNotice(label() + ": its page faults are counted without their addresses, because " +
                           *denial);
    }
    if (const std::uint64_t lost = isCaughtUp ? faults_->deliver() : 0) {
        notePassingLoss("lost_faults", static_cast<std::int64_t>(lost),
                        "page faults came faster than they could be read, so some are missing. Leave "
                        "the recorder a free core.");
    }
}

void AgentLink::noteWholeGraphs() {
    if (const std::int64_t count = decoder_->takeWholeGraphs(); count > 0) {
        Problem doubt = problem(
            "graphs_without_kernels", count,
            "hooks time a CUDA graph as a whole, so each launch counts as one kernel, with any idle time "
            "and copies inside it. --tracer cupti shows its kernels.");
        doubt.isPassing = true;
        sink_.catalog().addProblem(doubt);
        // Each change has the trace's descriptions written again.
        nextGraphNote_ = monotonicNow() + kSecond / 2;
    }
}

void AgentLink::end() {
    if (decoder_ && decoder_->openRanges() > 0) {
        sink_.catalog().addProblem(problem("open_ranges", static_cast<std::int64_t>(decoder_->openRanges()),
                                           "NVTX ranges that lack a start or an end are left out."));
    }
    if (decoder_) {
        noteWholeGraphs();
    }
    if (threads_) {
        threads_->hasEnded = true;
    }
    if (process_ != kNone) {
        sink_.catalog().setFact(process_, facts::kRecordingUntil, monotonicNow());
    }
    sawCuda_ = sawCuda();
    ended_ = true;
    decoder_.reset();
    threads_.reset();
    ring_.reset();
    faults_.reset();
    socket_ = OpenFile();
}

void AgentLink::reject(const std::string& cause) {
    handlers_.onLoss(
        problem("rejected_agent", 1,
                (ring_ ? "it is not recorded from here on: " : "it is not recorded: ") + cause + "."));
    end();
}

Problem AgentLink::problem(const std::string& kind, std::int64_t count, const std::string& message) const {
    return {kind, count, label() + ": " + message, process_};
}

void AgentLink::notePassingLoss(const std::string& kind, std::int64_t count,
                                const std::string& message) const {
    Problem loss = problem(kind, count, message);
    loss.isPassing = true;
    handlers_.onLoss(loss);
}

std::string AgentLink::label() const {
    if (process_ == kNone) {
        return labelOf(peer_.pid);
    }
    const Process& process = sink_.catalog().processes()[process_];
    return process.name + " (" + std::to_string(process.pid) + ")";
}

}  // namespace slicescope
