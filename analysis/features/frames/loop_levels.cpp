#include "analysis/features/frames/loop_levels.h"

#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

#include "analysis/features/frames/draft.h"
#include "analysis/model/statistics.h"
#include "collector/base/progress.h"

namespace slicescope::frames {
namespace {

/// No model in use has more equal layers than this, and no single layer takes this many launches.
constexpr std::size_t kMostLayers = 128;
constexpr Position kLongestLayer = 100;

/// Libraries choose their kernels by the size of the input, so a step's launches vary a little.
bool isAboutAsLong(Position launches, Position usual) {
    return std::max(launches, usual) - std::min(launches, usual) <= usual / 5;
}

bool isRest(const LaunchSequence::Entry& entry) { return entry.pause() >= kShortestRest; }

class LevelFinder {
public:
    explicit LevelFinder(const LaunchSequence& sequence)
        : sequence_(sequence), tally_(std::max(sequence.kinds(), sequence.shapes())) {
        for (Position position = 0; position < sequence.size(); ++position) {
            if (isRest(sequence[position])) {
                rests_.push_back(position);
            }
        }
    }

    /// The best anchor of each level whose rounds hold the same kernels, the shortest rounds first.
    std::vector<Level> run() {
        offerEach(sequence_.kinds(), [&](Position position) { return sequence_[position].kind; });
        offerEach(sequence_.shapes(), [&](Position position) { return sequence_[position].shape; });
        offerPairs();
        offerEach(1, [&](Position position) { return sequence_[position].followsWait ? 0U : kNone; });
        offer(rests_);
        std::vector<Level> levels;
        for (auto& [key, level] : best_) {
            checkCancelled();
            level.likeness = likenessOf(level, [&](Position position) { return sequence_[position].kind; });
            level.sizeLikeness =
                likenessOf(level, [&](Position position) { return sequence_[position].shape; });
            // Each size of input gets other kernels. But few rounds can be as long by chance, so must be
            // nearly equal.
            if (level.likeness >= (level.anchors.size() > 5 ? 1.0 / 3 : 0.9)) {
                levels.push_back(std::move(level));
            }
        }
        return levels;
    }

private:
    template <class ValueAt>
    double likenessOf(const Level& level, ValueAt valueAt) {
        constexpr std::size_t kSamples = 7;
        const std::size_t pairs = level.anchors.size() - 2;
        std::vector<double> shares;
        for (std::size_t sample = 0; sample < std::min(kSamples, pairs); ++sample) {
            // The odd offset keeps the samples from falling into step with an outer loop.
            const Position* at =
                &level.anchors[pairs <= kSamples ? sample : (sample * (pairs / kSamples | 1U)) % pairs];
            const Position first = std::min(at[1] - at[0], 2 * level.length);
            const Position second = std::min(at[2] - at[1], 2 * level.length);
            std::size_t common = 0;
            for (Position position = at[0]; position < at[0] + first; ++position) {
                ++tally_[valueAt(position)];
            }
            for (Position position = at[1]; position < at[1] + second; ++position) {
                common += tally_[valueAt(position)]-- > 0 ? 1 : 0;
            }
            for (Position index = 0; index < std::max(first, second); ++index) {
                tally_[valueAt(at[0] + std::min(index, first - 1))] = 0;
                tally_[valueAt(at[1] + std::min(index, second - 1))] = 0;
            }
            shares.push_back(fractionOf(common, std::min(first, second)));
        }
        return quantile(shares, 0.5);
    }

    /// Offers the positions of each value below `values` that `valueAt` gives; it may give kNone.
    template <class ValueAt>
    void offerEach(std::size_t values, ValueAt valueAt) {
        std::vector<Position> ends(values + 1);
        for (Position position = 0; position < sequence_.size(); ++position) {
            ++ends[std::min<std::size_t>(valueAt(position), values)];
        }
        std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), Position{0});
        std::vector<Position> sorted(sequence_.size());
        for (Position position = 0; position < sequence_.size(); ++position) {
            sorted[ends[std::min<std::size_t>(valueAt(position), values)]++] = position;
        }
        for (std::size_t value = 0, from = 0; value < values; from = ends[value++]) {
            offer(std::span(sorted).subspan(from, ends[value] - from));
        }
    }

    /// In `a a b b`, no launch occurs once, but a pair of neighbours does.
    void offerPairs() {
        std::unordered_map<std::uint64_t, std::uint32_t> numbers;
        std::vector<std::uint32_t> pairs(sequence_.size(), kNone);
        for (Position position = 1; position < sequence_.size(); ++position) {
            const std::uint64_t pair =
                std::uint64_t{sequence_[position - 1].kind} << 32U | sequence_[position].kind;
            pairs[position] = numbers.try_emplace(pair, numbers.size()).first->second;
        }
        offerEach(numbers.size(), [&](Position position) { return pairs[position]; });
    }

