#include "analysis/io/load/trace_source.h"

#include <algorithm>

#include "collector/base/error.h"

namespace slicescope {
namespace {

bool isSameFile(const std::filesystem::path& a, const std::filesystem::path& b) {
    std::error_code ignored;
    return a == b || std::filesystem::equivalent(a, b, ignored);
}

}  // namespace

std::vector<TraceSource> sourcesOf(const std::vector<std::string>& files,
                                   const std::vector<std::string>& offsets, std::optional<Nanos> interval) {
    std::vector<TraceSource> sources;
    const auto find = [&](const std::string& file) {
        return std::ranges::find_if(sources, [&](const TraceSource& s) { return isSameFile(s.path, file); });
    };
    for (const std::string& file : files) {
        if (find(file) != sources.end()) {
            throw Error(file + " is named twice. Name each file once.");
        }
        sources.push_back({file, std::nullopt, interval});
    }
    for (const std::string& text : offsets) {
        const std::size_t equals = text.rfind('=');
        const auto source = equals == std::string::npos ? sources.end() : find(text.substr(0, equals));
        if (source == sources.end()) {
            throw Error("--offset " + text + " names none of the files. Write it as FILE=TIME.");
        }
        source->offset = parseDuration(text.substr(equals + 1));
        if (!source->offset) {
            throw Error("--offset " + text +
                        " has no usable time. Give one such as 2.5s, to the file that began later.");
        }
    }
    if (!offsets.empty() && sources.size() == 1) {
        throw Error("--offset places a file among others. Name those too, or leave it out.");
    }
    return sources;
}

}  // namespace slicescope
