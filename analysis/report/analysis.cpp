#include "analysis/report/analysis.h"

#include "analysis/sharing/sharing.h"

namespace slicescope {

Analysis analyse(Trace trace, AnalysisOptions options) {
    Analysis analysis{std::move(trace), std::move(options)};
    analysis.sharing = analyseSharing(analysis.trace, analysis.options.slice);
    return analysis;
}

}  // namespace slicescope
