#include "analysis/features/chip/quantities.h"
#include "analysis/model/names.h"
#include "analysis/timeline/tracks/track_of.h"

namespace slicescope {

/// The samples of one counter.
class CounterTrack final : public Track {
public:
    static constexpr RowStyle kStyle{
        .noun = "counter", .place = RowStyle::Place::Chip, .room = 6, .roomAlone = 18, .padding = 8};

    /// Those that explain a slow GPU come first.
    static std::vector<CounterId> owners(const Analysis& analysis) {
        using enum Quantity;
        constexpr std::array kOrder{GpuLoad,    GpuClock, EmcLoad,  DlaLoad, DlaPowered,
                                    TotalPower, Power,    EmcClock, DlaClock};
        const std::vector<Counter>& counters = analysis.trace.catalog().counters();
        std::vector<CounterId> ids = allIds<CounterId>(counters.size());
        std::ranges::stable_sort(ids, {}, [&](CounterId id) {
            return std::pair(analysis.trace.samples(id).empty(),
                             std::ranges::find(kOrder, counters[id].quantity));
        });
        return ids;
    }

    CounterTrack(const Analysis& analysis, CounterId id)
        : Track(kNone),
          counter_(analysis.trace.catalog().counters()[id]),
          samples_(analysis.trace.samples(id)) {}

    void layOut(RowMaker& rows) override {
        TimelineRow& row = rows.addEmpty(counterLabel(counter_), "");
        if (samples_.empty()) {
            row.curve = {this, {}, 0, "Unavailable. " + printable(counter_.whyUnavailable)};
            return;
        }
        const QuantityStyle style = styleOf(counter_.quantity);
        const std::int64_t least = style.unit == "%" ? static_cast<std::int64_t>(100 * style.scale) : 1;
        row.curve = {this, samples_, std::max(least, std::ranges::max(samples_, {}, &Sample::value).value)};
        if (counter_.quantity != Quantity::DlaPowered) {
            row.note = "0–" + formatQuantity(counter_.quantity, static_cast<double>(row.curve->fullScale));
        }
    }

    Span timeOf(std::uint32_t index) const override { return {samples_[index].time, samples_[index].time}; }
    std::string labelOf(std::uint32_t) const override { return counterLabel(counter_); }
    Paint paintOf(std::uint32_t) const override { return {Ink::Level}; }
    Link linkOf(std::uint32_t) const override { return {}; }
    EventTest matcher(const SearchText&) const override { return {}; }

    void describe(std::uint32_t index, Details& details, bool) const override {
        details.add("Value", formatQuantity(counter_.quantity, static_cast<double>(samples_[index].value)));
        details.add("Source", printable(counter_.source));
        if (counter_.quantity == Quantity::DlaPowered) {
            details.add("Note", "a DLA that is powered need not be busy");
        }
    }

private:
    const Counter& counter_;
    std::span<const Sample> samples_;
};

template Tracks tracksOf<CounterTrack>(const Analysis&);

}  // namespace slicescope
