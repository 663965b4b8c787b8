#pragma once

#include <array>
#include <cstring>
#include <span>
#include <string>

#include "collector/agent/memory/memory_calls.h"

// The driver's functions that hooks intercept, and what their arguments mean.
namespace slicescope::agent::hooks {

/// One argument, as it was passed. On x86-64 and aarch64 each integer, pointer and small struct takes one
/// register or one slot of the stack, and no intercepted function has an argument of another sort.
struct Word {
    std::uint64_t bits = 0;

    template <class Type>
        requires(sizeof(Type) <= sizeof(std::uint64_t))
    operator Type() const {
        Type value;
        std::memcpy(static_cast<void*>(&value), &bits, sizeof(Type));  // NOLINT(bugprone-sizeof-expression)
        return value;
    }
    template <class Type>
    Type as() const {
        return *this;
    }
};

/// As many as cuLaunchKernel has. Those that a function lacks hold rubbish.
using Arguments = std::array<Word, 11>;

struct KernelRequest {
    CUfunction function = nullptr;
    std::array<std::int32_t, 3> grid{};
    std::array<std::int32_t, 3> block{};
    std::int32_t dynamicSharedBytes = 0;
};

struct CopyRequest {
    struct Side {
        CUmemorytype type = CU_MEMORYTYPE_UNIFIED;
        /// 0 if unknown.
        std::uint64_t address = 0;
    };
    Side to;
    Side from;
    std::uint64_t bytes = 0;
};

enum class Action : std::uint8_t {
    /// Nothing but its time matters.
    Other,
    // These put work into a stream.
    Kernel,
    Graph,
    Copy,
    Memset,
    // These order work.
    WaitForContext,
    WaitForStream,
    WaitForEvent,
    MakeStreamWait,
    RecordEvent,
    Query,
    BeginCapture,
    // These end things of which we hold handles.
    DestroyStream,
    DestroyContext,
    DestroyGreenContext,
    ResetDevice,
    ReleaseDevice,
    Unload,
    // These tell a kernel's name.
    FindFunction,
    ConvertKernel,
    FindEntryPoint,
    ProfilerStart,
    ProfilerStop,
};

constexpr bool isWork(Action action) { return action >= Action::Kernel && action <= Action::Memset; }

/// Room for any of CUPTI's structs of a memory call's parameters.
using ParameterBlock = std::array<std::uint64_t, 12>;

struct EntryPoint {
    /// As the driver exports it, such as `cuMemcpyHtoD_v2`.
    std::string symbol;
    /// The version of CUDA for which cuGetProcAddress gives this form of it.
    int since = 0;
    Action action = Action::Other;
    /// The index of its stream among the arguments, if it takes one.
    std::optional<std::size_t> streamArgument;
    /// Whether it has a twin, to which the null stream means the thread's own.
    bool hasPerThreadTwin = false;

    // These may follow pointers, so they are only for a call that has succeeded.
    KernelRequest (*readKernel)(const Arguments&) = nullptr;
    CopyRequest (*readCopy)(const Arguments&) = nullptr;

    /// For cuLaunchKernelEx, whose stream lies in a struct.
    bool hasConfiguration = false;

    /// If it bears on memory: its id, and how to lay its arguments out as CUPTI does.
    CUpti_CallbackId callback = 0;
    void (*layOut)(const Arguments&, ParameterBlock&) = nullptr;

    /// With the null stream resolved.
    CUstream streamOf(const Arguments& arguments, bool isPerThread) const;
    std::string twinSymbol() const { return symbol + (streamArgument ? "_ptsz" : "_ptds"); }
};

std::span<const EntryPoint> entryPoints();

}  // namespace slicescope::agent::hooks
