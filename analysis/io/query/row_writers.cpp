#include "analysis/io/query/row_writers.h"

#include <cmath>
#include <set>

#include "analysis/io/export/text_stream.h"
#include "analysis/model/names.h"
#include "analysis/render/writers.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

/// `quote` takes a text. An infinite number is none that JSON has.
template <class Quote>
std::string spell(const sqlite::Value& value, std::string_view ifNull, Quote quote) {
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
        return std::to_string(*number);
    }
    if (const auto* text = std::get_if<std::string_view>(&value)) {
        return quote(*text);
    }
    const auto* real = std::get_if<double>(&value);
    return real != nullptr && std::isfinite(*real) ? fmt::format("{}", *real) : std::string(ifNull);
}

/// A join may give two columns one name, of which a JSON object or a data frame would keep one.
std::vector<std::string> distinctNames(const sqlite::UserQuery& query) {
    std::vector<std::string> names = query.columnNames();
    std::set<std::string> taken;
    for (std::string& name : names) {
        const std::string given = name;
        for (int number = 2; !taken.insert(name).second; ++number) {
            name = fmt::format("{}_{}", given, number);
        }
    }
    return names;
}

void writeJsonRows(sqlite::UserQuery& query, TextStream& out) {
    std::vector<std::string> keys = distinctNames(query);
    std::ranges::transform(keys, keys.begin(), jsonString);
    std::string_view lead = "[\n  {";
    for (; query.step(); lead = ",\n  {") {
        out << lead;
        for (int column = 0; column < std::ssize(keys); ++column) {
            out << (column > 0 ? ", " : "") << keys[column] << ": "
                << spell(query.value(column), "null", jsonString);
        }
        (out << "}").flushIfFull();
    }
    out << (lead.starts_with('[') ? "[]\n" : "\n]\n");
}

void writeCsvRows(sqlite::UserQuery& query, TextStream& out) {
    const std::vector<std::string> names = distinctNames(query);
    for (std::string_view comma; const std::string& name : names) {
        const bool isPlain =
            name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
        out << std::exchange(comma, ",") << (isPlain ? name : csvField(name));
    }
    out << "\n";
    while (query.step()) {
        for (int column = 0; column < std::ssize(names); ++column) {
            out << (column > 0 ? "," : "") << spell(query.value(column), "", csvField);
        }
        (out << "\n").flushIfFull();
    }
}

/// The first rows set the widths. Nothing is cut: a longer text pushes the rest of its row along.
void writeTextRows(sqlite::UserQuery& query, TextStream& out) {
    constexpr std::size_t kRowsThatSetWidths = 1000;
    constexpr std::size_t kWidestColumn = 60;
    std::vector<std::vector<std::string>> rows{query.columnNames()};
    std::ranges::transform(rows[0], rows[0].begin(), printable);
    const std::size_t count = rows[0].size();
    std::vector<bool> isText(count);
    const auto read = [&] {
        std::vector<std::string> row(count);
        for (std::size_t column = 0; column < count; ++column) {
            const sqlite::Value value = query.value(static_cast<int>(column));
            isText[column] = isText[column] || std::holds_alternative<std::string_view>(value);
            row[column] = spell(value, "NULL", printable);
        }
        return row;
    };
    bool hasMore = true;
    while (rows.size() <= kRowsThatSetWidths && (hasMore = query.step())) {
        rows.push_back(read());
    }
    std::vector<std::size_t> widths(count);
    for (const std::vector<std::string>& row : rows) {
        for (std::size_t column = 0; column < count; ++column) {
            widths[column] = std::max(widths[column], std::min(charactersIn(row[column]), kWidestColumn));
        }
    }
    const auto print = [&](const std::vector<std::string>& row) {
        for (std::size_t column = 0; column < count; ++column) {
            const std::string padding(widths[column] - std::min(widths[column], charactersIn(row[column])),
                                      ' ');
            const bool isLast = column + 1 == count;
            out << (isText[column] ? "" : padding) << row[column]
                << (isText[column] && !isLast ? padding : "") << (isLast ? "\n" : "  ");
        }
        out.flushIfFull();
    };
    std::ranges::for_each(rows, print);
    while (hasMore && query.step()) {
        print(read());
    }
}

}  // namespace

void writeRows(sqlite::UserQuery& query, RowFormat format, const WriteBytes& write) {
    TextStream out(write);
    switch (format) {
        case RowFormat::Text: writeTextRows(query, out); break;
        case RowFormat::Json: writeJsonRows(query, out); break;
        case RowFormat::Csv: writeCsvRows(query, out); break;
    }
    out.flush();
}

}  // namespace slicescope
