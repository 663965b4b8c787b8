#include "analysis/features/device_memory/device_use.h"

#include <numeric>

#include "analysis/features/ranges/attribution.h"
#include "analysis/model/call_links.h"

namespace slicescope {
namespace {

std::vector<DeviceUse> findDeviceUses(const Analysis& analysis) {
    const Trace& trace = analysis.trace;
    std::vector<DeviceUse> uses;
    for (const ProcessId process : allIds<ProcessId>(trace.catalog().processes().size())) {
        std::map<GpuId, DeviceUse> byGpu;
        for (const DeviceMemory& event : trace.host(process).events<DeviceMemory>()) {
            // After its last call, all that a program does is end, and that frees whatever it leaked.
            if (event.time <= trace.span().end || trace.span().empty() ||
                event.kind != DeviceMemory::Kind::Release) {
                byGpu.try_emplace(event.gpu, DeviceUse{process, event.gpu})
                    .first->second.events.push_back(&event);
            }
        }
        for (auto& [gpu, use] : byGpu) {
            use.atFirst = use.ledgerAt(kAllTime.end).shortfall();
            DeviceLedger ledger(use.atFirst);
            use.levels.push_back({kAllTime.start, ledger.used(), ledger.used()});
            bool isOpening = true;
            for (const DeviceMemory* event : use.events) {
                // What was there before the recording is announced one by one, but was there all along.
                isOpening &= event->kind == DeviceMemory::Kind::EarlierAllocation ||
                             (event->kind == DeviceMemory::Kind::PoolSize &&
                              (use.opening > 0 || event->time <= trace.span().start));
                ledger.follow(*event);
                if (!isOpening && use.levels.back().start != event->time) {
                    use.levels.push_back({event->time});
                }
                use.levels.back().used = ledger.used();
                use.levels.back().held = ledger.used() + ledger.spare();
                use.opening += isOpening ? 1 : 0;
            }
            uses.push_back(std::move(use));
        }
    }
    return uses;
}

/// Tells within which range an allocation was made.
class AllocationRanges {
public:
    AllocationRanges(const Analysis& analysis, ProcessId process)
        : calls_(analysis.trace.host(process).calls()), tree_(attributionsOf(analysis)[process].tree) {}

    /// The index of a name, or kNone.
    std::uint32_t of(const DeviceMemory& event) {
        if (event.kind != DeviceMemory::Kind::Allocation || tree_.nodes.size() == 1) {
            return kNone;
        }
        ThreadId thread = event.thread;
        if (thread == kNone) {
            const std::uint32_t call =
                (finder_ ? *finder_ : finder_.emplace(calls_)).find(event.correlation, event.time);
            thread = call != kNone ? calls_[call].thread : kNone;
        }
        const NodeId node = thread != kNone ? cursor_.at(thread, event.time).first : kRootNode;
        const auto [entry, isNew] = names_.try_emplace(node, kNone);
        if (isNew && node != kRootNode) {
            entry->second = tree_.labels.labels[tree_.nodes[outermostOperator(node)].label].name;
        }
        return entry->second;
    }

    std::string textOf(std::uint32_t name) const {
        return name == kNone ? "" : printable(briefRangeName(tree_.labels.names[name].text));
    }

private:
    /// The innermost is always `aten::empty`, or the like.
    NodeId outermostOperator(NodeId node) const {
        const auto isOperator = [&](NodeId one) {
            return one != kRootNode && tree_.nameOf(one).kind == RangeKind::Operator;
        };
        while (isOperator(node) && isOperator(tree_.nodes[node].parent)) {
            node = tree_.nodes[node].parent;
        }
        return node;
    }

    std::span<const Call> calls_;
    const RangeTree& tree_;
    RangeCursor cursor_{tree_};
    std::optional<CallFinder> finder_;
    std::unordered_map<NodeId, std::uint32_t> names_;
};

}  // namespace

const DeviceUse::Level& DeviceUse::levelAt(Nanos time) const { return levelsIn({time, time}).front(); }

std::span<const DeviceUse::Level> DeviceUse::levelsIn(Span span) const {
    const auto after =
        std::ranges::upper_bound(levels.begin() + 1, levels.end(), span.start, {}, &Level::start);
    return {std::prev(after), std::ranges::lower_bound(after, levels.end(), span.end, {}, &Level::start)};
}

DeviceLedger DeviceUse::ledgerAt(Nanos time) const {
    DeviceLedger ledger(atFirst);
    for (std::size_t index = 0; index < events.size() && (index < opening || events[index]->time <= time);
         ++index) {
        ledger.follow(*events[index]);
    }
    return ledger;
}

const std::vector<DeviceUse>& deviceUsesOf(const Analysis& analysis) { return analysis.once(findDeviceUses); }

const DeviceUse::Level& peakOf(std::span<const DeviceUse::Level> levels) {
    return *std::ranges::max_element(
        levels, {}, [](const DeviceUse::Level& level) { return std::pair(level.held, level.used); });
}

std::vector<SiteUse> findSites(const Analysis& analysis, const DeviceUse& use, Span span,
                               std::array<Nanos, 2> times) {
    const Trace& trace = analysis.trace;
    AllocationRanges ranges(analysis, use.process);
    std::map<std::tuple<StringId, StringId, std::uint32_t>, std::pair<SiteUse, std::int64_t>> sites;
    SiteUse earlier{"(before the recording)"};
    SiteUse spare{"(unused in pools)"};
    const auto entryOf = [&](const DeviceMemory& birth) -> auto& {
        return sites[{birth.site, birth.library, ranges.of(birth)}];
    };
    for (const DeviceMemory* event : use.events) {
        if (event->kind == DeviceMemory::Kind::Allocation && span.contains(event->time)) {
            auto& [site, largest] = entryOf(*event);
            ++site.allocations;
            site.isPooled |= event->type == DeviceMemory::Type::Pooled;
            site.allocated += event->bytes;
            site.example = event->bytes > largest ? event->time : site.example;
            largest = std::max(largest, event->bytes);
        }
    }
    for (std::size_t when = 0; when < times.size(); ++when) {
        const DeviceLedger ledger = use.ledgerAt(times[when]);
        earlier.bytes[when] =
            std::accumulate(ledger.unnamed().begin(), ledger.unnamed().end(), std::int64_t{0});
        spare.bytes[when] = ledger.spare();
        ledger.forEachLive([&](const DeviceMemory& birth) {
            const bool isKnown = birth.kind == DeviceMemory::Kind::Allocation || birth.site != 0;
            (isKnown ? entryOf(birth).first : earlier).bytes[when] += birth.bytes;
        });
    }
    std::vector<SiteUse> all;
    for (auto& [key, entry] : sites) {
        SiteUse& site = all.emplace_back(std::move(entry.first));
        site.site = trace.printableText(std::get<0>(key));
        site.library = trace.printableText(std::get<1>(key));
        site.range = ranges.textOf(std::get<2>(key));
    }
    for (const SiteUse& rest : {earlier, spare}) {
        if (rest.bytes[0] > 0 || rest.bytes[1] > 0) {
            all.push_back(rest);
        }
    }
    return all;
}

}  // namespace slicescope