    /// By round: whether it is like the usual one. In a loop that rests in each round, equal time does as
    /// well as equal work, since a camera's frames may each bring other work.
    std::vector<bool> regularRounds(std::span<const Position> anchors, Position length) const {
        std::vector<bool> regular(anchors.size() - 1);
        for (std::size_t round = 0; round < regular.size(); ++round) {
            regular[round] = isAboutAsLong(anchors[round + 1] - anchors[round], length);
        }
        if (3 * rests_.size() < 2 * anchors.size() || rests_.size() > 4 * anchors.size()) {
            return regular;
        }
        std::vector<std::size_t> resting;
        auto rest = rests_.begin();
        for (std::size_t round = 0; round < regular.size(); ++round) {
            rest = std::find_if(rest, rests_.end(),
                                [&](Position position) { return position > anchors[round]; });
            if (rest != rests_.end() && *rest <= anchors[round + 1]) {
                resting.push_back(round);
            }
        }
        if (3 * resting.size() < 2 * regular.size()) {
            return regular;
        }
        std::vector<Nanos> times(resting.size());
        std::ranges::transform(resting, times.begin(), [&](std::size_t round) {
            return sequence_.issuedAt(anchors[round + 1]) - sequence_.issuedAt(anchors[round]);
        });
        const Nanos usual = median(times);
        for (std::size_t index = 0; index < resting.size(); ++index) {
            const std::size_t round = resting[index];
            if (std::abs(times[index] - usual) <= usual / 8 &&
                (anchors[round + 1] - anchors[round]) / 8 <= length) {
                regular[round] = true;
            }
        }
        return regular;
    }

    void offer(std::span<const Position> anchors) {
        if (anchors.size() < kLeastFrames) {
            return;
        }
        std::vector<Position> lengths(anchors.size() - 1);
        std::transform(anchors.begin() + 1, anchors.end(), anchors.begin(), lengths.begin(), std::minus());
        Level level{.length = median(lengths), .usual = kNone};
        const std::vector<bool> regular = regularRounds(anchors, level.length);
        // Set-up and tear-down may use the same kernel.
        const std::size_t first = std::ranges::find(regular, true) - regular.begin();
        const std::size_t end = regular.rend() - std::find(regular.rbegin(), regular.rend(), true);
        const auto count = static_cast<std::size_t>(std::ranges::count(regular, true));
        if (count + 1 < kLeastFrames || 3 * count < 2 * (end - first)) {
            return;
        }
        level.regularity = fractionOf(count, end - first);
        for (std::size_t round = first; round < end; ++round) {
            const Position length = lengths[round];
            level.longest = regular[round] ? std::max(level.longest, length) : level.longest;
            level.weight +=
                level.isBreak(length) ? 0 : sequence_.weightOf(anchors[round], anchors[round + 1]);
            if (isAboutAsLong(length, level.length)) {
                level.scatter =
                    std::max(level.scatter, std::max(length, level.length) - std::min(length, level.length));
            }
            if (length == level.length && (level.usual == kNone || 2 * round <= first + end)) {
                level.usual = anchors[round];
            }
        }
        if (level.usual == kNone || sequence_.weightOf(level.usual, level.usual + level.length) == 0) {
            return;
        }
        // Anchors with rounds of equal length, in about equal numbers, mark the same level.
        Level& best = best_[{level.length, std::bit_width(count)}];
        if (meritOf(level) > meritOf(best)) {
            level.anchors.assign(&anchors[first], &anchors[end] + 1);
            best = std::move(level);
        }
    }

    static double meritOf(const Level& level) {
        return static_cast<double>(level.weight) * level.regularity * level.regularity;
    }

    const LaunchSequence& sequence_;
    std::vector<Position> rests_;
    std::map<std::pair<Position, std::size_t>, Level> best_;
    /// By kind or by shape; all 0 between uses.
    std::vector<std::int32_t> tally_;
};

/// What a round shows of the host's part in it.
struct Signs {
    /// Layers never take input, rest, change thread or launch the same graph again.
    bool isStep = false;
    /// Some layers do wait for the GPU: those of a mixture of experts, for one.
    bool waits = false;
    bool takesInput = false;
    bool rests = false;
    std::set<std::uint32_t> kinds;
};

