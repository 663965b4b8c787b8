#include <malloc.h>

#include <atomic>
#include <csignal>

#include "analysis/features/frames/process_options.h"
#include "analysis/features/watch/lookout.h"
#include "analysis/io/export/output.h"
#include "analysis/model/trace_builder.h"
#include "app/cli/commands.h"
#include "app/cli/tell.h"
#include "app/cli/watch/incident_saver.h"
#include "app/cli/watch/metrics_server.h"
#include "collector/base/monotonic_clock.h"
#include "collector/recorder/stop_signals.h"
#include "collector/recorder/target_choice.h"

namespace slicescope {
namespace {

/// Long enough for the stretch of any incident, by the time that it is saved.
Nanos keptFor(const WatchArguments& arguments) {
    constexpr Nanos kToNoticeAndSave = 3 * kSecond;
    const SaveSchedule::Options schedule = arguments.schedule();
    Nanos longest = std::max({schedule.before, ProcessWatch::kTimeToExit, arguments.stall.value_or(0)});
    for (const Deadline& deadline : arguments.analysis.deadlines) {
        longest = std::max(longest, 2 * deadline.time);
    }
    return schedule.before + longest + std::max(schedule.after, kSecond) + kToNoticeAndSave;
}

Nanos readUntil(const LiveSnapshot& snapshot) {
    // One that never catches up must still save, before the stretch is forgotten.
    const bool isBehind = std::ranges::any_of(snapshot.processes, &LiveProcess::isBehind);
    return snapshot.takenAt - kLiveLag - (isBehind ? kSecond : 0);
}

/// Takes each second's snapshot to the lookout, and what that finds to the folder and to Prometheus.
class Watch {
public:
    explicit Watch(const WatchArguments& arguments) : arguments_(arguments), lookout_(arguments.stall) {
        for (const char* reason : kNames<Incident::Reason>) {
            lookout_.metrics().add(Metric::Incidents, {{"reason", reason}}, 0);
        }
        if (!arguments.listen.empty()) {
            tell("serving " + server_.emplace(arguments.listen).url());
        }
        if (!arguments.folder.empty()) {
            saver_.emplace(arguments, lookout_.metrics());
        }
        publishMetrics();
    }

    /// On any thread.
    void askToSave() { askedAt_ = monotonicNow(); }
    bool sawAny() const { return sawAny_; }

    void take(const LiveSnapshot& snapshot) {
        // One second that cannot be read, or a file that cannot be written, must not end a watch of days.
        attempt(lookFailure_, [&] { look(snapshot); });
        if (const Nanos time = askedAt_.exchange(0)) {
            note({Incident::Reason::Signal, {time, time}, "SIGUSR1 asked for it"});
        }
        if (saver_) {
            saver_->saveDue(snapshot.recent, snapshot.isLast ? kAllTime.end : readUntil(snapshot));
        }
        attempt(metricsFailure_, [this] { publishMetrics(); });
        malloc_trim(0);
    }

private:
    template <class Action>
    static void attempt(std::string& lastFailure, Action action) {
        try {
            action();
            lastFailure.clear();
        } catch (const Error& error) {
            if (std::exchange(lastFailure, error.what()) != error.what()) {
                tell(lastFailure);
            }
        }
    }

    void look(const LiveSnapshot& snapshot) {
        RecentStretch stretch = snapshot.recent;
        stretch.narrow(lookout_.wantsFrom(snapshot.takenAt), stretch.to);
        TraceBuilder builder;
        const std::vector<ProcessId> ids = stretch.copyInto(builder);
        noteSettings(arguments_.analysis, builder.catalog());
        builder.catalog().setFact(facts::kKeepLast, stretch.to - stretch.from);
        std::vector<Lookout::Seen> seen;
        for (const ProcessId key : allIds<ProcessId>(ids.size())) {
            if (const auto since = ids[key] != kNone
                                       ? builder.catalog().fact(ids[key], facts::kRecordingSince)
                                       : std::nullopt) {
                const auto live = std::ranges::find(snapshot.processes, key, &LiveProcess::process);
                const LiveProcess state = live != snapshot.processes.end() ? *live : LiveProcess();
                seen.push_back({key, {ids[key], *since, state.withheldSince, state.isBehind}});
            }
        }
        if (!seen.empty() && !std::exchange(sawAny_, true)) {
            warnOfStrangers(builder.catalog());
        }
        const WatchNews news =
            lookout_.look({builder.finish()}, seen, snapshot.takenAt, stretch.isCutShort ? stretch.from : 0);
        std::ranges::for_each(news.notices, tell);
        std::ranges::for_each(news.incidents, [this](const Incident& incident) { note(incident); });
    }

