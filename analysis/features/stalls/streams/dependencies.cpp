#include "analysis/features/stalls/streams/dependencies.h"

#include "analysis/model/machine_times.h"
#include "analysis/model/sorting.h"

namespace slicescope::stalls {
namespace {}  // namespace

Dependencies::Dependencies(const WorkList& list)
    : list_(list),
      host_(list.trace().host(list.gpuProcess().process())),
      streams_(list.trace().catalog().streams().size()) {
    for (const StringId name : list.trace().catalog().functions()) {
        waitsOutside_.push_back(std::ranges::any_of(
            std::array{"GraphicsMap", "WaitExternalSemaphore", "LaunchHostFunc", "StreamAddCallback"},
            [&](const char* part) {
                return list.trace().catalog().text(name).find(part) != std::string::npos;
            }));
    }
    for (const EventRecord& record : host_.eventRecords()) {
        records_.push_back(&record);
    }
    sortNearlySorted(std::span(records_), [](const EventRecord* a, const EventRecord* b) {
        return a->correlation < b->correlation;
    });
}

const Sync* Dependencies::syncOf(const Call& call) const {
    const auto near =
        startingIn(host_.syncs(), {call.start - machine::kClockSlack, call.end + machine::kClockSlack});
    const auto found = std::ranges::find(near, call.correlation, &Sync::correlation);
    return found == near.end() ? nullptr : &*found;
}

void Dependencies::add(const Call& call) {
    const CallKind kind = list_.trace().kindOf(call);
    if (waitsOutside_[call.function]) {
        lastBlindWait_ = call.start;
    } else if (kind == CallKind::EventRecord) {
        record(call);
    } else if (kind == CallKind::StreamWait) {
        wait(call);
    } else if (kind == CallKind::Sync) {
        // Only a device's synchronisation has neither a stream nor an event.
        const std::string& name = list_.trace().catalog().functionName(call.function);
        if (name.find("Stream") == std::string::npos && name.find("Event") == std::string::npos) {
            for (const StreamId stream : std::exchange(unsynchronised_, {})) {
                streams_[stream].isUnsynchronised = false;
            }
        }
    }
}

void Dependencies::record(const Call& call) {
    const auto found = std::ranges::lower_bound(records_, call.correlation, {}, &EventRecord::correlation);
    if (found == records_.end() || (*found)->correlation != call.correlation) {
        return;
    }
    const StreamState& stream = streams_[(*found)->stream];
    std::vector<WorkId>& event = events_[(*found)->event];
    event = stream.awaited;
    if (stream.tail != kNone) {
        event.push_back(stream.tail);
    }
}

void Dependencies::wait(const Call& call) {
    // Streams that only pass events on to each other would otherwise gather them without end.
    constexpr std::ptrdiff_t kMostAwaited = 64;
    const Sync* sync = syncOf(call);
    if (sync == nullptr || sync->stream == kNone) {
        lastBlindWait_ = call.start;
        return;
    }
    StreamState& stream = streams_[sync->stream];
    const auto event = events_.find(sync->event);
    if (event == events_.end() || event->second.empty()) {
        stream.waitsBlindly = true;
        return;
    }
    stream.awaited.insert(stream.awaited.end(), event->second.begin(), event->second.end());
    if (std::ssize(stream.awaited) > kMostAwaited) {
        stream.awaited.erase(stream.awaited.begin(), stream.awaited.end() - kMostAwaited);
    }
}

void Dependencies::need(WorkId earlier, const Work& work, HoldCause cause) {
    if (earlier == kNone) {
        return;
    }
    // A kernel may ask to begin before the one ahead of it in its stream has ended.
    const Span span = list_[earlier].span;
    if (cause == HoldCause::OwnStream ? span.start <= work.span.start
                                      : span.end <= work.span.start + machine::kClockSlack) {
        needs_.push_back({earlier, cause});
    }
}

void Dependencies::followDefaultStream(WorkId id, const Work& work) {
    const StreamKind kind = list_.trace().catalog().streams()[work.stream].kind;
    if (kind == StreamKind::Null) {
        for (const StreamId stream : aheadOfDefault_) {
            streams_[stream].isAheadOfDefault = false;
            need(streams_[stream].tail, work, HoldCause::DefaultStream);
        }
        aheadOfDefault_.clear();
        defaultTail_ = id;
    } else if (kind == StreamKind::Blocking) {
        need(defaultTail_, work, HoldCause::DefaultStream);
        if (!std::exchange(streams_[work.stream].isAheadOfDefault, true)) {
            aheadOfDefault_.push_back(work.stream);
        }
    }
}

Dependencies::Needs Dependencies::add(WorkId id, const Work& work) {
    StreamState& stream = streams_[work.stream];
    needs_.clear();
    need(std::exchange(stream.tail, id), work, HoldCause::OwnStream);
    for (const WorkId awaited : stream.awaited) {
        need(awaited, work, HoldCause::Event);
    }
    stream.awaited.clear();
    followDefaultStream(id, work);
    if (!std::exchange(stream.isUnsynchronised, true)) {
        unsynchronised_.push_back(work.stream);
    }
    const bool followsBlindWait = std::exchange(stream.lastIssued, work.issued()) < lastBlindWait_;
    return {needs_, std::exchange(stream.waitsBlindly, false) || followsBlindWait};
}

std::vector<WorkId> Dependencies::awaitedBy(const Call& call) const {
    std::vector<WorkId> awaited;
    const Sync* sync = list_.trace().kindOf(call) == CallKind::Sync ? syncOf(call) : nullptr;
    const auto event = sync != nullptr ? events_.find(sync->event) : events_.end();
    if (event != events_.end()) {
        awaited = event->second;
    } else if (sync != nullptr && sync->event == kNone && sync->stream != kNone &&
               list_.trace().catalog().streams()[sync->stream].kind != StreamKind::Null) {
        awaited = streams_[sync->stream].awaited;
        awaited.push_back(streams_[sync->stream].tail);
    } else {
        for (const StreamId stream : unsynchronised_) {
            awaited.push_back(streams_[stream].tail);
        }
    }
    std::erase_if(awaited, [&](WorkId id) {
        return id == kNone || list_[id].span.end > call.end + machine::kClockSlack;
    });
    return awaited;
}

}  // namespace slicescope::stalls