Signs signsOf(const LaunchSequence& sequence, Position from, Position to) {
    Signs signs;
    // The chunks of one step go to several streams in turn, each with its own copies, and overlap.
    const bool isChunk = to < sequence.size() && sequence.streamAt(from) != sequence.streamAt(to);
    std::array<Nanos, 2> longest{};
    std::size_t computing = 0;
    const LaunchSequence::Entry* graph = nullptr;
    for (Position position = from; position < to; ++position) {
        const LaunchSequence::Entry& entry = sequence[position];
        // The step that leads to a launch belongs to the round, so the first one's is that of the next
        // anchor.
        const LaunchSequence::Entry& next = sequence[position + 1];
        signs.kinds.insert(entry.kind);
        signs.takesInput = signs.takesInput || entry.isInput;
        signs.waits = signs.waits || next.followsWait || (entry.isDownload && !isChunk);
        signs.isStep = signs.isStep || next.followsOtherThread;
        longest = {std::max(longest[0], next.pause()),
                   std::max(longest[1], std::min(longest[0], next.pause()))};
        computing += entry.computes ? 1 : 0;
        graph = entry.isGraph ? &entry : graph;
    }
    bool relaunches = graph != nullptr && !graph->isKnownGraph && computing == 1;
    for (Position position = to; graph != nullptr && position < std::min(sequence.size(), 2 * to - from);
         ++position) {
        relaunches = relaunches || (graph->isKnownGraph && sequence[position].shape == graph->shape);
    }
    signs.rests = longest[0] >= std::max({kShortestRest, 2 * longest[1],
                                          (sequence.issuedAt(to) - sequence.issuedAt(from)) / 4});
    signs.isStep = signs.isStep || (signs.takesInput && !isChunk) || relaunches || signs.rests;
    return signs;
}

/// Those that most of a few rounds show.
Signs signsOf(const LaunchSequence& sequence, const Level& level) {
    constexpr std::size_t kSamples = 9;
    Signs usual = signsOf(sequence, level.usual, level.usual + level.length);
    const std::size_t rounds = level.anchors.size() - 1;
    const std::size_t samples = std::min(kSamples, rounds);
    std::size_t steps = 0;
    std::size_t waits = 0;
    for (std::size_t sample = 0; sample < samples; ++sample) {
        // Neighbours, so that what only an outer loop does is in few of them.
        const Position* at = &level.anchors[(rounds - samples) / 2 + sample];
        const Signs signs = signsOf(sequence, at[0], std::min(at[1], at[0] + 2 * level.length));
        steps += signs.isStep ? 1 : 0;
        waits += signs.waits ? 1 : 0;
    }
    usual.isStep = 3 * steps > 2 * samples;
    usual.waits = 3 * waits > 2 * samples;
    return usual;
}

bool makesTokens(const LaunchSequence& sequence, const Level& level, const Signs& signs) {
    bool picks = false;
    bool looksUp = false;
    for (const std::uint32_t kind : signs.kinds) {
        const auto& names = sequence.list().trace().catalog().strings();
        std::string name = kind < names.size() ? names[kind] : "";
        std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
        const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
        picks = picks || has("argmax") || has("topk") || has("sampling") || has("multinomial");
        looksUp =
            looksUp || has("embedding") || has("indexselect") || has("index_select") || has("gather_kernel");
    }
    bool trains = false;
    for (Position position = level.usual; position < level.usual + level.length; ++position) {
        trains = trains || sequence[position].followsOtherThread;
    }
    return picks && looksUp && signs.waits && !signs.takesInput && !trains;
}

/// Whether most rounds, and nothing else, fill the time between two waits or pauses.
bool isBracketed(const LaunchSequence& sequence, const Level& level) {
    const auto repeats = [&](Position position) {
        return sequence[position].kind == sequence[position + level.length].kind;
    };
    const auto isEdge = [&](Position position) {
        return sequence[position].followsWait || isRest(sequence[position]);
    };
    Position from = level.usual;
    Position to = level.usual + level.length;
    while (from > 0 && !isEdge(from) && repeats(from - 1)) {
        --from;
    }
    while (!isEdge(to) && repeats(to - level.length)) {
        ++to;
    }
    return isEdge(from) && isEdge(to) && (to - from) % level.length == 0 &&
           to - from >= kLeastFrames * level.length &&
           5 * ((to - from) / level.length) > 3 * level.anchors.size();
}

struct Candidate {
    Level level;
    Signs signs;

    bool meetsHost() const { return signs.isStep || signs.waits; }
};