    /// No error, since such a process may be still to come.
    void warnOfStrangers(const Catalog& catalog) const {
        const auto check = [&](const char* option, const std::string& word) {
            const auto hasIt = [&](const Process& process) { return goesBy(process, word); };
            if (!word.empty() && std::ranges::count(arguments_.targets, word) == 0 &&
                std::ranges::none_of(catalog.processes(), hasIt)) {
                tell(std::string(option) + " names '" + word +
                     "', which is no target and no process that is watched so far. Check its spelling.");
            }
        };
        for (const Deadline& deadline : arguments_.analysis.deadlines) {
            check("--deadline", deadline.process);
        }
        for (const std::string& marker : arguments_.analysis.frames) {
            check("--frame", processInMarker(catalog, marker));
        }
    }

    void note(const Incident& incident) {
        lookout_.metrics().add(Metric::Incidents, {{"reason", std::string(nameOf(incident.reason))}}, 1);
        if (saver_) {
            saver_->add(incident);
        } else if (incident.reason == Incident::Reason::Signal) {
            tell("SIGUSR1 is ignored: it saves a trace only with --dir.");
        }
    }

    void publishMetrics() {
        lookout_.metrics().set(Metric::UpdatedAt, {}, static_cast<double>(std::time(nullptr)));
        if (server_) {
            server_->publish(lookout_.metrics().text());
        }
        // Less often, to spare a memory card.
        if (constexpr Nanos kFilePeriod = 5 * kSecond;
            !arguments_.metricsFile.empty() && monotonicNow() >= nextFile_) {
            nextFile_ = monotonicNow() + kFilePeriod - kSecond / 2;
            try {
                Output({arguments_.metricsFile, true}).write(lookout_.metrics().text());
            } catch (const Error& error) {
                throw Error(withOption(error.what(), "--metrics-file"));
            }
        }
    }

    const WatchArguments& arguments_;
    Lookout lookout_;
    std::optional<MetricsServer> server_;
    std::optional<IncidentSaver> saver_;
    std::atomic<Nanos> askedAt_ = 0;
    Nanos nextFile_ = 0;
    std::string lookFailure_;
    std::string metricsFailure_;
    bool sawAny_ = false;
};

}  // namespace

int runWatch(const WatchArguments& arguments) {
    // Neither a log that has gone nor a limit on the size of files may end it.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    // Otherwise glibc raises this limit, and keeps the arrays that a report has outgrown.
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
    // From now on, so that an early SIGUSR1 does not end it, nor a second signal its last saves.
    const StopSignals held;
    Watch watch(arguments);
    CaptureOptions options = optionsFor(arguments.capture);
    options.staysOn = true;
    // Only a saved stretch has use for them.
    options.recordsThreads &= !arguments.folder.empty();
    options.onSaveSignal = [&] { watch.askToSave(); };
    const auto show = [&](const LiveSnapshot& snapshot) {
        watch.take(snapshot);
        return true;
    };
    CaptureSession session(
        options, std::nullopt,
        LiveOutput{keptFor(arguments), std::chrono::seconds(1), show, arguments.mostMemoryBytes});
    const bool all = arguments.all;
    const CaptureOutcome outcome =
        attachTo({arguments.targets, all, all, all}, session.options(), session.sink());
    session.finishLive();
    // With a name, it only ends when it is told to, and that is no failure.
    const bool hasFailed =
        !watch.sawAny() && !all && std::ranges::all_of(arguments.targets, [](const std::string& word) {
            return asPid(word).has_value();
        });
    if (!watch.sawAny()) {
        tell("nothing was watched: " + outcome.whyEmpty);
    }
    return hasFailed ? kExitFailed : 0;
}

}  // namespace slicescope
