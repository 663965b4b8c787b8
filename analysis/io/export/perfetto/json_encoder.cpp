#include <fmt/ranges.h>

#include <utility>

#include "analysis/io/export/perfetto/encoder.h"
#include "analysis/io/export/text_stream.h"
#include "analysis/render/writers.h"

namespace slicescope::perfetto {
namespace {

/// Chrome's trace format.
class JsonEncoder final : public Encoder {
public:
    JsonEncoder(const Catalog& catalog, WriteBytes write)
        : catalog_(catalog), out_(std::move(write)), strings_(catalog.strings().size()) {
        // Every event begins with its comma, so the list opens with one that says nothing.
        out_ << "{\"traceEvents\":[\n"
             << R"({"ph":"M","name":"slicescope","pid":0,"tid":0,"args":{}})";
    }

    void addProcess(std::int64_t pid, std::string_view name) override {
        addName("process_name", fmt::format(R"("pid":{})", pid), name);
    }
    void addLane(std::int64_t pid, std::int64_t tid, std::string_view name) override {
        addName("thread_name", lanes_.emplace_back(fmt::format(R"("pid":{},"tid":{})", pid, tid)), name);
    }
    void addCounter(std::int64_t pid, std::string_view name, std::string_view unit) override {
        counters_.emplace_back(
            fmt::format(",\n{{\"ph\":\"C\",\"name\":{},\"pid\":{},\"ts\":", jsonString(name), pid),
            unit.empty() ? "value" : unit);
    }

    void addSlice(const Slice& slice) override {
        out_ << ",\n{\"ph\":\"X\",\"cat\":\"" << slice.category << R"(","name":)";
        addText(slice.name);
        out_ << "," << lanes_[slice.lane] << R"(,"ts":)";
        addMicroseconds(slice.span.start);
        out_ << R"(,"dur":)";
        addMicroseconds(slice.span.length());
        if (const std::optional<Flow>& flow = slice.flow; flow && (flow->arrives || flow->leaves)) {
            out_ << R"(,"bind_id":)" << static_cast<std::int64_t>(flow->call + 1)
                 << (flow->arrives ? R"(,"flow_in":true)" : "")
                 << (flow->leaves ? R"(,"flow_out":true)" : "");
        }
        for (std::string_view lead = R"(,"args":{")"; const auto& [key, value] : slice.arguments) {
            out_ << std::exchange(lead, ",\"") << key << "\":";
            if (const auto* number = std::get_if<std::int64_t>(&value)) {
                out_ << *number;
            } else {
                addText(std::get<Text>(value));
            }
        }
        out_ << (slice.arguments.empty() ? "}" : "}}");
        out_.flushIfFull();
    }

    void addReading(std::size_t counter, Nanos time, double value) override {
        out_ << counters_[counter].first;
        addMicroseconds(time);
        out_ << fmt::format(R"(,"args":{{"{}":{}}}}})", counters_[counter].second, value);
        out_.flushIfFull();
    }

    void finish(Nanos origin, bool isComplete, std::span<const Problem> problems) override {
        std::vector<std::string> objects;
        for (const Problem& problem : problems) {
            objects.push_back(fmt::format(R"({{"kind":{},"count":{},"message":{}}})",
                                          jsonString(problem.kind), problem.count,
                                          jsonString(problem.message)));
        }
        out_
            << "\n],\n"
            << fmt::format(
                   R"("displayTimeUnit":"ns","baseTimeNanoseconds":{},"otherData":{{"complete":{},"problems":[{}]}}}})",
                   origin, isComplete, fmt::join(objects, ","))
            << "\n";
        out_.flush();
    }

private:
    void addName(std::string_view event, std::string_view place, std::string_view name) {
        out_ << fmt::format(",\n{{\"ph\":\"M\",\"name\":\"{}\",{},\"args\":{{\"name\":{}}}}}", event, place,
                            jsonString(name));
    }

    void addText(const Text& text) {
        if (const StringId* id = std::get_if<StringId>(&text)) {
            out_ << strings_.of(*id, [&] { return jsonString(catalog_.text(*id)); });
            return;
        }
        const std::string_view own = std::get<std::string_view>(text);
        const auto isPlain = [](char letter) {
            return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
        };
        std::ranges::all_of(own, isPlain) ? out_ << "\"" << own << "\"" : out_ << jsonString(own);
    }

    void addMicroseconds(Nanos time) {
        constexpr std::string_view kPadding = ".00";
        const Nanos fraction = time % 1000;
        out_ << time / 1000 << kPadding.substr(0, fraction < 10 ? 3 : fraction < 100 ? 2 : 1) << fraction;
    }

    const Catalog& catalog_;
    TextStream out_;
    TextCache strings_;
    /// The `pid` and `tid` members.
    std::vector<std::string> lanes_;
    /// How a reading begins, and its unit.
    std::vector<std::pair<std::string, std::string>> counters_;
};

}  // namespace

std::unique_ptr<Encoder> jsonEncoder(const Catalog& catalog, WriteBytes write) {
    return std::make_unique<JsonEncoder>(catalog, std::move(write));
}

}  // namespace slicescope::perfetto
