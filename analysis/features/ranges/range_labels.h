#pragma once

#include <deque>

#include "analysis/model/trace.h"

namespace slicescope {

enum class RangeKind : std::uint8_t { Nvtx, Annotation, Layer, Operator, Module, Function };

template <>
inline constexpr std::array kNames<RangeKind>{"nvtx",     "annotation", "layer",
                                              "operator", "module",     "function"};

/// What one process's ranges and operators are called. It points into the trace.
struct RangeLabels {
    /// What counts as one name.
    struct Name {
        std::string_view text;
        StringId domain = 0;
        RangeKind kind = RangeKind::Nvtx;
    };
    /// A name with the shapes of its inputs, which are empty if unknown.
    struct Label {
        std::uint32_t name = 0;
        std::string_view shapes;
    };

    std::vector<Name> names;
    std::vector<Label> labels;
    /// The label of each event of the process; kNone for a mark. A RangeTree empties these two.
    std::vector<std::uint32_t> ofRanges;
    std::vector<std::uint32_t> ofOperators;
    /// The texts that the trace lacks.
    std::deque<std::string> folded;

    const Name& nameOf(std::uint32_t label) const { return names[labels[label].name]; }
};

/// For people: without the words with which all of autograd's operators begin.
std::string briefRangeName(std::string_view name);

RangeLabels labelRanges(const Trace& trace, ProcessId process);

}  // namespace slicescope
