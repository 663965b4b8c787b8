#include "app/cli/capture/glimpse.h"

#include "analysis/io/export/exporters.h"
#include "collector/base/files.h"
#include "collector/remote/job.h"

namespace slicescope {
namespace {

/// With so many kernels and their calls, a file has under 1 MB, which a board's link can take each second.
Span newestOf(const Trace& recent) {
    constexpr std::size_t kMostKernels = 12'000;
    std::vector<Nanos> starts;
    for (const GpuProcess& gpuProcess : recent.gpuProcesses()) {
        const std::span<const Kernel> kernels = gpuProcess.kernels();
        std::ranges::transform(kernels.last(std::min(kernels.size(), kMostKernels + 1)),
                               std::back_inserter(starts), &Kernel::start);
    }
    if (starts.size() <= kMostKernels) {
        return kAllTime;
    }
    std::ranges::nth_element(starts, starts.begin() + kMostKernels, std::greater());
    return {starts[kMostKernels], kAllTime.end};
}

}  // namespace

void offerGlimpse(const Trace& recent, const std::filesystem::path& file) {
    const std::optional<remote::Job>& job = remote::Job::ofThisProcess();
    if (pathExists(job ? job->glimpse() : file)) {
        return;
    }
    const std::filesystem::path draft = job ? job->folder() / "next-glimpse" : file;
    saveTrace(Cut(recent, newestOf(recent)), Output({draft}));
    if (job) {
        job->deliverGlimpse(draft);
    }
}

Message warningOfNoMoreGlimpses(const Error& error) {
    Message warning("warning");
    warning.add("message", std::string("The live timeline stops here: ") + error.what());
    return warning;
}

}  // namespace slicescope
