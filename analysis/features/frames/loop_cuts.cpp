#include "analysis/features/frames/launch_frames.h"
#include "analysis/model/statistics.h"

namespace slicescope::frames {
namespace {

/// By offset from the anchor: the usual pause before that launch.
std::vector<Nanos> usualPauses(const LaunchSequence& sequence, const Level& level) {
    constexpr std::size_t kSamples = 25;
    std::vector<Position> rounds;
    for (std::size_t round = 1; round < level.anchors.size(); ++round) {
        if (level.anchors[round] - level.anchors[round - 1] == level.length) {
            rounds.push_back(level.anchors[round - 1]);
        }
    }
    std::vector<Nanos> usual;
    std::vector<Nanos> pauses(std::min(kSamples, rounds.size()));
    for (Position offset = 0; offset < level.length; ++offset) {
        for (std::size_t sample = 0; sample < pauses.size(); ++sample) {
            const Position anchor = rounds[sample * rounds.size() / pauses.size()];
            pauses[sample] = sequence[anchor + (offset == 0 ? level.length : offset)].pause();
        }
        usual.push_back(quantile(pauses, 0.5));
    }
    return usual;
}

/// The offset of the launch after the wait or download that ends the most work. Nothing if there is none, or
/// if many share the work out, as the waits in a model's layers do.
std::optional<Position> afterMainWait(const LaunchSequence& sequence, const Level& level) {
    std::vector<Position> offsets;
    for (Position offset = 1; offset <= level.length; ++offset) {
        const LaunchSequence::Entry& entry = sequence[level.usual + offset];
        if (entry.followsWait || (sequence[level.usual + offset - 1].isDownload && !entry.isDownload)) {
            offsets.push_back(offset);
        }
    }
    const Nanos whole = sequence.weightOf(level.usual, level.usual + level.length);
    const auto waits = std::ranges::count_if(
        offsets, [&](Position offset) { return sequence[level.usual + offset].followsWait; });
    std::pair<Nanos, std::optional<Position>> best{-1, std::nullopt};
    for (std::size_t index = 0; index < offsets.size(); ++index) {
        const Position end = level.usual + offsets[index];
        const Nanos before =
            index > 0 ? sequence.weightOf(level.usual + offsets[index - 1], end)
                      : sequence.weightOf(level.usual, end) +
                            sequence.weightOf(level.usual + offsets.back(), level.usual + level.length);
        // A download in one of several streams is no wait for them all.
        const Nanos merit = before + (sequence[end].followsWait ? whole : 0);
        if (merit > best.first && (4 * before >= whole || (sequence[end].followsWait && waits == 1))) {
            best = {merit, offsets[index] % level.length};
        }
    }
    return best.second;
}

/// The offset at which the repetition stops after the last anchor: a program leaves its loop between
/// iterations.
Position whereTheLoopEnds(const LaunchSequence& sequence, const Level& level) {
    Position offset = 0;
    while (offset < level.length && level.anchors.back() + offset < sequence.size() &&
           sequence[level.anchors.back() + offset].kind == sequence[level.usual + offset].kind) {
        ++offset;
    }
    return offset % level.length;
}

struct Beginning {
    /// In a usual round.
    Position offset = 0;
    /// The usual pause before it, if that is the round's one long pause; else 0.
    Nanos pause = 0;
};

/// Where an iteration begins.
Beginning beginningOf(const LaunchSequence& sequence, const Level& level) {
    // Shorter pauses are also found between two operators.
    constexpr Nanos kLeastPause = 250'000;
    std::vector<Nanos> pauses = usualPauses(sequence, level);
    const auto longestAt = static_cast<Position>(std::ranges::max_element(pauses) - pauses.begin());
    const Nanos longest = std::exchange(pauses[longestAt], 0);
    const Nanos round = sequence.issuedAt(level.usual + level.length) - sequence.issuedAt(level.usual);
    if (longest >= std::max({kLeastPause, 2 * std::ranges::max(pauses), round / 8})) {
        return {longestAt, longest};
    }
    const std::optional<Position> afterWait = afterMainWait(sequence, level);
    const Position from = afterWait                ? *afterWait
                          : longest >= kLeastPause ? longestAt
                                                   : whereTheLoopEnds(sequence, level);
    for (Position step = 0; step < level.length; ++step) {
        if (const Position offset = (from + step) % level.length; sequence[level.usual + offset].isInput) {
            return {offset};
        }
    }
    return {from};
}

class Cutter {
public:
    Cutter(const LaunchSequence& sequence, const Level& level)
        : sequence_(sequence), level_(level), beginning_(beginningOf(sequence, level)) {}

