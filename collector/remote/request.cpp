#include "collector/remote/request.h"

#include <cstdlib>
#include <sstream>

namespace slicescope::remote {

std::string Request::bytes() const {
    std::string fields;
    const auto add = [&](char meaning, const std::string& value) { fields += meaning + value + '\0'; };
    for (const std::string& argument : arguments) {
        add('a', argument);
    }
    for (const std::string& variable : variables) {
        add('v', variable);
    }
    add('f', folder);
    add('n', resultName);
    add('r', asRoot ? "1" : "");
    add('p', speaksProtocol ? "1" : "");
    add('o', std::to_string(outputColumns));
    add('e', std::to_string(errorColumns));
    return fields;
}

Request Request::from(std::string_view bytes) {
    Request request;
    std::istringstream fields{std::string(bytes)};
    std::string value;
    for (char meaning = 0; fields.get(meaning) && std::getline(fields, value, '\0');) {
        switch (meaning) {
            case 'a': request.arguments.push_back(value); break;
            case 'v': request.variables.push_back(value); break;
            case 'f': request.folder = value; break;
            case 'n': request.resultName = value; break;
            case 'r': request.asRoot = !value.empty(); break;
            case 'p': request.speaksProtocol = !value.empty(); break;
            case 'o': request.outputColumns = std::atoi(value.c_str()); break;
            case 'e': request.errorColumns = std::atoi(value.c_str()); break;
            default: break;
        }
    }
    return request;
}

}  // namespace slicescope::remote
