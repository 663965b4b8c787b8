#include <fmt/format.h>

#include <cmath>

#include "analysis/features/chip/quantities.h"
#include "analysis/model/names.h"
#include "analysis/model/statistics.h"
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
            row.curve = {this,
                         {},
                         0,
                         0,
                         counter_.whyUnavailable.empty()
                             ? "This trace has no reading of it."
                             : "Unavailable. " + printable(counter_.whyUnavailable)};
            return;
        }
        Curve& curve = row.curve.emplace(Curve{this, samples_});
        for (std::size_t first = 0; first < samples_.size(); first += Curve::kPeakBlock) {
            const auto block = samples_.values().subspan(
                first, std::min<std::size_t>(Curve::kPeakBlock, samples_.size() - first));
            curve.peaks.push_back(std::ranges::max(block));
        }
        fitScale(curve);
        if (counter_.quantity != Quantity::DlaPowered) {
            const QuantityStyle style = styleOf(counter_.quantity);
            const double floor = fractionOf(curve.floor, style.scale);
            row.note = floor == 0
                           ? "0–" + formatQuantity(counter_.quantity, static_cast<double>(curve.fullScale))
                           : fmt::format("{:g}–{:g} {}", floor, fractionOf(curve.fullScale, style.scale),
                                         style.unit);
        }
    }

    Span timeOf(std::uint32_t index) const override { return {samples_[index].time, samples_[index].time}; }
    std::string labelOf(std::uint32_t) const override { return counterLabel(counter_); }
    Paint paintOf(std::uint32_t) const override {
        return {Ink::Level, static_cast<std::uint32_t>(counter_.quantity)};
    }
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
    /// A load has its whole scale. A temperature is never near 0, and the others leave room above their
    /// highest value.
    void fitScale(Curve& curve) const {
        const QuantityStyle style = styleOf(counter_.quantity);
        const auto most = static_cast<double>(std::ranges::max(curve.peaks));
        const auto roundedUp = [](double value, double step) {
            return std::llround(std::ceil(value / step) * step);
        };
        if (style.unit == "%") {
            curve.fullScale = std::llround(std::max(most, 100 * style.scale));
        } else if (counter_.quantity == Quantity::Temperature) {
            const auto least = static_cast<double>(std::ranges::min(samples_.values()));
            curve.floor = -roundedUp(style.scale - least, 5 * style.scale);
            curve.fullScale = roundedUp(most + style.scale, 5 * style.scale);
        } else {
            const double top = std::max(1.15 * most, style.scale);
            const double unit = counter_.quantity == Quantity::MemoryUsed && top > 1024 * style.scale
                                    ? 1024 * style.scale
                                    : style.scale;
            curve.fullScale = roundedUp(top, unit * std::pow(10, std::floor(std::log10(top / unit))) / 2);
        }
    }

    const Counter& counter_;
    Readings samples_;
};

template Tracks tracksOf<CounterTrack>(const Analysis&);

}  // namespace slicescope
