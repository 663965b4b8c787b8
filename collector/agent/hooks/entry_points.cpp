#include "collector/agent/hooks/entry_points.h"

#include <new>
#include <numeric>

namespace slicescope::agent::hooks {
namespace {

using Side = CopyRequest::Side;
using Given = const Arguments&;
using CopyReader = CopyRequest (*)(Given);

/// Gives each member of the struct one argument, in order.
template <class Parameters, class... Earlier>
void layOutFrom(Given given, ParameterBlock& block, Earlier... earlier) {
    static_assert(sizeof(Parameters) <= sizeof block);
    // This only asks whether there is another member.
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
    if constexpr (requires { Parameters{earlier..., Word()}; }) {
        layOutFrom<Parameters>(given, block, earlier..., std::get<sizeof...(earlier)>(given));
    } else {
        new (block.data()) Parameters{earlier...};
    }
}

template <class Parameters>
void layOut(Given given, ParameterBlock& block) {
    layOutFrom<Parameters>(given, block);
}

KernelRequest readLaunch(Given given) {
    return {given[0], {given[1], given[2], given[3]}, {given[4], given[5], given[6]}, given[7]};
}

KernelRequest readConfiguredLaunch(Given given) {
    const CUlaunchConfig& launch = *given[0].as<const CUlaunchConfig*>();
    const auto number = [](unsigned value) { return static_cast<std::int32_t>(value); };
    return {given[1],
            {number(launch.gridDimX), number(launch.gridDimY), number(launch.gridDimZ)},
            {number(launch.blockDimX), number(launch.blockDimY), number(launch.blockDimZ)},
            number(launch.sharedMemBytes)};
}

/// Takes each side's kind of memory and place among the arguments, and the place of the size.
template <CUmemorytype To, std::size_t ToAt, CUmemorytype From, std::size_t FromAt, std::size_t BytesAt>
CopyRequest readLinear(Given given) {
    return {{To, given[ToAt]}, {From, given[FromAt]}, given[BytesAt]};
}

template <class Description>
CopyRequest readStrided(Given given) {
    const Description& copy = *given[0].as<const Description*>();
    const auto side = [](CUmemorytype type, const void* onHost, CUdeviceptr onDevice) {
        return Side{type, type == CU_MEMORYTYPE_HOST ? reinterpret_cast<std::uintptr_t>(onHost) : onDevice};
    };
    std::uint64_t bytes = copy.WidthInBytes * copy.Height;
    if constexpr (requires { copy.Depth; }) {
        bytes *= copy.Depth;
    }
    return {side(copy.dstMemoryType, copy.dstHost, copy.dstDevice),
            side(copy.srcMemoryType, copy.srcHost, copy.srcDevice), bytes};
}

/// As one copy, with the direction of its first.
CopyRequest readBatch(Given given) {
    const std::span sizes(given[2].as<const std::size_t*>(), given[3].as<std::size_t>());
    if (sizes.empty()) {
        return {};
    }
    return {{.address = *given[0].as<const CUdeviceptr*>()},
            {.address = *given[1].as<const CUdeviceptr*>()},
            std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0})};
}

/// Its size is in elements, whose own size only the arrays know.
CopyRequest readUnknown(Given /*given*/) { return {}; }

template <std::uint64_t ElementBytes, bool IsStrided>
CopyRequest readMemset(Given given) {
    return {{CU_MEMORYTYPE_DEVICE, given[0]},
            {},
            ElementBytes * (IsStrided ? given[3].bits * given[4].bits : given[2].bits)};
}

class Table {
public:
    Table() {
        addLaunches();
        addCopies();
        addMemsets();
        addOrdering();
        addMemory();
        addLifetimes();
        addSlowCalls();
    }