    std::vector<Iteration> run() const {
        const std::int64_t beforeAnchor = offset_ == 0 ? 0 : level_.length - offset_;
        std::vector<Position> starts;
        for (std::size_t index = 0; index < level_.anchors.size(); ++index) {
            const std::int64_t expected = level_.anchors[index] - beforeAnchor;
            const std::int64_t earliest = index == 0 ? 0 : level_.anchors[index - 1] + 1;
            const auto start = nearest(expected, {earliest, level_.anchors[index] + 1}, true);
            if (start || index > 0) {
                starts.push_back(start.value_or(std::max(expected, earliest)));
            }
        }
        if (beginning_.pause >= kShortestRest) {
            starts = mendedByRests(starts);
        }
        std::vector<Iteration> iterations;
        for (std::size_t index = 0; index < starts.size(); ++index) {
            const Position from = starts[index];
            const bool isLast = index + 1 == starts.size();
            const Position limit = isLast ? sequence_.size() : starts[index + 1];
            const auto end = isLast || (level_.isBreak(limit - from) && !isOneBurst(from, limit))
                                 ? nearest(std::int64_t{from} + level_.length, {from + 1, limit + 1}, false)
                                 : limit;
            if (end && (!isLast || sequence_[from].kind == openingKind())) {
                iterations.push_back({from, *end});
            }
        }
        return iterations;
    }

private:
    /// The host neither waited nor paused before it, so in a loop that rests it begins nothing.
    bool isAmidBurst(Position position) const {
        return !sequence_[position].followsWait && sequence_[position].pause() < kShortestRest;
    }

    /// Another size of input gets other kernels, and so may have the anchor at another place, twice or never.
    /// Where rounds are not of the usual length, the rests tell better.
    std::vector<Position> mendedByRests(const std::vector<Position>& starts) const {
        const auto isUsual = [&](std::size_t index) {
            return index + 1 >= starts.size() || starts[index + 1] - starts[index] == level_.length;
        };
        std::vector<Position> mended(starts.begin(), starts.begin() + (starts.empty() ? 0 : 1));
        for (std::size_t index = 1; index < starts.size(); ++index) {
            const Position start = starts[index];
            const bool isRight =
                (isUsual(index - 1) && isUsual(index)) || !isAmidBurst(start) || sequence_[start].isInput;
            std::vector<Position> missed;
            for (Position at = starts[index - 1] + 1; !isUsual(index - 1) && at < start; ++at) {
                if (isLikeBeginning(at)) {
                    missed.push_back(at);
                }
            }
            // Within a break, the others may be another loop's.
            const std::size_t most = !level_.isBreak(start - starts[index - 1]) ? missed.size()
                                     : isRight                                  ? 0
                                                                                : 1;
            std::ranges::copy(std::span(missed).last(std::min(most, missed.size())),
                              std::back_inserter(mended));
            if (isRight) {
                mended.push_back(start);
            }
        }
        return mended;
    }

    bool isLikeBeginning(Position position) const {
        const LaunchSequence::Entry& usual =
            sequence_[level_.usual + (offset_ == 0 ? level_.length : offset_)];
        const LaunchSequence::Entry& entry = sequence_[position];
        return entry.pause() >= kShortestRest && entry.kind == usual.kind &&
               entry.followsWait == usual.followsWait && sequence_[position - 1].kind == closingKind();
    }

    /// A round that is far longer than usual, but that lies between two rests and has no more waits, is a
    /// frame with much work. Another loop would meet the host again and again.
    bool isOneBurst(Position from, Position to) const {
        const auto edgesIn = [&](Position first, Position last) {
            Position edges = 0;
            for (Position position = first + 1; position <= last; ++position) {
                edges += isAmidBurst(position) && !sequence_[position].isInput ? 0 : 1;
            }
            return edges;
        };
        return beginning_.pause >= kShortestRest &&
               edgesIn(from, to) <= edgesIn(level_.usual, level_.usual + level_.length);
    }

    std::uint32_t openingKind() const { return sequence_[level_.usual + offset_].kind; }
    std::uint32_t closingKind() const {
        return sequence_[level_.usual + (offset_ == 0 ? level_.length : offset_) - 1].kind;
    }

    /// The cut nearest to where it is expected that has an iteration's first launch after it, or else its
    /// last launch before it. One with both comes first.
    std::optional<Position> nearest(std::int64_t expected, Span within, bool opens) const {
        std::optional<Position> found;
        for (std::int64_t step = 0; step <= 2 * std::int64_t{level_.scatter}; ++step) {
            const std::int64_t place = expected + (step % 2 == 0 ? step / 2 : -(step + 1) / 2);
            if (!within.contains(place)) {
                continue;
            }
            const auto position = static_cast<Position>(place);
            const bool isOpening = position < sequence_.size() && sequence_[position].kind == openingKind();
            const bool isClosing = position > 0 && sequence_[position - 1].kind == closingKind();
            if (isOpening && isClosing) {
                return position;
            }
            if (!found && (opens ? isOpening : isClosing)) {
                found = position;
            }
        }
        return found;
    }

    const LaunchSequence& sequence_;
    const Level& level_;
    const Beginning beginning_;
    const Position offset_ = beginning_.offset;
};

}  // namespace

std::vector<Iteration> cutIntoIterations(const LaunchSequence& sequence, const Level& level) {
    return Cutter(sequence, level).run();
}

}  // namespace slicescope::frames
