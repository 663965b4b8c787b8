#pragma once

#include <filesystem>
#include <memory>

#include "collector/events/event_sink.h"
#include "collector/store/catalog_writer.h"

namespace slicescope {

/// Writes a trace file. After each checkpoint() the file opens with all events so far, even if this
/// process is then killed. Failures throw Error.
class StoreWriter final : public EventSink {
public:
    enum class Existing { Refuse, Replace };

    /// A file that is to be replaced stays as it is until the first checkpoint.
    explicit StoreWriter(const std::filesystem::path& path, Existing existing = Existing::Refuse);
    /// Leaves no file behind if there was no checkpoint.
    ~StoreWriter() override;

    void add(const Kernel& kernel) override;
    void add(const Transfer& transfer) override;
    void add(const Call& call) override;
    void add(const Range& range) override;
    void add(const Sync& sync) override;
    void add(const EventRecord& record) override;
    void add(const Overhead& overhead) override;
    void add(const ContextSwitch& contextSwitch) override;
    void checkpoint() override;

    /// Makes the trace one self-contained file. Nothing may be added afterwards.
    void finish();

private:
    struct Connection;

    std::int64_t sinceOrigin(Nanos time);
    void commit();
    void publish();

    std::filesystem::path path_;
    /// Where the trace grows until it is published; empty afterwards.
    std::filesystem::path draft_;
    Existing existing_;
    std::unique_ptr<Connection> connection_;
    std::optional<Nanos> origin_;
    CatalogWriter catalogWriter_;
};

}  // namespace slicescope
