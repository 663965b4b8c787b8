#include <fmt/format.h>

#include "analysis/features/memory/memory_report.h"
#include "analysis/table/format.h"
#include "app/self_test/trials.h"

namespace slicescope::self_test {
namespace {

std::int64_t sumOf(const Table& table, std::string_view key) {
    std::int64_t sum = 0;
    for (const Row& row : table.rows) {
        const auto* const number = std::get_if<std::int64_t>(&table.cell(row, key));
        sum += number != nullptr ? *number : 0;
    }
    return sum;
}

}  // namespace

std::string checkSamples(const Trace& trace) {
    const std::vector<Counter>& counters = trace.catalog().counters();
    std::int64_t sampled = 0;
    bool hasLoad = false;
    for (CounterId id = 0; id < counters.size(); ++id) {
        if (!trace.samples(id).empty()) {
            ++sampled;
            hasLoad = hasLoad || counters[id].quantity == Quantity::GpuLoad;
        }
    }
    require(hasLoad, "The GPU's load was not sampled; record.txt and doctor.txt say why.");
    return fmt::format("{} of {} were sampled; record.txt lists them.", sampled,
                       counted(std::ssize(counters), "counter"));
}

std::string checkMappedMemory(const Report& report) {
    const std::int64_t uses = sumOf(*report.table("allocations"), "launches");
    require(uses > 0, "No launch was tied to the mapped buffer.");
    return counted(uses, "launch", "launches") + " were tied to the mapped buffer.";
}

std::string checkManagedMemory(const Analysis& analysis) {
    const Report report = buildReport(analysis);
    const Table& table = *report.table("unified_memory");
    std::int64_t toGpu = 0;
    std::int64_t toCpu = 0;
    std::string finding;
    if (sumOf(table, "hand_overs") > 0) {
        for (const ProcessMemory& memory : memoryOf(analysis)) {
            toGpu += std::ranges::count(memory.handOvers, HandOver::Direction::ToGpu, &HandOver::direction);
            toCpu += std::ranges::count(memory.handOvers, HandOver::Direction::ToCpu, &HandOver::direction);
        }
        finding =
            fmt::format("{} went to the GPU, and {} back.", counted(toGpu, "hand-over"), formatCount(toCpu));
    } else {
        toGpu = sumOf(table, "host_to_device_bytes");
        toCpu = sumOf(table, "device_to_host_bytes");
        finding = fmt::format("{} passed to the GPU, and {} back.", formatBytes(toGpu), formatBytes(toCpu));
    }
    require(toGpu > 0 && toCpu > 0, finding);
    return finding;
}

std::string checkTegrastatsLog(const Report& report) {
    require(report.counts.samples > 0 && report.complete, "Not all of tegrastats.log could be read.");
    return counted(report.counts.samples, "line") + " were read.";
}

}  // namespace slicescope::self_test