    std::vector<EntryPoint> entries;

private:
    EntryPoint& add(std::string symbol, int since, Action action = Action::Other) {
        return entries.emplace_back(EntryPoint{std::move(symbol), since, action});
    }
    EntryPoint& addInStream(std::string symbol, int since, std::size_t stream,
                            Action action = Action::Other) {
        return entries.emplace_back(EntryPoint{std::move(symbol), since, action, stream, true});
    }
    /// With its asynchronous form, if that has a stream.
    void addCopy(const std::string& name, const std::string& suffix, int since, CopyReader read,
                 std::optional<std::size_t> stream, Action action = Action::Copy) {
        entries.push_back({name + suffix, since, action, std::nullopt, true, nullptr, read});
        if (stream) {
            addInStream(name + "Async" + (action == Action::Copy ? suffix : ""), since, *stream, action)
                .readCopy = read;
        }
    }
    template <class Parameters>
    static EntryPoint& bearsOnMemory(EntryPoint& entry, CUpti_CallbackId id) {
        entry.callback = id;
        entry.layOut = layOut<Parameters>;
        return entry;
    }
#define MEMORY(adder, symbol, ...) \
    bearsOnMemory<symbol##_params>(adder(#symbol, __VA_ARGS__), CUPTI_DRIVER_TRACE_CBID_##symbol)

    void addLaunches() {
        MEMORY(addInStream, cuLaunchKernel, 4000, 8, Action::Kernel).readKernel = readLaunch;
        MEMORY(addInStream, cuLaunchCooperativeKernel, 9000, 8, Action::Kernel).readKernel = readLaunch;
        MEMORY(addInStream, cuLaunchKernelEx, 11060, 0, Action::Kernel).readKernel = readConfiguredLaunch;
        entries.back().hasConfiguration = true;
        MEMORY(addInStream, cuGraphLaunch, 10000, 1, Action::Graph);
        // Obsolete, and not timed. A report tells of a launch that lacks its kernel.
        add("cuLaunch", 2000);
        add("cuLaunchGrid", 2000);
        add("cuLaunchGridAsync", 2000);
        add("cuLaunchCooperativeKernelMultiDevice", 9000);
    }

    void addCopies() {
        constexpr auto kAny = CU_MEMORYTYPE_UNIFIED;
        constexpr auto kHost = CU_MEMORYTYPE_HOST;
        constexpr auto kDevice = CU_MEMORYTYPE_DEVICE;
        constexpr auto kArray = CU_MEMORYTYPE_ARRAY;
        addCopy("cuMemcpy", "", 4000, readLinear<kAny, 0, kAny, 1, 2>, 3);
        addCopy("cuMemcpyPeer", "", 4000, readLinear<kDevice, 0, kDevice, 2, 4>, 5);
        addCopy("cuMemcpyHtoD", "_v2", 3020, readLinear<kDevice, 0, kHost, 1, 2>, 3);
        addCopy("cuMemcpyDtoH", "_v2", 3020, readLinear<kHost, 0, kDevice, 1, 2>, 3);
        addCopy("cuMemcpyDtoD", "_v2", 3020, readLinear<kDevice, 0, kDevice, 1, 2>, 3);
        addCopy("cuMemcpyHtoA", "_v2", 3020, readLinear<kArray, 0, kHost, 2, 3>, 4);
        addCopy("cuMemcpyAtoH", "_v2", 3020, readLinear<kHost, 0, kArray, 1, 3>, 4);
        addCopy("cuMemcpyDtoA", "_v2", 3020, readLinear<kArray, 0, kDevice, 2, 3>, std::nullopt);
        addCopy("cuMemcpyAtoD", "_v2", 3020, readLinear<kDevice, 0, kArray, 1, 3>, std::nullopt);
        addCopy("cuMemcpyAtoA", "_v2", 3020, readLinear<kArray, 0, kArray, 2, 4>, std::nullopt);
        addCopy("cuMemcpy2D", "_v2", 3020, readStrided<CUDA_MEMCPY2D>, 1);
        addCopy("cuMemcpy2DUnaligned", "_v2", 3020, readStrided<CUDA_MEMCPY2D>, std::nullopt);
        addCopy("cuMemcpy3D", "_v2", 3020, readStrided<CUDA_MEMCPY3D>, 1);
        addCopy("cuMemcpy3DPeer", "", 4000, readStrided<CUDA_MEMCPY3D_PEER>, 1);
        addInStream("cuMemcpyBatchAsync", 12080, 8, Action::Copy).readCopy = readBatch;
        addInStream("cuMemcpyBatchAsync_v2", 13000, 7, Action::Copy).readCopy = readBatch;
        addInStream("cuMemcpyWithAttributesAsync", 13020, 4, Action::Copy).readCopy =
            readLinear<kAny, 0, kAny, 1, 2>;
        addInStream("cuMemcpy3DBatchAsync", 12080, 4, Action::Copy).readCopy = readUnknown;
        addInStream("cuMemcpy3DBatchAsync_v2", 13000, 3, Action::Copy).readCopy = readUnknown;
        addInStream("cuMemcpy3DWithAttributesAsync", 13020, 2, Action::Copy).readCopy = readUnknown;
    }

