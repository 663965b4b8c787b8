#pragma once

#include <functional>
#include <unordered_map>
#include <utility>

#include "analysis/model/span.h"

namespace slicescope {

/// For one process whose times hooks estimated. An event behind a copy fires on the copy engine, so the
/// kernel after it seems to start even while a rival has the GPU. This gives such a kernel the shortest time
/// that its launch ever took, where a recorded rival was busy then. Beside an unrecorded rival it does so
/// where the kernel took far longer than it does behind another kernel, and returns how often that was. The
/// kernels may need sorting afterwards.
inline std::int64_t removeWaitsAfterCopies(std::span<Kernel> kernels, std::span<const Transfer> transfers,
                                           const std::function<bool(Span)>& wasRivalBusy,
                                           bool hasUnrecordedRival) {
    // Less than any process's turn, and more than a short kernel varies.
    constexpr Nanos kLeastUnseenWait = 200'000;
    struct Lengths {
        Nanos shortest = 0;
        Nanos longestBehindKernel = 0;
    };
    std::unordered_map<std::uint32_t, Lengths> byLaunch;
    // By stream. What came before a stream's first kernel is not known.
    std::unordered_map<std::uint32_t, bool> endsInKernel;
    std::vector<Kernel*> behindCopies;
    for (Kernel& kernel : kernels) {
        for (; !transfers.empty() && transfers.front().start <= kernel.start;
             transfers = transfers.subspan(1)) {
            endsInKernel[transfers.front().stream] = false;
        }
        const Nanos length = kernel.end - kernel.start;
        Lengths& lengths = byLaunch.try_emplace(kernel.launch, Lengths{length}).first->second;
        lengths.shortest = std::min(lengths.shortest, length);
        if (std::exchange(endsInKernel[kernel.stream], true)) {
            lengths.longestBehindKernel = std::max(lengths.longestBehindKernel, length);
        } else {
            behindCopies.push_back(&kernel);
        }
    }
    std::int64_t guessed = 0;
    for (Kernel* const kernel : behindCopies) {
        const auto [shortest, longest] = byLaunch[kernel->launch];
        const Span wait{kernel->start, kernel->end - shortest};
        if (wasRivalBusy(wait)) {
            kernel->start = wait.end;
        } else if (hasUnrecordedRival &&
                   kernel->end - kernel->start > std::max(2 * shortest, longest) + kLeastUnseenWait) {
            kernel->start = wait.end;
            ++guessed;
        }
    }
    return guessed;
}

}  // namespace slicescope
