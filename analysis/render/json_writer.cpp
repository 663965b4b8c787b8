#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include "analysis/model/names.h"
#include "analysis/render/writers.h"

namespace slicescope {
namespace {

struct Results {
    std::span<const std::string> summary;
    std::span<const Table> tables;
};

class JsonWriter {
public:
    explicit JsonWriter(unsigned indent = 2) { json_.SetIndent(' ', indent); }

    template <class Content>
    std::string textOf(const Content& content) {
        write(content);
        return std::string(buffer_.GetString(), buffer_.GetSize()) + '\n';
    }

    void write(const Report& report) {
        json_.StartObject();
        member("format_version", 1);
        writeTrace(report);
        writeMembers({report.summary, report.tables});
        json_.EndObject();
    }

    void write(const Results& results) {
        json_.StartObject();
        member("format_version", 1);
        writeMembers(results);
        json_.EndObject();
    }

    void write(const Table& table) {
        json_.StartArray();
        for (const Row& row : table.rows) {
            json_.StartObject();
            std::string_view open;
            for (std::size_t index = 0; index < table.columns.size(); ++index) {
                const std::string_view path = table.columns[index].key;
                const std::size_t dot = path.find('.');
                enterObject(open, dot == std::string_view::npos ? "" : path.substr(0, dot));
                json_.SetMaxDecimalPlaces(table.columns[index].unit == Unit::Joules ? 9 : 4);
                member(path.substr(dot + 1), row.cells.at(index));
            }
            enterObject(open, "");
            json_.EndObject();
        }
        json_.EndArray();
    }

private:
    void key(std::string_view name) { json_.Key(name.data(), static_cast<rapidjson::SizeType>(name.size())); }

    void member(std::string_view name, const Cell& value) {
        key(name);
        write(value);
    }

    void writeMembers(const Results& results) {
        key("answer");
        json_.StartArray();
        for (const std::string& paragraph : results.summary) {
            write(Cell(paragraph));
        }
        json_.EndArray();
        for (const Table& table : results.tables) {
            key(table.name);
            write(table);
        }
    }

    void enterObject(std::string_view& open, std::string_view wanted) {
        if (open != wanted && !open.empty()) {
            json_.EndObject();
        }
        if (open != wanted && !wanted.empty()) {
            key(wanted);
            json_.StartObject();
        }
        open = wanted;
    }

    void write(const Cell& cell) {
        if (const auto* number = std::get_if<std::int64_t>(&cell)) {
            json_.Int64(*number);
        } else if (const auto* truth = std::get_if<bool>(&cell)) {
            json_.Bool(*truth);
        } else if (const auto* real = std::get_if<double>(&cell)) {
            json_.Double(*real);
        } else if (const auto* text = std::get_if<std::string>(&cell)) {
            json_.String(text->data(), static_cast<rapidjson::SizeType>(text->size()));
        } else if (const auto* list = std::get_if<std::shared_ptr<const Table>>(&cell)) {
            write(**list);
        } else {
            json_.Null();
        }
    }

    void writeTrace(const Report& report) {
        key("trace");
        json_.StartObject();
        member("start_ns", report.traceSpan.start);
        member("end_ns", report.traceSpan.end);
        key("wall_start_ns");
        report.wallStart ? json_.Int64(*report.wallStart) : json_.Null();
        key("host");
        report.host.empty() ? json_.Null() : json_.String(report.host.c_str());
        key("complete");
        json_.Bool(report.complete);
        key("counts");
        json_.StartObject();
        member("kernels", report.counts.kernels);
        member("copies", report.counts.copies);
        member("memsets", report.counts.memsets);
        member("api_calls", report.counts.calls);
        member("samples", report.counts.samples);
        member("inferences", report.counts.inferences);
        member("layers", report.counts.layers);
        json_.EndObject();
        key("problems");
        write(report.problemsTable());
        json_.EndObject();
    }

    rapidjson::StringBuffer buffer_;
    rapidjson::PrettyWriter<rapidjson::StringBuffer> json_{buffer_};
};

}  // namespace

std::string jsonOf(const Report& report) { return JsonWriter().textOf(report); }

std::string jsonOf(std::span<const std::string> summary, std::span<const Table> tables) {
    return JsonWriter().textOf(Results{summary, tables});
}

std::string jsonLineOf(const Table& table) {
    // Within strings, line breaks are escaped.
    std::string line = JsonWriter(0).textOf(table);
    std::erase(line, '\n');
    return line + '\n';
}

std::string jsonOf(const Table& table) { return JsonWriter().textOf(table); }

std::string jsonString(std::string_view text) {
    rapidjson::StringBuffer buffer;
    rapidjson::Writer<rapidjson::StringBuffer> writer(buffer);
    writer.String(printable(text).c_str());
    return {buffer.GetString(), buffer.GetSize()};
}

}  // namespace slicescope