    void addMemsets() {
        addCopy("cuMemsetD8", "_v2", 3020, readMemset<1, false>, 3, Action::Memset);
        addCopy("cuMemsetD16", "_v2", 3020, readMemset<2, false>, 3, Action::Memset);
        addCopy("cuMemsetD32", "_v2", 3020, readMemset<4, false>, 3, Action::Memset);
        addCopy("cuMemsetD2D8", "_v2", 3020, readMemset<1, true>, 5, Action::Memset);
        addCopy("cuMemsetD2D16", "_v2", 3020, readMemset<2, true>, 5, Action::Memset);
        addCopy("cuMemsetD2D32", "_v2", 3020, readMemset<4, true>, 5, Action::Memset);
    }

    void addOrdering() {
        add("cuCtxSynchronize", 2000, Action::WaitForContext);
        add("cuCtxSynchronize_v2", 13000, Action::WaitForContext);
        addInStream("cuStreamSynchronize", 2000, 0, Action::WaitForStream);
        add("cuEventSynchronize", 2000, Action::WaitForEvent);
        addInStream("cuStreamWaitEvent", 3020, 0, Action::MakeStreamWait);
        addInStream("cuEventRecord", 2000, 1, Action::RecordEvent);
        addInStream("cuEventRecordWithFlags", 11010, 1, Action::RecordEvent);
        addInStream("cuStreamQuery", 2000, 0, Action::Query);
        add("cuEventQuery", 2000, Action::Query);
        addInStream("cuStreamBeginCapture", 10000, 0, Action::BeginCapture);
        addInStream("cuStreamBeginCapture_v2", 10010, 0, Action::BeginCapture);
        addInStream("cuStreamBeginCaptureToGraph", 12030, 0, Action::BeginCapture);
        addInStream("cuStreamBeginCaptureToCig", 13010, 0, Action::BeginCapture);
        add("cuCtxWaitEvent", 12050);
        addInStream("cuStreamEndCapture", 10000, 0);
        addInStream("cuLaunchHostFunc", 10000, 0);
        addInStream("cuLaunchHostFunc_v2", 13010, 0);
        addInStream("cuStreamAddCallback", 5000, 0);
        addInStream("cuStreamWaitValue32", 8000, 0);
        addInStream("cuStreamWaitValue32_v2", 11070, 0);
        addInStream("cuStreamWaitValue64", 9000, 0);
        addInStream("cuStreamWaitValue64_v2", 11070, 0);
        addInStream("cuWaitExternalSemaphoresAsync", 10000, 3);
        addInStream("cuGraphicsMapResources", 3000, 2);
        addInStream("cuGraphicsUnmapResources", 3000, 2);
    }

    void addMemory() {
        MEMORY(add, cuMemAllocManaged, 6000);
        MEMORY(add, cuMemHostAlloc, 2020);
        MEMORY(add, cuMemAllocHost_v2, 3020);
        MEMORY(add, cuMemHostRegister_v2, 6050);
        MEMORY(add, cuMemFree_v2, 3020);
        MEMORY(add, cuMemFreeHost, 2000);
        MEMORY(add, cuMemHostUnregister, 4000);
        MEMORY(addInStream, cuStreamAttachMemAsync, 6000, 0);
        MEMORY(addInStream, cuMemPrefetchAsync, 8000, 3);
        MEMORY(addInStream, cuMemPrefetchAsync_v2, 12020, 4);
        MEMORY(addInStream, cuMemPrefetchBatchAsync, 13000, 7);
        MEMORY(add, cuMemAdvise, 8000);
        MEMORY(add, cuMemAdvise_v2, 12020);
        MEMORY(add, cuMemAlloc_v2, 3020);
        MEMORY(add, cuMemAllocPitch_v2, 3020);
        MEMORY(addInStream, cuMemAllocAsync, 11020, 2);
        MEMORY(addInStream, cuMemAllocFromPoolAsync, 11020, 3);
        MEMORY(addInStream, cuMemFreeAsync, 11020, 1);
        MEMORY(add, cuMemPoolTrimTo, 11020);
        MEMORY(add, cuMemPoolDestroy, 11020);
        MEMORY(add, cuMemCreate, 10020);
        MEMORY(add, cuMemMap, 10020);
        MEMORY(add, cuMemUnmap, 10020);
        add("cuMemRelease", 10020);
        MEMORY(add, cuArrayCreate_v2, 3020);
        MEMORY(add, cuArray3DCreate_v2, 3020);
        MEMORY(add, cuArrayDestroy, 2000);
    }

