#pragma once

#include <memory>
#include <variant>

#include "analysis/io/export/saving.h"
#include "analysis/model/span.h"
#include "collector/events/catalog.h"

namespace slicescope::perfetto {

/// A string of the trace's, or one that is made for the event.
using Text = std::variant<StringId, std::string_view>;

struct Argument {
    /// A literal.
    std::string_view key;
    std::variant<std::int64_t, Text> value;
};

/// The arrows between one call and its work.
struct Flow {
    std::size_t call = 0;
    /// Of work: which of the call's it is, from 0. Of the call: how many it has.
    std::uint32_t work = 0;
    bool isOfCall = false;
    bool arrives = false;
    bool leaves = false;
};

struct Slice {
    std::size_t lane = 0;
    Span span;
    /// A literal.
    std::string_view category;
    Text name;
    std::span<const Argument> arguments;
    std::optional<Flow> flow;
};

/// One of Perfetto's two formats. Times count from the origin, and are never negative.
class Encoder {
public:
    virtual ~Encoder() = default;

    virtual void addProcess(std::int64_t pid, std::string_view name) = 0;
    /// These two are numbered from 0 in the order of their making, each kind by itself. `tid` is unique.
    virtual void addLane(std::int64_t pid, std::int64_t tid, std::string_view name) = 0;
    virtual void addCounter(std::int64_t pid, std::string_view name, std::string_view unit) = 0;
    /// Those of one lane come in order of their starts, and nest.
    virtual void addSlice(const Slice& slice) = 0;
    virtual void addReading(std::size_t counter, Nanos time, double value) = 0;
    virtual void finish(Nanos origin, bool isComplete, std::span<const Problem> problems) = 0;
};

std::unique_ptr<Encoder> jsonEncoder(const Catalog& catalog, WriteBytes write);
std::unique_ptr<Encoder> protobufEncoder(const Catalog& catalog, WriteBytes write);

}  // namespace slicescope::perfetto
