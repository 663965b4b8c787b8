#include "analysis/features/chip/chip_report.h"

namespace slicescope {
namespace {

bool isOnlyALog(const Trace& trace) {
    return trace.gpuSpan().empty() && (!trace.jobs().empty() || !trace.catalog().counters().empty() ||
                                       !trace.catalog().layers().empty());
}

}  // namespace

template <>
Feature featureOf<FeatureId::Chip>() {
    const std::vector tables{&kInferencesTable, &kLayersTable, &kDlaJobsTable, &kEnergyTable,
                             &kCountersTable};
    return {.tables = tables,
            .finders = {{30,
                         {"dla_queueing", "clock_drop", "dla_contention", "bandwidth_contention"},
                         chipFindings}},
            .summaries = {{30, describeChip}},
            .sections = {{80, "chip", "The chip", tables}},
            .tabs = {{.rank = 90,
                      .title = "Ch&ip",
                      .panes = {{&kInferencesTable, "Inferences"},
                                {&kLayersTable, "Layers"},
                                {&kCountersTable, "Counters"},
                                {&kEnergyTable, "Energy"},
                                {&kDlaJobsTable, "DLA jobs"}},
                      .opensFirst = isOnlyALog}}};
}

}  // namespace slicescope
