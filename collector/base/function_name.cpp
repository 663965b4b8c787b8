#include "collector/base/function_name.h"

#include <algorithm>

namespace slicescope {
namespace {

/// How much of the text is the name of an operator, whose signs are no brackets.
std::size_t operatorAt(std::string_view text) {
    constexpr std::string_view kWord = "operator";
    if (!text.starts_with(kWord)) {
        return 0;
    }
    const std::string_view rest = text.substr(kWord.size());
    if (rest.starts_with("()") || rest.starts_with("[]")) {
        return kWord.size() + 2;
    }
    return kWord.size() + std::min(rest.size(), rest.starts_with(' ')
                                                    ? rest.find_first_of("(<")
                                                    : rest.find_first_not_of("<>=!+-*/%&|^~,"));
}

}  // namespace

std::string briefFunctionName(std::string_view name) {
    if (name.find_first_of("(<") == std::string_view::npos) {
        return std::string(name.substr(0, name.find('.')));
    }
    std::string brief;
    for (int depth = 0; !name.empty();) {
        std::size_t taken = 1;
        if (const std::size_t length = depth == 0 ? operatorAt(name) : 0; length > 0) {
            brief += name.substr(0, taken = length);
        } else if (depth == 0 && name.starts_with("(anonymous namespace)::")) {
            taken = name.find("::") + 2;
        } else if (name.starts_with("->")) {
            taken = 2;
        } else if (std::string_view("(<[").find(name[0]) != std::string_view::npos) {
            ++depth;
        } else if (std::string_view(")>]").find(name[0]) != std::string_view::npos) {
            depth = std::max(0, depth - 1);
        } else if (depth == 0 && name[0] == ' ') {
            // What follows is a qualifier, or else what came before was the return type.
            const std::string_view word = name.substr(1, name.find_first_of(" :(<[", 1) - 1);
            const bool isQualifier = word.empty() || word == "const" || word == "volatile" || word[0] == '&';
            taken += isQualifier ? word.size() : 0;
            brief.resize(isQualifier ? brief.size() : 0);
        } else if (depth == 0) {
            brief += name[0];
        }
        name.remove_prefix(taken);
    }
    return brief;
}

}  // namespace slicescope
