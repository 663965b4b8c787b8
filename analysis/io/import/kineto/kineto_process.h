#pragma once

#include <unordered_set>

#include "analysis/io/import/kineto/kineto_identities.h"
#include "analysis/io/import/kineto/kineto_tensors.h"

namespace slicescope::kineto {

/// Turns the records of one process into events.
class ProcessImporter {
public:
    /// `rank` is the process's label in a merged file.
    ProcessImporter(EventSink& sink, std::string rank)
        : sink_(sink), catalog_(sink.catalog()), ids_(catalog_, std::move(rank)) {}

    /// Returns false for an event that is not read.
    bool addEvent(const Record& event);
    /// Adds what had to wait for the end of the file.
    void finish(const Devices& devices);

    const Identities& ids() const { return ids_; }
    bool hasWork() const { return hasWork_; }
    /// The latest start. Empty if it has no events.
    std::optional<Nanos> latest() const { return latest_; }

private:
    template <class Event>
    void emit(const Event& event) {
        latest_ = std::max(latest_.value_or(0), event.start);
        sink_.add(event);
    }

    void addCall(const Record& event);
    StreamId streamOfWork(const Record& event);
    void addKernel(const Record& event);
    void addTransfer(const Record& event, bool isMemset);
    void addSync(const Record& event);
    void addOverhead(const Record& event);
    void emitOverheads(Nanos from, Nanos to, ThreadId thread);
    void addRange(const Record& event);
    void addOperator(const Record& event, Operator::Kind kind);

    EventSink& sink_;
    Catalog& catalog_;
    Identities ids_;
    std::optional<Nanos> latest_;
    bool hasWork_ = false;
    std::multimap<Nanos, Overhead> overheads_;
    Tensors tensors_;
    std::vector<Transfer> unsized_;
    std::unordered_map<std::uint32_t, std::int64_t> sizes_;
    std::unordered_set<std::uint32_t> recordings_;
};

}  // namespace slicescope::kineto
