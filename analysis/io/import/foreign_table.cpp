#include "analysis/io/import/foreign_table.h"

#include <strings.h>

#include "analysis/io/import/unread.h"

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

void noteUnreadTables(const sqlite::Database& database, std::initializer_list<std::string_view> readPrefixes,
                      Catalog& catalog) {
    Unread unread;
    for (const auto& entry : database.tables()) {
        const std::string& table = entry.first;
        if (std::ranges::none_of(readPrefixes,
                                 [&](std::string_view read) { return table.starts_with(read); })) {
            try {
                unread.add(table, database.integer("SELECT count(*) FROM " + sqlite::quotedName(table)));
            } catch (const Error&) {
                // Damage to what we do not read is no reason to refuse the file.
                unread.add(table, 1);
            }
        }
    }
    unread.noteIn(catalog);
}

}  // namespace slicescope
