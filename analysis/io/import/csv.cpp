#include "analysis/io/import/csv.h"

#include "analysis/io/import/text_lines.h"

namespace slicescope {

std::vector<std::string> splitCsv(std::string_view line, char separator) {
    std::vector<std::string> fields(1);
    bool isQuoted = false;
    for (std::size_t at = 0; at < line.size(); ++at) {
        if (isQuoted && line.substr(at).starts_with("\"\"")) {
            fields.back() += line[++at];
        } else if (line[at] == '"') {
            isQuoted = !isQuoted;
        } else if (line[at] == separator && !isQuoted) {
            fields.emplace_back();
        } else {
            fields.back() += line[at];
        }
    }
    for (std::string& field : fields) {
        field = std::string(trimmed(field));
    }
    return fields;
}

}  // namespace slicescope
