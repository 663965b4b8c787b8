#pragma once

#include <gmock/gmock.h>

#include "analysis/io/load/load_trace.h"
#include "collector/base/error.h"
#include "tests/analysis/import/problems.h"
#include "tests/support/files.h"

namespace slicescope::test {

/// Loads text as a file.
class TextInput : public testing::Test {
protected:
    Trace load(const std::string& content, std::optional<Nanos> interval = std::nullopt) {
        writeFile(folder / "input", content);
        return loadTrace(sourcesOf({folder / "input"}, {}, interval));
    }

    /// Empty if it is read.
    std::string refusalOf(const std::string& content) {
        try {
            load(content);
            return "";
        } catch (const Error& error) {
            return error.what();
        }
    }

    TempDir folder;
};

}  // namespace slicescope::test
