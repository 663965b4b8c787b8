#pragma once

#include "collector/events/catalog.h"
#include "collector/sqlite/sqlite.h"

namespace slicescope {

/// Keeps a trace file's descriptive tables in step with a Catalog that is still changing.
class CatalogWriter {
public:
    void write(const sqlite::Database& database, const Catalog& catalog);

private:
    void appendInterned(const sqlite::Database& database, const Catalog& catalog);

    std::uint32_t strings_ = 0;
    std::uint32_t locations_ = 0;
    std::uint32_t stacks_ = 0;
    std::uint32_t functions_ = 0;
    std::uint32_t launches_ = 0;
    std::uint64_t revision_ = 0;
};

}  // namespace slicescope
