#include "collector/sources/dla/dla_jobs.h"

#include <array>
#include <cinttypes>
#include <cstdio>
#include <utility>

#include "collector/sources/chip/jetson_gauges.h"

namespace slicescope {
namespace {

/// The SoC's counter runs at 31.25 MHz.
constexpr Nanos kTick = 32;
/// A begin is derived from a duration in microseconds.
constexpr Nanos kRounding = 20'000;

struct Header {
    std::int64_t thread = 0;
    Nanos time = 0;
};

/// Such as `my-task-1234 (1230) [003] d..1. 81.000123`. A task's name may hold anything.
std::optional<Header> parseHeader(const std::string& text) {
    const std::size_t cpu = text.rfind(" [");
    if (cpu == std::string::npos || cpu == 0) {
        return std::nullopt;
    }
    const std::size_t dash = text.rfind('-', text[cpu - 1] == ')' ? text.rfind('(', cpu) : cpu);
    Header header;
    Nanos micros = 0;
    if (dash == std::string::npos || std::sscanf(&text[dash + 1], "%9" SCNd64, &header.thread) != 1 ||
        std::sscanf(&text[text.rfind(' ')], "%9" SCNd64 ".%6" SCNd64, &header.time, &micros) != 2) {
        return std::nullopt;
    }
    header.time = header.time * kSecond + micros * 1000;
    return header;
}

}  // namespace

std::optional<DlaJob> DlaJoiner::read(const std::string& line) {
    if (std::int64_t count = 1; line.starts_with("CPU:") && line.find("[LOST ") != std::string::npos) {
        std::sscanf(line.c_str(), "CPU:%*d [LOST %12" SCNd64, &count);
        mishaps_.lost += count;
        // One whose completion is gone could be taken for a later job with its id.
        pending_.clear();
        return std::nullopt;
    }
    const std::size_t submission = line.rfind(": job_submit: ");
    const std::size_t event = std::min(submission, line.rfind(": job_timestamps: "));
    const std::optional<Header> header =
        event == std::string::npos ? std::nullopt : parseHeader(line.substr(0, event));
    if (!header) {
        ++mishaps_.invalid;
        return std::nullopt;
    }
    const char* const fields = &line[event + 2];
    if (event == submission) {
        submit(fields, header->time, header->thread);
        return std::nullopt;
    }
    return complete(fields, header->time);
}

void DlaJoiner::submit(const char* fields, Nanos logged, std::int64_t thread) {
    std::array<char, 64> device{};
    Submission next{.thread = thread};
    if (std::sscanf(fields, "job_submit: %63s class=%*x id=%u fences=%*u ts=%17" SCNd64, device.data(),
                    &next.id, &next.time) != 3) {
        ++mishaps_.invalid;
        return;
    }
    next.time *= kTick;
    next.engine = dlaName(device.data());
    observeClocks(logged, next.time);
    // Those that were aborted never complete.
    std::erase_if(pending_, [&](const Submission& old) {
        return (old.id == next.id && old.engine == next.engine) || old.time < next.time - 60 * kSecond;
    });
    pending_.push_back(std::move(next));
}

std::optional<DlaJob> DlaJoiner::complete(const char* fields, Nanos logged) {
    DlaJob job;
    if (std::sscanf(fields, "job_timestamps: job_id=%u begin=%17" SCNd64 " end=%17" SCNd64, &job.id,
                    &job.start, &job.end) != 3) {
        ++mishaps_.invalid;
        return std::nullopt;
    }
    if (!offset_) {
        return std::nullopt;
    }
    const Nanos begin = job.start * kTick;
    const Nanos end = job.end * kTick;
    const std::optional<Submission> submission = takeBestFit(job.id, begin);
    job.start = begin + *offset_;
    job.end = end + *offset_;
    if (job.start <= 0 || begin > end || job.end > logged + kSecond / 100 || job.end < logged - kSecond) {
        ++mishaps_.invalid;
        return std::nullopt;
    }
    if (submission) {
        job.submitted = std::min(submission->time, begin) + *offset_;
        job.engine = submission->engine;
        job.thread = submission->thread;
        freeAt_[job.engine] = end;
    }
    return job;
}

/// Each core numbers its jobs by itself. A job begins soon after it was submitted and its core fell free.
std::optional<DlaJoiner::Submission> DlaJoiner::takeBestFit(std::uint32_t id, Nanos begin) {
    std::multimap<Nanos, std::size_t> byMisfit;
    for (std::size_t index = 0; index < pending_.size(); ++index) {
        if (const Submission& candidate = pending_[index];
            candidate.id == id && candidate.time <= begin + kRounding) {
            const Nanos delay = begin - std::max(candidate.time, freeAt_[candidate.engine]);
            // A core that was still busy is the last resort.
            byMisfit.emplace(delay < -kRounding ? 60 * kSecond - delay : delay, index);
        }
    }
    if (byMisfit.empty()) {
        return std::nullopt;
    }
    const auto best = byMisfit.begin();
    mishaps_.ambiguous += byMisfit.size() > 1 && std::next(best)->first - best->first < kRounding ? 1 : 0;
    Submission taken = std::move(pending_[best->second]);
    pending_.erase(pending_.begin() + static_cast<std::ptrdiff_t>(best->second));
    return taken;
}

/// The counter is always read first, so the least difference is the truest. It may creep up as clocks drift.
void DlaJoiner::observeClocks(Nanos monotonic, Nanos counter) {
    // The clocks may drift apart by 200 ppm.
    constexpr Nanos kTimePerDrift = 5000;
    const Nanos drift = std::max<Nanos>(0, monotonic - observedAt_) / kTimePerDrift;
    offset_ = offset_ ? std::min(monotonic - counter, *offset_ + drift) : monotonic - counter;
    observedAt_ = std::max(observedAt_, monotonic);
}

void DlaJoiner::calibrate() {
#ifdef __aarch64__
    Nanos hertz = 0;
    Nanos ticks = 0;
    asm volatile("mrs %0, cntfrq_el0\n\tisb\n\tmrs %1, cntvct_el0" : "=r"(hertz), "=r"(ticks) : : "memory");
    if (hertz * kTick == kSecond) {
        observeClocks(monotonicNow(), ticks * kTick);
    }
#endif
}

DlaJoiner::Mishaps DlaJoiner::takeMishaps() { return std::exchange(mishaps_, {}); }

}  // namespace slicescope
