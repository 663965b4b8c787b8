#include <fmt/format.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include "analysis/features/registry.h"
#include "analysis/render/writers.h"

namespace slicescope {
namespace {

const char* jsonTypeOf(const ColumnSpec& spec) {
    if (spec.values == JsonValues::YesOrNo || spec.values == JsonValues::List) {
        return spec.values == JsonValues::List ? "array" : "boolean";
    }
    switch (spec.column.unit) {
        case Unit::Text: return "string";
        case Unit::Fraction:
        case Unit::Decimal:
        case Unit::Joules:
        case Unit::Watts: return "number";
        default: return "integer";
    }
}

/// What a report has before its tables.
std::vector<ColumnSpec> openingKeys() {
    using namespace columns;
    const auto count = [](const char* key, const char* meaning) {
        return ColumnSpec{{std::string("trace.counts.") + key, "", Count}, meaning, NeverNull};
    };
    return {{{"format_version", "", Id}, "It is 1", NeverNull},
            {{"trace.start_ns", "", Time}, "The whole trace's start", NeverNull},
            {{"trace.end_ns", "", Time}, "The whole trace's end", NeverNull},
            {{"trace.wall_start_ns", "", Time}, "Its start, counted from 1970 in UTC; null if unknown"},
            {{"trace.host"}, "The name of the machine that it was taken on; null if unknown"},
            {{"trace.complete"},
             "Whether every source of events ended in good order, with nothing lost",
             YesOrNo},
            count("kernels", "Valid kernels"),
            count("copies", "Valid copies, without migrations"),
            count("memsets", "Valid memsets"),
            count("api_calls", "Valid calls of the CUDA runtime and driver"),
            count("samples", "Sampling instants"),
            count("inferences", "trtexec's timing entries"),
            count("layers", "trtexec's profile entries"),
            {{"trace.problems"},
             "Data that is lost, invalid, cut short or doubtful",
             List,
             {},
             {{{"kind"}, "Such as invalid_timestamps", NeverNull},
              {{"count", "", Count}, "How many things it concerns", NeverNull},
              {{"message"}, "The problem in words", NeverNull}}},
            {{"answer"}, "The opening paragraphs of the text report", List}};
}

class SchemaWriter {
public:
    std::string write() && {
        json_.SetIndent(' ', 2);
        json_.SetFormatOptions(rapidjson::kFormatSingleLineArray);
        json_.StartObject();
        member("$schema", "http://json-schema.org/draft-04/schema#");
        member("title", "Slicescope report");
        member("description",
               "The output of `slicescope report --format json`; with --table NAME, it is "
               "#/definitions/NAME. Every "
               "key is always present, and keys may be added. What is unknown is null. Keys in _ns are "
               "nanoseconds, "
               "and instants are on the trace's own clock.");
        writeObject(openingKeys(), 0, usualTableNames());
        open("definitions");
        for (const TableSpec* table : allTables()) {
            open(table->name);
            writeValue({{}, table->meaning, JsonValues::List, {}, table->columns});
            json_.EndObject();
        }
        json_.EndObject();
        json_.EndObject();
        return std::string(buffer_.GetString()) + '\n';
    }

private:
    void text(std::string_view value) {
        json_.String(value.data(), static_cast<rapidjson::SizeType>(value.size()));
    }
    void member(const char* key, std::string_view value) {
        text(key);
        text(value);
    }
    void list(const char* key, const std::vector<std::string_view>& values, bool withNull = false) {
        text(key);
        json_.StartArray();
        for (const std::string_view value : values) {
            text(value);
        }
        if (withNull) {
            json_.Null();
        }
        json_.EndArray();
    }
    void open(std::string_view key) {
        text(key);
        json_.StartObject();
    }

    void writeValue(const ColumnSpec& spec) {
        member("description", spec.meaning);
        if (!spec.choices.empty()) {
            list("enum", spec.choices, spec.values == JsonValues::MayBeNull);
        } else if (spec.values == JsonValues::NeverNull || spec.values == JsonValues::List) {
            member("type", jsonTypeOf(spec));
        } else {
            list("type", {jsonTypeOf(spec), "null"});
        }
        if (spec.values == JsonValues::List) {
            open("items");
            spec.items.empty() ? member("type", "string") : writeObject(spec.items, 0);
            json_.EndObject();
        }
    }

    /// A dot in a key nests. The keys share their first `depth` characters.
    void writeObject(std::span<const ColumnSpec> specs, std::size_t depth,
                     const std::vector<std::string>& tables = {}) {
        const auto memberOf = [&](const ColumnSpec& spec) {
            const std::string_view rest = std::string_view(spec.column.key).substr(depth);
            return rest.substr(0, rest.find('.'));
        };
        std::vector<std::string_view> members;
        member("type", "object");
        open("properties");
        while (!specs.empty()) {
            const std::string_view name = members.emplace_back(memberOf(specs.front()));
            const auto count = std::ranges::count(specs, name, memberOf);
            open(name);
            const bool isValue = specs.front().column.key.size() == depth + name.size();
            isValue ? writeValue(specs.front()) : writeObject(specs.first(count), depth + name.size() + 1);
            json_.EndObject();
            specs = specs.subspan(count);
        }
        for (const std::string& table : tables) {
            open(members.emplace_back(table));
            member("$ref", "#/definitions/" + table);
            json_.EndObject();
        }
        json_.EndObject();
        list("required", members);
    }

    rapidjson::StringBuffer buffer_;
    rapidjson::PrettyWriter<rapidjson::StringBuffer> json_{buffer_};
};

std::string rowsOfPage(const std::vector<ColumnSpec>& specs, const std::string& prefix = "") {
    std::string rows;
    for (const ColumnSpec& spec : specs) {
        const std::string choices =
            spec.choices.empty() ? "" : fmt::format(": `{}`", fmt::join(spec.choices, "`, `"));
        rows += fmt::format("| `{}{}` | {} | {}{} |\n", prefix, spec.column.key, spec.column.title,
                            spec.meaning, choices);
        rows += rowsOfPage(spec.items, spec.column.key + "[].");
    }
    return rows;
}

}  // namespace

std::string reportSchema() { return SchemaWriter().write(); }

std::string tablesPage() {
    std::string page =
        "# Tables\n\n"
        "These are the tables of a [report](report.md), in its order. `slicescope report --table NAME` "
        "prints one with\n"
        "all its rows. JSON and CSV have every key, and people see the headings. Keys that end in `_ns` are\n"
        "nanoseconds. This page is the output of `slicescope reference --tables`.\n";
    for (const TableSpec* table : allTables()) {
        page +=
            fmt::format("\n## `{}`\n\n{}{}\n\n| Key | Heading | Meaning |\n|---|---|---|\n{}", table->name,
                        table->meaning, table->isUsual ? "" : " It comes only with `--table`.",
                        rowsOfPage(table->columns));
    }
    page += "\n## Ids of findings\n\n";
    for (const Finder* finder : allParts(&Feature::finders)) {
        for (const std::string_view id : finder->ids) {
            page += fmt::format("- [`{0}`](findings.md#{0})\n", id);
        }
    }
    return page;
}

}  // namespace slicescope
