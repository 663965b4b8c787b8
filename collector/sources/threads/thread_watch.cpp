#include "collector/sources/threads/thread_watch.h"

#include "collector/base/blocked_signals.h"
#include "collector/base/command_text.h"
#include "collector/base/files.h"
#include "collector/base/monotonic_clock.h"
#include "collector/events/catalog_copier.h"
#include "collector/events/limits.h"
#include "collector/platform/processes.h"

namespace slicescope {

ThreadWatch::Watched ThreadWatch::watch(ProcessId process, pid_t pid) {
    Watched watched{std::make_shared<Subject>(), std::make_shared<CallStacks>(sink_)};
    watched.subject->pid = pid;
    followed_.emplace_back(process, watched, files_);
    (sampler_ ? *sampler_ : sampler_.emplace(perf_)).add(watched.subject);
    return watched;
}

void ThreadWatch::adoptWorkers() {
    Catalog& catalog = sink_.catalog();
    for (const std::shared_ptr<Subject>& worker : sampler_->takeWorkers()) {
        const auto ancestor = std::ranges::find(followed_, worker->ancestor,
                                                [](const Followed& one) { return one.watched.subject; });
        const auto twin = std::ranges::find(followed_, worker->pid,
                                            [](const Followed& one) { return one.watched.subject->pid; });
        // It may have got an agent meanwhile.
        const ProcessId process = twin != followed_.end()
                                      ? twin->process
                                      : catalog.addProcess({worker->pid, programName(worker->arguments),
                                                            commandText(worker->arguments)});
        if (twin == followed_.end()) {
            catalog.setFact(process, facts::kTraced, Traced::No);
        }
        catalog.setFact(
            process, facts::kWorkerOf,
            ancestor != followed_.end() ? catalog.processes()[ancestor->process].pid : worker->ancestor->pid);
        followed_.emplace_back(process, Watched{worker}, files_);
    }
}

std::vector<ThreadWatch::Batch> ThreadWatch::gather() {
    adoptWorkers();
    followed_.remove_if([](const Followed& one) { return one.isDone; });
    std::vector<Batch> batches;
    for (Followed& followed : followed_) {
        const auto& [subject, calls] = followed.watched;
        Batch batch{&followed};
        const std::lock_guard lock(subject->mutex);
        batch.harvests = std::exchange(subject->harvests, {});
        followed.isDone = subject->isDone;
        followed.view = batch.harvests.empty() ? followed.view : batch.harvests.back().view;
        if (calls) {
            // A place may lie in a library that the sampler has yet to see.
            batch.places = calls->takeUnnamed(followed.isDone ? std::numeric_limits<Nanos>::max()
                                                              : followed.view.codeCheckedAt);
            std::ranges::copy(calls->takeCallers(), std::inserter(subject->callers, subject->callers.end()));
        }
        batches.push_back(std::move(batch));
    }
    return batches;
}

std::vector<ThreadWatch::Batch> ThreadWatch::name(std::vector<Batch> batches) {
    for (Batch& batch : batches) {
        StackNamer& namer = batch.followed->namer;
        const ProcessView& latest = batch.followed->view;
        for (const RawStack& place : batch.places) {
            batch.placeFrames.push_back(latest.code ? namer.name(place, *latest.code, latest.evaluator)
                                                    : Frames());
        }
        for (const auto& [view, threads] : batch.harvests) {
            for (const auto& [tid, seen] : threads) {
                for (const SeenSample& sample : seen.samples) {
                    if (sample.stack && !batch.sampleFrames.contains(sample.stack.get())) {
                        batch.sampleFrames[sample.stack.get()] =
                            namer.name(*sample.stack, *view.code, view.evaluator);
                    }
                }
            }
        }
    }
    return batches;
}

StackId ThreadWatch::intern(const Frames& frames) {
    Catalog& catalog = sink_.catalog();
    StackId stack = 0;
    for (const NamedFrame& frame :
         std::span(frames).last(std::min<std::size_t>(frames.size(), limits::kStackDepth.most))) {
        stack = catalog.intern(
            Stack{stack, catalog.intern(Location{catalog.intern(frame.function), catalog.intern(frame.module),
                                                 catalog.intern(frame.file), frame.line, frame.kind})});
    }
    return stack;
}

void ThreadWatch::storeThread(const Batch& batch, pid_t tid, const SeenThread& seen) {
    Catalog& catalog = sink_.catalog();
    Followed& followed = *batch.followed;
    const ThreadId thread = catalog.threadOf(followed.process, tid);
    // A name that the program gave through NVTX stays.
    if (const std::string& known = catalog.threads()[thread].name;
        !seen.name.empty() && (known.empty() || known == followed.givenNames[tid])) {
        catalog.editThread(thread).name = followed.givenNames[tid] = seen.name;
    }
    for (const auto& [start, end, state, cpu, rival] : seen.spans) {
        const std::int64_t pid = rival.pid == followed.watched.subject->pid
                                     ? catalog.processes()[followed.process].pid
                                     : rival.pid;
        sink_.add(ThreadSpan{start, end, thread, cpu, rival.tid != 0 ? static_cast<std::uint32_t>(pid) : 0,
                             static_cast<std::uint32_t>(rival.tid), catalog.intern(rival.name), state});
    }
    for (const auto& [time, state, stack] : seen.samples) {
        sink_.add(
            StackSample{time, thread, stack ? intern(batch.sampleFrames.at(stack.get())) : StackId(), state});
    }
}

void ThreadWatch::storeFacts(const Followed& followed, bool withCounts) {
    const auto set = [&]<class Value>(ProcessFact<Value> fact,
                                      const std::optional<std::type_identity_t<Value>>& value) {
        if (value) {
            sink_.catalog().setFact(followed.process, fact, *value);
        }
    };
    const ProcessView& view = followed.view;
    if (!view.states) {
        return;
    }
    set(facts::kThreadStates, view.states);
    set(facts::kSamplePeriod, view.period);
    set(facts::kNativeStacks, view.nativeStacks);
    set(facts::kPythonStacks, view.pythonStacks);
    set(facts::kPythonVersion, view.pythonVersion.empty() ? std::nullopt : std::optional(view.pythonVersion));
    if (withCounts) {
        const StackNamer::Flaws& flaws = followed.namer.flaws();
        set(facts::kTornStacks, view.tornStacks);
        set(facts::kLostSamples, view.lostSamples);
        set(facts::kCutStacks, flaws.cutStacks);
        set(facts::kStrippedFiles, std::ssize(flaws.strippedFiles));
        set(facts::kUnreadFiles, std::ssize(flaws.unreadFiles));
    }
}

void ThreadWatch::store(const std::vector<Batch>& batches) {
    // Each change has the trace's descriptions written again.
    const bool withCounts = monotonicNow() >= nextCounts_;
    nextCounts_ = withCounts ? monotonicNow() + 2 * kSecond : nextCounts_;
    for (const Batch& batch : batches) {
        std::vector<StackId> stacks;
        std::ranges::transform(batch.placeFrames, std::back_inserter(stacks),
                               [this](const Frames& frames) { return intern(frames); });
        if (batch.followed->watched.calls) {
            batch.followed->watched.calls->setStacks(stacks);
        }
        for (const Harvest& harvest : batch.harvests) {
            for (const auto& [tid, seen] : harvest.threads) {
                storeThread(batch, tid, seen);
            }
        }
        storeFacts(*batch.followed, withCounts || batch.followed->isDone);
    }
}

void ThreadWatch::collect() {
    constexpr Nanos kBatchPeriod = 50'000'000;
    if (naming_.valid() && naming_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
        store(naming_.get());
    }
    if (!naming_.valid() && !followed_.empty() && monotonicNow() >= nextBatch_) {
        nextBatch_ = monotonicNow() + kBatchPeriod;
        const AllSignalsBlocked blocked;
        naming_ = std::async(std::launch::async, name, gather());
    }
}

void ThreadWatch::renumber(CatalogCopier& copier) {
    for (Followed& followed : followed_) {
        copier.remap(followed.process);
        std::erase_if(followed.givenNames, [&](const auto& entry) {
            return !pathExists(taskFolder(followed.watched.subject->pid, entry.first));
        });
    }
}

void ThreadWatch::finish() {
    if (sampler_) {
        sampler_->stop();
        store(naming_.valid() ? naming_.get() : std::vector<Batch>());
        store(name(gather()));
    }
}

}  // namespace slicescope
