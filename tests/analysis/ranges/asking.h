#pragma once

#include <gmock/gmock.h>

#include "analysis/features/registry.h"
#include "analysis/io/query/query.h"
#include "tests/support/scene.h"

namespace slicescope::test {

inline std::string answerOf(const Analysis& analysis, const std::string& sql, RowFormat format) {
    std::string text;
    answerQuery(analysis, sql, format, [&](std::string_view piece) { text += piece; });
    return text;
}

/// The rows as the sqlite3 shell prints them: `a|b`, one to a line. No text may have a comma or a quote.
inline std::string ask(const Analysis& analysis, const std::string& sql) {
    std::string text = answerOf(analysis, sql, RowFormat::Csv);
    text.erase(0, text.find('\n') + 1);
    std::erase(text, '"');
    std::ranges::replace(text, ',', '|');
    return text.empty() ? text : text.substr(0, text.size() - 1);
}

}  // namespace slicescope::test
