#include "analysis/sharing/inference/outsiders.h"

#include <map>

#include "analysis/model/statistics.h"

namespace slicescope::inference {
namespace {

bool isLike(Nanos length, Nanos usual) { return std::abs(length - usual) <= usual / 6; }

/// A rival's stays are alike, being its slice or its usual burst. Chance delays are not.
bool areAlike(std::vector<Nanos> lengths, std::size_t leastCount) {
    if (lengths.size() < leastCount) {
        return false;
    }
    const Nanos middle = quantile(lengths, 0.5);
    const auto alike = std::ranges::count_if(lengths, [&](Nanos length) { return isLike(length, middle); });
    return 2 * alike > std::ssize(lengths);
}

/// Includes the short pauses between one transfer and the next.
SpanSet copyingTimeOf(const Tenant& tenant) {
    SpanSet set;
    forEachBusySpan(tenant.transfers(), kAllTime, [&](Span span) { set.append(span, kShortestAbsence / 4); });
    return set;
}

template <class Visit>
void forEachGap(std::span<const Stay> stays, Nanos shortest, Visit visit) {
    for (std::size_t index = 1; index < stays.size(); ++index) {
        if (const Span gap{stays[index - 1].end, stays[index].start}; gap.length() >= shortest) {
            visit(gap);
        }
    }
}

/// Finds the kernel that is in flight throughout each of a rising series of gaps.
class KernelAcross {
public:
    explicit KernelAcross(std::span<const Kernel> kernels) : kernels_(kernels) {}

    std::optional<std::uint32_t> find(Span gap) {
        for (; next_ < kernels_.size() && kernels_[next_].start <= gap.start; ++next_) {
            lastToEnd_ = kernels_[next_].end > kernels_[lastToEnd_].end ? next_ : lastToEnd_;
        }
        return next_ > 0 && kernels_[lastToEnd_].end >= gap.end ? std::optional(lastToEnd_) : std::nullopt;
    }

private:
    std::span<const Kernel> kernels_;
    std::uint32_t next_ = 0;
    std::uint32_t lastToEnd_ = 0;
};

/// A launch can also wait for another GPU, or for a function that its stream runs on the host.
bool waitsOnlyForThisGpu(const Trace& trace, const Tenant& tenant) {
    const auto isHostFunction = [&](StringId name) {
        const std::string& text = trace.catalog().text(name);
        return text.ends_with("LaunchHostFunc") || text.ends_with("StreamAddCallback");
    };
    return std::ranges::count(trace.tenants(), tenant.process(), &Tenant::process) == 1 &&
           std::ranges::none_of(trace.catalog().functions(), isHostFunction);
}

}  // namespace

bool holesShowARival(const Evidence& evidence, const UsualDurations& usual, std::span<const Stay> stays,
                     Nanos shortest) {
    std::vector<Nanos> lengths;
    // The name of the kernel that each fell into, or kNone between two.
    std::vector<StringId> places;
    for (const TenantId id : evidence.unmeasured) {
        const auto kernels = evidence.trace.tenant(id).kernels();
        const SpanSet copying = copyingTimeOf(evidence.trace.tenant(id));
        const auto ranAsUsual = [&](std::uint32_t index) {
            return index < kernels.size() &&
                   spanOf(kernels[index]).length() <= scaled(usual.of(id, index).most, 1.15);
        };
        KernelAcross across(kernels);
        forEachGap(stays, shortest, [&](Span gap) {
            const auto index = across.find(gap);
            if (index && copying.coverage(gap) == 0 && (ranAsUsual(*index - 1) || ranAsUsual(*index + 1))) {
                lengths.push_back(gap.length());
                places.push_back(evidence.trace.launchOf(kernels[*index]).name);
            } else if (!index && copying.coverage(gap) == 0 &&
                       evidence.sharing.tenants[id].demand.coverage(gap) > scaled(gap.length(), 0.9)) {
                lengths.push_back(gap.length());
                places.push_back(kNone);
            }
        });
    }
    if (!areAlike(lengths, 10)) {
        return false;
    }
    // One kernel may simply have two durations.
    const Nanos usualLength = median(lengths);
    std::map<StringId, std::size_t> byPlace;
    std::size_t alike = 0;
    std::size_t inOnePlace = 0;
    for (std::size_t index = 0; index < lengths.size(); ++index) {
        if (isLike(lengths[index], usualLength)) {
            ++alike;
            inOnePlace = std::max(inOnePlace, ++byPlace[places[index]]);
        }
    }
    return alike - inOnePlace >= 2 + alike / 50;
}

std::vector<Stay> findOutsiderStays(const Evidence& evidence, std::span<const Stay> stays, Nanos shortest,
                                    Nanos switchCost, bool rivalIsKnown) {
    std::vector<Span> found;
    for (const TenantId id : evidence.tenants) {
        const Tenant& tenant = evidence.trace.tenant(id);
        const TenantSharing& sharing = evidence.sharing.tenants[id];
        const SpanSet copying = copyingTimeOf(tenant);
        KernelAcross across(tenant.kernels());
        std::vector<Span> stalls;
        std::vector<Nanos> lengths;
        forEachGap(stays, shortest, [&](Span gap) {
            const auto wanted = touching(sharing.demand.spans(), {gap.end - 1, gap.end});
            const Span stall = wanted.empty() ? Span{} : wanted.front().clippedTo(gap);
            if (across.find(gap)) {
                if (rivalIsKnown || sharing.source == Source::Measured) {
                    found.push_back(gap);
                }
            } else if (stall.length() >= shortest && copying.coverage(stall) < stall.length() / 4) {
                stalls.push_back(stall);
                lengths.push_back(stall.length());
            }
        });
        // A measured context leaves the GPU only for another. Without records, a stall is weaker proof.
        if (sharing.source == Source::Measured ||
            (waitsOnlyForThisGpu(evidence.trace, tenant) && (rivalIsKnown || areAlike(lengths, 20)))) {
            found.insert(found.end(), stalls.begin(), stalls.end());
        }
    }
    std::ranges::sort(found, {}, &Span::start);
    std::vector<Stay> outsiders;
    forEachBusySpan(std::span<const Span>(found), kAllTime, [&](Span gap) {
        outsiders.push_back({gap.start + switchCost, gap.end - switchCost, kNone});
    });
    return outsiders;
}

}  // namespace slicescope::inference
