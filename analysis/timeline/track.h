#pragma once

#include <functional>
#include <memory>
#include <variant>

#include "analysis/features/stalls/stall_types.h"
#include "analysis/table/analysis.h"
#include "analysis/timeline/row.h"

namespace slicescope {

class RowMaker;
struct Frame;

/// How a shape is filled, given its process's colour.
enum class Ink { Solid, Uncertain, Held, Tint, Call, Wait, Level, Gap, State, Faded };

struct Paint {
    Ink ink;
    /// In place of the process's. For Ink::Gap, the cause, for Ink::State, the thread's state, and for
    /// Ink::Level, the quantity.
    std::optional<std::uint32_t> colour;
};

/// One event of a Timeline.
struct EventRef {
    const Track* track = nullptr;
    std::uint32_t index = 0;

    inline Span time() const;
    /// kNone for the stay of an unrecorded process, and for what belongs to the chip.
    inline ProcessId process() const;
    inline std::string label() const;
    bool operator==(const EventRef&) const = default;
};

struct SourceLine {
    /// As it was on the machine that recorded it.
    std::string file;
    int line = 0;
};

struct TableCell {
    std::string table;
    std::string key;
    std::string value;
};

/// Where a click leads.
using Lead = std::variant<std::monostate, EventRef, SourceLine, TableCell>;

/// What is said about one event. All of it is plain text that is safe to print.
struct Details {
    struct Fact {
        /// Empty where it continues the fact before.
        std::string label;
        std::string value;
        Lead lead;
    };

    std::string title;
    ProcessId process = kNone;
    /// The most telling first.
    std::vector<Fact> facts;
    /// A kernel's, with its namespaces and arguments; empty where the title says it all.
    std::string fullName;
    /// Where the report counts the event, if it does.
    std::optional<TableCell> countedIn;

    void add(std::string label, std::string value, Lead lead = {}) {
        facts.push_back({std::move(label), std::move(value), std::move(lead)});
    }
};

/// A kernel or a transfer.
struct WorkRef {
    GpuProcessId gpuProcess;
    WorkId id = 0;

    bool operator==(const WorkRef&) const = default;
};

/// What an event stands for, by which one leads to another.
using Link = std::variant<std::monostate, WorkRef, const Call*, const Range*, const Operator*, const Frame*,
                          const Gap*>;

struct SearchText {
    std::string text;
    /// By StringId: whether the string holds the text.
    std::vector<bool> isIn;
};

/// Takes an event's index.
using EventTest = std::function<bool(std::uint32_t)>;

using Tracks = std::vector<std::unique_ptr<Track>>;

/// Defined in tracks/track_of.h, and instantiated by each kind's file.
template <class Kind>
Tracks tracksOf(const Analysis& analysis);

/// One owner's events of one kind, such as a process's calls or a counter's samples, and all that the
/// timeline knows about them. It fills any number of rows. Once it is laid out, any thread may read it.
class Track {
public:
    explicit Track(ProcessId process) : process_(process) {}
    virtual ~Track() = default;

    const RowStyle& style() const { return *style_; }
    /// kNone for a track of a GPU or of the chip.
    ProcessId process() const { return process_; }
    /// Its place in Timeline::tracks().
    std::size_t number() const { return number_; }

    /// Called once, before the rest.
    virtual void layOut(RowMaker& rows) = 0;
    virtual Span timeOf(std::uint32_t index) const = 0;
    /// For a track that holds the events of several processes to override.
    virtual ProcessId processOf(std::uint32_t /*index*/) const { return process_; }
    /// kNone unless it is of one process on one GPU.
    virtual GpuProcessId gpuProcess() const { return kNone; }
    /// Short, and safe to print.
    virtual std::string labelOf(std::uint32_t index) const = 0;
    virtual Paint paintOf(std::uint32_t index) const = 0;
    virtual Link linkOf(std::uint32_t index) const = 0;
    /// Empty if a search passes these events by. It may refer to the text.
    virtual EventTest matcher(const SearchText& text) const = 0;
    /// The title comes filled with the label. Unless `inFull`, it must be cheap enough to follow the pointer.
    virtual void describe(std::uint32_t index, Details& details, bool inFull) const = 0;

private:
    friend class Timeline;
    template <class Kind>
    friend Tracks tracksOf(const Analysis& analysis);

    const RowStyle* style_ = nullptr;
    ProcessId process_;
    std::size_t number_ = 0;
};

inline Span EventRef::time() const { return track->timeOf(index); }
inline ProcessId EventRef::process() const { return track->processOf(index); }
inline std::string EventRef::label() const { return track->labelOf(index); }

}  // namespace slicescope