/// Keeps the levels of one nest: the busiest of those that meet the host, unless they do little of the work.
void keepMainNest(std::vector<Candidate>& candidates) {
    const auto weightOf = [](const Candidate& one) { return one.level.weight; };
    const Nanos most = weightOf(*std::ranges::max_element(candidates, {}, weightOf));
    const auto counts = [&](const Candidate& one) { return one.meetsHost() && 5 * weightOf(one) >= most; };
    if (std::ranges::any_of(candidates, counts)) {
        std::erase_if(candidates, std::not_fn(counts));
    }
    const Level& top = std::ranges::max_element(candidates, {}, weightOf)->level;
    const Nanos weight = top.weight;
    const Span life{top.anchors.front(), top.anchors.back()};
    std::erase_if(candidates, [&](const Candidate& one) {
        const Span own{one.level.anchors.front(), one.level.anchors.back()};
        return 2 * weightOf(one) < weight ||
               2 * own.clippedTo(life).length() < std::min(own.length(), life.length());
    });
}

/// A step's few stages, such as its two passes, may be as long and share many kernels. Whole steps are more
/// alike.
void dropStages(std::vector<Candidate>& candidates) {
    constexpr Position kMostStages = 8;
    const auto isStage = [](const Candidate& stage, const Level& outer) {
        const Level& inner = stage.level;
        return outer.length > inner.length && !isAboutAsLong(outer.length, inner.length) &&
               outer.length / kMostStages <= inner.length && outer.regularity >= 0.8 &&
               5 * outer.weight >= 3 * inner.weight &&
               (outer.likeness > inner.likeness + 0.1 ||
                (outer.sizeLikeness >= 0.98 && inner.sizeLikeness < 0.9 && !stage.signs.rests));
    };
    for (std::size_t index = 0; index < candidates.size();) {
        const Candidate& inner = candidates[index];
        if (std::ranges::any_of(candidates,
                                [&](const Candidate& outer) { return isStage(inner, outer.level); })) {
            candidates.erase(candidates.begin() + static_cast<std::ptrdiff_t>(index));
        } else {
            ++index;
        }
    }
}

/// Of the candidates whose rounds are about as long as this one's, the one that fits best.
const Candidate& bestLike(std::span<const Candidate> candidates, const Candidate& one) {
    return *std::ranges::max_element(candidates, {}, [&](const Candidate& other) {
        const Level& level = other.level;
        return isAboutAsLong(level.length, one.level.length)
                   ? static_cast<double>(level.weight) * std::pow(level.regularity, 4)
                   : -1;
    });
}

/// Whether the inner rounds are the layers or stages of the outer: always as many, and with much beside them.
bool encloses(const Candidate& outer, const Candidate& inner) {
    const auto own = std::ranges::count_if(
        outer.signs.kinds, [&](std::uint32_t kind) { return !inner.signs.kinds.contains(kind); });
    return outer.level.regularity >= 0.9 && inner.level.likeness >= 0.8 &&
           !isAboutAsLong(outer.level.length, inner.level.length) &&
           outer.level.length / kMostLayers <= inner.level.length && 2 * own >= std::ssize(inner.signs.kinds);
}

}  // namespace

std::optional<Loop> findLoop(const LaunchSequence& sequence) {
    const Catalog& catalog = sequence.list().trace().catalog();
    const bool isCut =
        catalog.fact(facts::kCutInTime).has_value() || catalog.fact(facts::kKeepLast).has_value();
    std::vector<Candidate> candidates;
    for (Level& level : LevelFinder(sequence).run()) {
        Signs signs = signsOf(sequence, level);
        // The loop round what repeats in a cut may lie outside it.
        const bool isNoLayer =
            level.length >= kLongestLayer ||
            (!isCut && (level.anchors.size() > kMostLayers || isBracketed(sequence, level)));
        if ((signs.isStep || signs.waits ||
             (isNoLayer && level.regularity >= 0.9 && level.likeness >= 0.95))) {
            candidates.push_back({std::move(level), std::move(signs)});
        }
    }
    if (candidates.empty()) {
        return std::nullopt;
    }
    keepMainNest(candidates);
    dropStages(candidates);
    // The innermost level that meets the host, or if none does, the outermost.
    const auto innermost = std::ranges::find_if(candidates, &Candidate::meetsHost);
    const Candidate* chosen =
        &bestLike(candidates, innermost != candidates.end() ? *innermost : candidates.back());
    for (const Candidate& outer : candidates) {
        if (outer.level.length > chosen->level.length && !chosen->signs.isStep &&
            !makesTokens(sequence, chosen->level, chosen->signs) && encloses(outer, *chosen)) {
            chosen = &bestLike(candidates, outer);
        }
    }
    return Loop{chosen->level, chosen->meetsHost(), makesTokens(sequence, chosen->level, chosen->signs)};
}

}  // namespace slicescope::frames
