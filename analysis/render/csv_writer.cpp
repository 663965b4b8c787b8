#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "analysis/model/names.h"
#include "analysis/render/writers.h"

namespace slicescope {
namespace {

std::string fieldOf(const Cell& cell) {
    if (const auto* number = std::get_if<std::int64_t>(&cell)) {
        return std::to_string(*number);
    }
    if (const auto* truth = std::get_if<bool>(&cell)) {
        return *truth ? "true" : "false";
    }
    if (const auto* real = std::get_if<double>(&cell); real != nullptr && std::isfinite(*real)) {
        return fmt::format("{:.12g}", *real);
    }
    if (const auto* text = std::get_if<std::string>(&cell)) {
        return csvField(*text);
    }
    if (const auto* list = std::get_if<std::shared_ptr<const Table>>(&cell)) {
        std::string line = jsonLineOf(**list);
        line.pop_back();
        return csvField(line);
    }
    return "";
}

}  // namespace

std::string csvField(std::string_view text) {
    std::string field = "\"";
    bool mayBeginCell = true;
    for (const char letter : printable(text)) {
        if (mayBeginCell && std::string_view("=+-@").find(letter) != std::string_view::npos) {
            field += '\'';
        }
        field.append(letter == '"' ? 2 : 1, letter);
        // Where the comma is the decimal sign, spreadsheets split lines at semicolons, in quotes or not.
        mayBeginCell = letter == ';' || (mayBeginCell && (letter == ' ' || letter == '"'));
    }
    return field + '"';
}

std::string csvOf(const Table& table) {
    std::string text;
    for (std::string_view comma; const Column& column : table.columns) {
        text.append(std::exchange(comma, ",")).append(column.key);
    }
    text += '\n';
    for (const Row& row : table.rows) {
        for (std::string_view comma; const Cell& cell : row.cells) {
            text.append(std::exchange(comma, ",")).append(fieldOf(cell));
        }
        text += '\n';
    }
    return text;
}

}  // namespace slicescope