    void addLifetimes() {
        add("cuStreamDestroy", 2000, Action::DestroyStream);
        add("cuStreamDestroy_v2", 4000, Action::DestroyStream);
        add("cuCtxDestroy", 2000, Action::DestroyContext);
        add("cuCtxDetach", 2000, Action::DestroyContext);
        // Only for a CallGate.
        add("cuGraphCreate", 10000);
        add("cuGraphClone", 10000);
        add("cuGraphDestroy", 10000);
        MEMORY(add, cuCtxDestroy_v2, 4000, Action::DestroyContext);
        add("cuGreenCtxDestroy", 12040, Action::DestroyGreenContext);
        MEMORY(add, cuDevicePrimaryCtxReset, 7000, Action::ResetDevice);
        MEMORY(add, cuDevicePrimaryCtxReset_v2, 11000, Action::ResetDevice);
        MEMORY(add, cuDevicePrimaryCtxRelease, 7000, Action::ReleaseDevice);
        MEMORY(add, cuDevicePrimaryCtxRelease_v2, 11000, Action::ReleaseDevice);
        MEMORY(add, cuModuleUnload, 2000, Action::Unload);
        MEMORY(add, cuLibraryUnload, 12000, Action::Unload);
        add("cuModuleGetFunction", 2000, Action::FindFunction);
        add("cuLibraryGetKernel", 12000, Action::FindFunction);
        add("cuKernelGetFunction", 12000, Action::ConvertKernel);
        add("cuGetProcAddress", 11030, Action::FindEntryPoint);
        add("cuGetProcAddress_v2", 12000, Action::FindEntryPoint);
        add("cuProfilerStart", 4000, Action::ProfilerStart);
        add("cuProfilerStop", 4000, Action::ProfilerStop);
    }
#undef MEMORY

    void addSlowCalls() {
        for (const auto& [symbol, since] :
             std::initializer_list<std::pair<const char*, int>>{{"cuModuleLoad", 2000},
                                                                {"cuModuleLoadData", 2000},
                                                                {"cuModuleLoadDataEx", 2010},
                                                                {"cuModuleLoadFatBinary", 2000},
                                                                {"cuLibraryLoadData", 12000},
                                                                {"cuLibraryLoadFromFile", 12000},
                                                                {"cuLinkAddData_v2", 6050},
                                                                {"cuLinkAddFile_v2", 6050},
                                                                {"cuLinkComplete", 5050},
                                                                {"cuGraphInstantiate", 10000},
                                                                {"cuGraphInstantiate_v2", 11000},
                                                                {"cuGraphInstantiateWithFlags", 11040},
                                                                {"cuGraphExecUpdate", 10020},
                                                                {"cuGraphExecUpdate_v2", 12000},
                                                                {"cuGraphExecDestroy", 10000},
                                                                {"cuMemSetAccess", 10020},
                                                                {"cuGraphicsEGLRegisterImage", 7000},
                                                                {"cuGraphicsUnregisterResource", 3000},
                                                                {"cuEGLStreamConsumerAcquireFrame", 7000}}) {
            add(symbol, since);
        }
        addInStream("cuGraphInstantiateWithParams", 12000, 2);
        addInStream("cuGraphUpload", 11010, 1);
    }
};

}  // namespace

CUstream EntryPoint::streamOf(const Arguments& arguments, bool isPerThread) const {
    CUstream stream = streamArgument ? arguments.at(*streamArgument).as<CUstream>() : nullptr;
    if (hasConfiguration && stream != nullptr) {
        stream = arguments[0].as<const CUlaunchConfig*>()->hStream;
    }
    if (stream != nullptr) {
        return stream;
    }
    return isPerThread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

std::span<const EntryPoint> entryPoints() {
    static const Table& table = *new Table;
    return table.entries;
}

}  // namespace slicescope::agent::hooks
