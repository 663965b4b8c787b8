#include "analysis/io/import/foreign_table.h"

#include <strings.h>

namespace slicescope {

std::string selectionOf(const sqlite::Database& database, const std::string& table,
                        std::initializer_list<std::string_view> wanted) {
    const std::set<std::string> present = database.columns(table);
    const auto columnOr = [&](std::string_view name, const std::string& otherwise) {
        for (const std::string& column : present) {
            if (strcasecmp(column.c_str(), std::string(name).c_str()) == 0) {
                return sqlite::quotedName(column);
            }
        }
        return otherwise;
    };
    std::string selection;
    for (const std::string_view names : wanted) {
        const std::size_t bar = names.find('|');
        selection += selection.empty() ? "" : ",";
        selection += columnOr(names.substr(0, bar), columnOr(names.substr(bar + 1), "NULL"));
    }
    return selection;
}

}  // namespace slicescope
