#include "analysis/features/ranges/layers.h"
#include "analysis/features/ranges/range_report.h"

namespace slicescope {

template <>
Feature featureOf<FeatureId::Ranges>() {
    return {.tables = {&kLayersTable, &kRangesTable, &kRangeTreeTable, &kOperatorsTable, &kCallsTable},
            .sections = {{52,
                          "ranges",
                          "Layers and ranges",
                          {&kLayersTable, &kRangesTable, &kRangeTreeTable, &kOperatorsTable}},
                         {54, "calls", "CUDA calls", {&kCallsTable}}},
            .tabs = {{.rank = 30,
                      .title = "La&yers",
                      .panes = {{&kLayersTable, "TensorRT's layers"},
                                {&kRangesTable, "Ranges and operators"},
                                {&kRangeTreeTable, "As a tree"},
                                {&kOperatorsTable, "By input shapes"}}},
                     {41, "&Code", {{&kCallsTable, "CUDA calls"}}}}};
}

}  // namespace slicescope
