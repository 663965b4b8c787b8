#pragma once

#include "analysis/io/export/exporters.h"
#include "collector/base/error.h"

namespace slicescope {

/// The command line's saving, less the mention of its option in the remedies.
inline Saver windowSaver() {
    const auto inWindowsWords = [](const auto& save) {
        try {
            save();
        } catch (const Cancelled&) {
            throw;
        } catch (const Error& error) {
            constexpr std::string_view kOption = " with -o";
            std::string line = error.what();
            const std::size_t at = line.rfind(kOption);
            throw Error(at == std::string::npos ? line : line.erase(at, kOption.size()));
        }
    };
    return {
        [=](const Destination& to, const ByteSource& source) {
            inWindowsWords([&] { Output(to).stream(source); });
        },
        [=](const Destination& to, const Cut& cut) { inWindowsWords([&] { saveTrace(cut, Output(to)); }); }};
}

}  // namespace slicescope
