// Operators, tensors, graphs and allocations from other tools' files.

#include "analysis/io/load/load_trace.h"
#include "tests/analysis/ranges/asking.h"
#include "tests/support/files.h"
#include "tests/support/writable_database.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

/// Recorded on an H200: two steps of training, a capture, and three replays.
Analysis smallNetwork() { return analyse(loadTrace(sourcePath("tests/data/pytorch-capture.json.gz"))); }

TEST(PyTorchImport, HasOperatorsWithShapesUnderTheirModulesAndThroughAGraph) {
    const Analysis analysis = smallNetwork();
    EXPECT_EQ(ask(analysis,
                  "SELECT name, kind, count, kernels FROM report_ranges WHERE name IN "
                  "('ReLU.3x', 'ReLU_1', 'aten::clamp_min') ORDER BY name"),
              "ReLU.3x|annotation|3|5\nReLU_1|module|3|5\naten::clamp_min|operator|6|10");
    EXPECT_EQ(ask(analysis, "SELECT shapes FROM report_operators WHERE name = 'aten::relu'"),
              "[[32| 128| 92| 92]]\n[[32| 32| 94| 94]]");
    EXPECT_EQ(ask(analysis,
                  "SELECT (SELECT kernels FROM report_ranges WHERE name LIKE '%: backward') - sum(kernels) "
                  "FROM report_ranges WHERE name LIKE 'autograd::engine%' OR name = 'aten::ones_like'"),
              "0");
    EXPECT_EQ(ask(analysis, "SELECT * FROM report_unread"), "[memory] of the host|4\nfwdbwd|36");
}

TEST(PyTorchImport, HasThePeaksThatPyTorchPrinted) {
    EXPECT_EQ(ask(smallNetwork(), "SELECT peak_bytes, peak_used_bytes FROM report_device_memory_peaks"),
              "2013265920|592385024");
}

TEST(PyTorchImport, MatchesOldTensorsByTheirSize) {
    const TempDir folder;
    std::string text =
        R"({"traceEvents": [{"ph": "X", "cat": "Kernel", "name": "k", "pid": 0, "tid": 7, "ts": 1, "dur": 50, "args": {}})";
    for (int time = 10; const int bytes : {100, 30, -100, -7, 5}) {
        text += R"(,{"ph": "i", "name": "[memory]", "pid": 5, "tid": 5, "ts": )" + std::to_string(++time) +
                R"(, "args": {"Device Type": 1, "Device Id": 0, "Bytes": )" + std::to_string(bytes) + "}}";
    }
    writeFile(folder / "old.json", text + "]}");
    EXPECT_EQ(ask(analyse(loadTrace(folder / "old.json")),
                  "SELECT start_bytes, peak_bytes, live_bytes FROM report_device_memory_peaks"),
              "7|137|35");
}

TEST(NsightImport, HasAllocationsPoolsAndCapturesAndListsWhatItDoesNotRead) {
    const TempDir folder;
    writableDatabase(folder / "export").execute(R"sql(
        CREATE TABLE StringIds (id, value);
        INSERT INTO StringIds VALUES (1, 'work'), (2, 'cudaMalloc_v3020'), (3, 'cudaGraphLaunch_v10000');
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, correlationId, globalPid, demangledName, graphNodeId);
        INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (500, 900, 9, 83886080, 1, 8589934592);
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (20, 30, 83886085, 8, 2), (400, 410, 83886085, 9, 3);
        CREATE TABLE NVTX_EVENTS (start, end, eventType, globalTid, text);
        INSERT INTO NVTX_EVENTS VALUES (10, 90, 59, 83886085, 'conv');
        CREATE TABLE CUDA_GRAPH_NODE_EVENTS (start, globalTid, graphNodeId, originalGraphNodeId);
        INSERT INTO CUDA_GRAPH_NODE_EVENTS VALUES (50, 83886085, 4294967296, NULL), (200, 83886085, 8589934592, 4294967296);
        CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS (start, globalPid, deviceId, address, bytes, memKind,
            memoryOperationType, correlationId, localMemoryPoolAddress, localMemoryPoolSize);
        INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS VALUES (25, 83886080, 0, 16, 1000, 2, 0, 8, NULL, NULL),
            (100, 83886080, 0, 32, 7777, 1, 0, 0, NULL, NULL), (110, 83886080, 0, 48, 10, 2, 0, 0, 99, 64),
            (120, 83886080, 0, 48, 10, 2, 1, 0, 99, 64);
        CREATE TABLE CUDA_GPU_MEMORY_POOL_EVENTS (start, globalPid, deviceId, address, operationType, localMemoryPoolSize);
        INSERT INTO CUDA_GPU_MEMORY_POOL_EVENTS VALUES (130, 83886080, 0, 99, 2, 64);
        CREATE TABLE OPENGL_API AS VALUES (1), (2);
        CREATE TABLE GPU_METRICS (value);)sql");
    const Analysis analysis = analyse(loadTrace(folder / "export"));
    EXPECT_EQ(ask(analysis, "SELECT name, gpu_ns FROM report_ranges"), "conv|400");
    EXPECT_EQ(ask(analysis, "SELECT range, peak_bytes, live_bytes FROM report_device_memory"),
              "conv|1000|1000\n|54|0\n|10|0");
    EXPECT_EQ(ask(analysis, "SELECT * FROM report_unread"), "OPENGL_API|2");
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
