#pragma once

#include <charconv>
#include <string>

#include "collector/events/events.h"

// How a trace was taken: versions, clocks and capabilities. A file has each fact as text under its key, and
// may have others, which are only listed. docs/reference/trace-format.md describes them.
namespace slicescope {

/// What becomes of a fact of the whole trace when several files are read as one.
enum class Merging : std::uint8_t {
    /// The first file that has it decides.
    First,
    /// It is about the clock, so the file whose clock the others are moved to decides.
    OfAnchor,
    /// It holds only if all files with GPU work have it.
    IfAllAgree,
    /// It is a list of lines, and has those of all files.
    Joined,
    Dropped,
};

struct TraceFactKey {
    std::string_view key;
    Merging merging = Merging::First;
};

template <class Value>
struct TraceFact : TraceFactKey {};

/// In a merge, it comes from the file that knows most of the process.
template <class Value>
struct ProcessFact {
    std::string_view key;
};

/// Whether a source of events was used. A file has `yes`, or the reason.
struct Availability {
    std::string whyNot;

    bool operator==(const Availability&) const = default;
};

enum class TraceClock : std::uint8_t { None, Monotonic, Session, Wall, LocalWall };
template <>
inline constexpr std::array kNames<TraceClock>{"none", "monotonic", "session", "wall", "local_wall"};

enum class ImportSource : std::uint8_t { NsightSystems, Nvprof, Torch, Tegrastats, Trtexec };
template <>
inline constexpr std::array kNames<ImportSource>{"Nsight Systems", "nvprof", "PyTorch profiler", "tegrastats",
                                                 "trtexec"};

enum class RecordingMode : std::uint8_t { Default, Light };
template <>
inline constexpr std::array kNames<RecordingMode>{"default", "light"};

/// What watches a program's use of CUDA. An agent turns Auto into one of the others.
enum class TracerKind : std::uint8_t { Auto, Cupti, Hooks };
template <>
inline constexpr std::array kNames<TracerKind>{"auto", "cupti", "hooks"};

enum class SwitchSource : std::uint8_t { KernelClock };
template <>
inline constexpr std::array kNames<SwitchSource>{"kernel_clock"};

/// How unified memory is recorded. An agent turns Auto into one of the others.
enum class MemoryMode : std::uint8_t { Auto, Native, Fallback, Off };
template <>
inline constexpr std::array kNames<MemoryMode>{"auto", "native", "fallback", "off"};

enum class FaultMethod : std::uint8_t { None, Sampled, Counted };
template <>
inline constexpr std::array kNames<FaultMethod>{"none", "sampled", "counted"};

/// Whether a recording takes the states and stacks of threads.
enum class CpuMode : std::uint8_t { Auto, Off };
template <>
inline constexpr std::array kNames<CpuMode>{"auto", "off"};

/// How the states of threads are known: from each switch, or from looking now and then.
enum class StateSource : std::uint8_t { Switches, Polling };
template <>
inline constexpr std::array kNames<StateSource>{"switches", "polling"};

/// Of a process that was first seen from outside: whether it got an agent afterwards.
enum class Traced : std::uint8_t { No, Later };
template <>
inline constexpr std::array kNames<Traced>{"no", "later"};

/// The number of the one context of each process to which the records of nvgpu's ctxsw device belong.
inline constexpr std::int64_t kCtxswContext = -1000;

namespace facts {

inline constexpr TraceFact<TraceClock> kClock{{"clock", Merging::OfAnchor}};
inline constexpr TraceFact<Nanos> kWallClockOffset{{"wall_clock_offset_ns", Merging::OfAnchor}};
inline constexpr TraceFact<std::string> kBootId{{"boot_id", Merging::OfAnchor}};
/// A probe's would make the other files' programs pass for its workers.
inline constexpr TraceFact<SwitchSource> kSwitchSource{{"switch_source", Merging::IfAllAgree}};
/// Stretches that are read together may make the whole again.
inline constexpr TraceFact<bool> kCutInTime{{"cut_in_time", Merging::Dropped}};
/// What an imported file holds and we do not read: a line for each kind, with a count and a name.
inline constexpr TraceFact<std::string> kUnread{{"unread", Merging::Joined}};
/// Every fact whose rule is not Merging::First.
inline constexpr std::array<TraceFactKey, 6> kWithOwnMerging{kClock,        kWallClockOffset, kBootId,
                                                             kSwitchSource, kCutInTime,       kUnread};

inline constexpr TraceFact<std::string> kHost{{"host"}};
inline constexpr TraceFact<std::string> kVersion{{"slicescope_version"}};
inline constexpr TraceFact<ImportSource> kImportedFrom{{"imported_from"}};
inline constexpr TraceFact<RecordingMode> kMode{{"mode"}};
inline constexpr TraceFact<Nanos> kKeepLast{{"keep_last_ns"}};
/// What made `watch` save this stretch, in words, and when that began.
inline constexpr TraceFact<std::string> kSavedBecause{{"saved_because"}};
inline constexpr TraceFact<Nanos> kSavedFor{{"saved_for_ns"}};
/// A line for each, with its pid and its name.
inline constexpr TraceFact<std::string> kOtherGpuUsers{{"other_gpu_users"}};
inline constexpr TraceFact<std::string> kBoard{{"board"}};
inline constexpr TraceFact<std::string> kJetpack{{"jetpack"}};
inline constexpr TraceFact<std::string> kPowerMode{{"power_mode"}};
inline constexpr TraceFact<std::string> kClockLimits{{"clock_limits"}};
/// The bytes a second that the slowest PCIe link of the recorded GPUs carries each way.
inline constexpr TraceFact<std::int64_t> kLinkSpeed{{"link_bytes_per_s"}};
/// The rest after which a Jetson would have switched its GPU off, had the recording not kept it powered.
inline constexpr TraceFact<Nanos> kGpuSleepDelay{{"gpu_sleep_delay_ns"}};
inline constexpr TraceFact<Availability> kDlaJobs{{"dla_jobs"}};
/// Available while the records of nvgpu's ctxsw device can be trusted.
inline constexpr TraceFact<Availability> kCtxsw{{"ctxsw"}};
inline constexpr TraceFact<Nanos> kCtxswSince{{"ctxsw_since_ns"}};
inline constexpr TraceFact<Nanos> kClockStep{{"clock_step_ns"}};
inline constexpr TraceFact<Nanos> kCoherencyPerMib{{"coherency_ns_per_mib"}};
inline constexpr TraceFact<Nanos> kCoherencyPerLaunch{{"coherency_ns_per_launch"}};

inline constexpr ProcessFact<Nanos> kRecordingSince{"recording_since_ns"};
/// When its agent's link ended, and whether that was without a last flush, as after a signal.
inline constexpr ProcessFact<Nanos> kRecordingUntil{"recording_until_ns"};
inline constexpr ProcessFact<bool> kEndedAbruptly{"ended_abruptly"};
/// What `watch` was told of it. A report takes these where it is told nothing else.
inline constexpr ProcessFact<Nanos> kDeadline{"deadline_ns"};
inline constexpr ProcessFact<std::string> kFrameMarker{"frame_marker"};
inline constexpr ProcessFact<std::int64_t> kDriverVersion{"driver_version"};
inline constexpr ProcessFact<std::int64_t> kCuptiVersion{"cupti_version"};
inline constexpr ProcessFact<std::int64_t> kExitStatus{"exit_status"};
/// Hooks estimate the times of GPU work. Formats 1 and 2 lack it, and were recorded with CUPTI.
inline constexpr ProcessFact<TracerKind> kTracer{"tracer"};
inline constexpr ProcessFact<std::string> kTracerReason{"tracer_reason"};
/// The GPU's time for one of the events with which hooks time its work.
inline constexpr ProcessFact<Nanos> kEventCost{"event_cost_ns"};
/// The mean time that the agent's own code took on the program's thread for one launch.
inline constexpr ProcessFact<Nanos> kLaunchCost{"launch_cost_ns"};
/// CUPTI takes note of every call, also of those that it does not record.
inline constexpr ProcessFact<bool> kHearsAllCalls{"hears_all_calls"};
inline constexpr ProcessFact<bool> kAttached{"attached"};
inline constexpr ProcessFact<Nanos> kAttachPause{"attach_pause_ns"};
inline constexpr ProcessFact<std::int64_t> kNamespacePid{"namespace_pid"};
inline constexpr ProcessFact<Traced> kTraced{"traced"};
inline constexpr ProcessFact<bool> kMps{"mps"};
/// Our agent always states it, so its presence marks a recording of ours.
inline constexpr ProcessFact<bool> kCallRecords{"call_records"};
/// Formats 1 and 2 lack it, and the calls that begin and end the capture of a graph.
inline constexpr ProcessFact<bool> kCaptureCalls{"capture_calls"};
/// Each kernel of a graph names its node.
inline constexpr ProcessFact<bool> kGraphNodes{"graph_nodes"};
inline constexpr ProcessFact<bool> kSwitchRecords{"switch_records"};
inline constexpr ProcessFact<MemoryMode> kMemoryMode{"um_mode"};
inline constexpr ProcessFact<std::string> kMemoryModeReason{"um_reason"};
inline constexpr ProcessFact<FaultMethod> kFaults{"um_faults"};
inline constexpr ProcessFact<std::string> kFaultsReason{"um_faults_reason"};
inline constexpr ProcessFact<StateSource> kThreadStates{"thread_states"};
/// The mean time between two samples of a running thread.
inline constexpr ProcessFact<Nanos> kSamplePeriod{"stack_period_ns"};
/// Whether running threads were sampled for their native stacks.
inline constexpr ProcessFact<Availability> kNativeStacks{"native_stacks"};
/// Absent for a process with no Python interpreter.
inline constexpr ProcessFact<Availability> kPythonStacks{"python_stacks"};
inline constexpr ProcessFact<std::string> kPythonVersion{"python_version"};
/// Counts of samples: those whose Python stack changed while it was read, those whose native stack could not
/// be followed to its start, and those that were lost, with records of switches.
inline constexpr ProcessFact<std::int64_t> kTornStacks{"torn_stacks"};
inline constexpr ProcessFact<std::int64_t> kCutStacks{"cut_stacks"};
inline constexpr ProcessFact<std::int64_t> kLostSamples{"lost_samples"};
/// Counts of the files that stacks led through: with exported names only, and deleted or unreadable.
inline constexpr ProcessFact<std::int64_t> kStrippedFiles{"stripped_files"};
inline constexpr ProcessFact<std::int64_t> kUnreadFiles{"unread_files"};
/// The pid of the traced process that it descends from. Only its threads are recorded.
inline constexpr ProcessFact<std::int64_t> kWorkerOf{"worker_of"};
/// The slice that a Jetson's driver is set to give it.
inline constexpr ProcessFact<Nanos> kConfiguredSlice{"configured_slice_ns"};
inline constexpr ProcessFact<std::string> kSmIds{"sm_ids"};
inline constexpr ProcessFact<std::string> kRank{"rank"};
/// The label of a run in a log, which is no process that we know anything of.
inline constexpr ProcessFact<std::string> kLog{"log"};
/// A cut dropped its work, though it used a GPU beside a process that was kept.
inline constexpr ProcessFact<bool> kLeftOut{"left_out"};

template <class Value>
std::string toText(const Value& value) {
    if constexpr (std::is_same_v<Value, Availability>) {
        return value.whyNot.empty() ? "yes" : value.whyNot;
    } else if constexpr (std::is_same_v<Value, bool>) {
        return value ? "yes" : "no";
    } else if constexpr (std::is_enum_v<Value>) {
        return std::string(nameOf(value));
    } else if constexpr (std::is_integral_v<Value>) {
        return std::to_string(value);
    } else {
        return value;
    }
}

/// Text that is absent is empty. Any other value that is absent, or makes no sense, is nothing.
template <class Value>
auto fromText(const std::string& text) {
    if constexpr (std::is_same_v<Value, Availability>) {
        return text.empty() ? std::nullopt : std::optional(Availability{text == "yes" ? "" : text});
    } else if constexpr (std::is_same_v<Value, bool>) {
        return text.empty() ? std::nullopt : std::optional(text == "yes");
    } else if constexpr (std::is_enum_v<Value>) {
        return enumNamed<Value>(text);
    } else if constexpr (std::is_integral_v<Value>) {
        Value value = 0;
        const bool isRead = std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc();
        return isRead ? std::optional(value) : std::nullopt;
    } else {
        return text;
    }
}

}  // namespace facts
}  // namespace slicescope
