#pragma once

#include "analysis/table/bookmark.h"
#include "analysis/table/frame_picture.h"
#include "analysis/table/table.h"
#include "collector/events/catalog.h"

namespace slicescope {

struct EventCounts {
    std::int64_t kernels = 0;
    std::int64_t copies = 0;
    std::int64_t memsets = 0;
    std::int64_t calls = 0;
    /// Instants at which any counter was read.
    std::int64_t samples = 0;
    std::int64_t inferences = 0;
    /// They have no times, so every range holds all.
    std::int64_t layers = 0;
};

/// All that is said about a range of a trace, ready for any writer or the window.
struct Report {
    /// The whole trace's; times shown to people count from its start.
    Span traceSpan;
    bool complete = false;
    EventCounts counts;
    /// Safe to print.
    std::vector<Problem> problems;
    /// Paragraphs of plain sentences.
    std::vector<std::string> summary;
    /// So many of them come before all else, since they say why the trace was saved.
    std::size_t leadingParagraphs = 0;
    std::vector<Table> tables;
    /// Safe to print, and empty if unknown.
    std::string host;
    /// The trace's start, counted from 1970.
    std::optional<Nanos> wallStart;
    /// Only the HTML page shows them.
    std::vector<Bookmark> bookmarks;
    /// Of a comparison: the runs' typical frames.
    std::vector<FramePictures> pictures;

    /// These two are null if the report has no such table.
    const Table* table(std::string_view name) const {
        const auto found = std::ranges::find(tables, name, &Table::name);
        return found == tables.end() ? nullptr : &*found;
    }
    const Table* findings() const {
        const auto found = std::ranges::find(tables, Layout::Findings, &Table::layout);
        return found == tables.end() ? nullptr : &*found;
    }

    Table problemsTable() const {
        Table list{"problems",
                   "Problems",
                   {{"kind", "Kind"}, {"count", "Count", Unit::Count}, {"message", "Problem"}}};
        for (const Problem& problem : problems) {
            list.rows.push_back({{problem.kind, problem.count, problem.message}});
        }
        return list;
    }
};

}  // namespace slicescope
