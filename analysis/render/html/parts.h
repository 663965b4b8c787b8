#pragma once

#include "analysis/features/stalls/gap_bars.h"
#include "analysis/table/chart.h"
#include "analysis/table/report.h"
#include "analysis/table/table.h"
#include "analysis/timeline/excerpt.h"
#include "analysis/timeline/timeline.h"

// The parts of which a page is made.
namespace slicescope::html {

// The timeline gives the processes' colours.

/// Side by side, as many as fit into that many bytes. A chart without series is left out, but for its
/// caption.
std::string chartsOf(const Timeline& timeline, std::span<const Chart> charts, std::size_t mostBytes);

std::string barsOf(const Timeline& timeline, std::span<const GapBar> bars, std::size_t mostBytes);

/// A line for each process; nothing if there is none.
std::string glanceOf(const Timeline& timeline, const Report& report);

/// One frame above the other, on one scale, with the key to a comparison's colours.
std::string figureOf(const FramePictures& pictures);

/// The outermost frames are on top. Nothing for an empty graph.
std::string flamesOf(const FlameGraph& graph, std::string_view title, std::size_t mostBytes);

// How a trace was taken, and what it lacks.

/// Plain text: its GPUs, its source and its date, as far as they are known.
std::string describeOrigin(const Trace& trace);

/// For the top of a page; nothing if there are no problems. If the page lists them all below, only the first.
std::string warningsOf(const Report& report, bool areListedBelow = true);

/// Problems, capabilities, facts, and why tables are empty.
std::string originOf(const Trace& trace, const Report& report);

struct TableStyle {
    /// Names and colours the rows' processes. Null for a table that is not of one trace.
    const Timeline* timeline = nullptr;
    /// Rows beyond this size are left out.
    std::size_t mostBytes = 28'000;
    /// The others unfold on a click.
    std::size_t rowsAtFirst = 10;
    /// Where to find the rows that were left out.
    std::string whereAll;
    /// Off where the section's heading says the same.
    bool hasTitle = true;
};

/// A sortable table with its title and note; nothing if it has no rows.
std::string tableOf(const Table& table, const TableStyle& style);

/// The width of a viewport that figureOf draws.
inline constexpr int kTimelineWidth = 800;

/// The excerpt as SVG, with a key to what it uses, its facts and a plain caption. Nothing if it has no lines.
std::string figureOf(const Timeline& timeline, const Excerpt& excerpt, std::string_view caption);

}  // namespace slicescope::html
