#include "analysis/features/host/host_report.h"
#include "analysis/features/host/profile.h"

namespace slicescope {

template <>
Feature featureOf<FeatureId::Host>() {
    return {.tables = {&kHostGapsTable, &kCallSitesTable, &kThreadsTable, &kFunctionsTable},
            // Before the gaps' own findings, which would take these waits for the program's work.
            .finders = {{35, {"gil_contention", "cpu_contention"}, contentionFindings}},
            .summaries = {{22, describeHosts}},
            .sections = {{32,
                          "code",
                          "Code",
                          {&kHostGapsTable, &kCallSitesTable, &kThreadsTable, &kFunctionsTable},
                          {.flames = host::flameGraphOf},
                          75'000}},
            .tabs = {{.rank = 40,
                      .title = "&Code",
                      .panes = {{&kHostGapsTable, "In the gaps"},
                                {&kCallSitesTable, "Who called CUDA"},
                                {&kThreadsTable, "Threads"},
                                {&kFunctionsTable, "Functions"}},
                      .figures = {.flames = host::flameGraphOf},
                      .figureWidth = 45}}};
}

}  // namespace slicescope
