#include "collector/store/store_reader.h"

#include "collector/base/error.h"
#include "collector/events/enum_names.h"
#include "collector/sqlite/integer_scan.h"
#include "collector/sqlite/unfinished_database.h"
#include "collector/store/catalog_reader.h"
#include "collector/store/schema.h"

namespace slicescope {
namespace {

using sqlite::IntegerRow;

class EventReader {
public:
    EventReader(const sqlite::Database& database, EventSink& sink)
        : database_(database),
          sink_(sink),
          ids_(readCatalog(database, sink.catalog())),
          origin_(database.integer("SELECT origin_ns FROM trace")) {}

    template <class Event>
    void read(std::optional<std::pair<std::int64_t, std::int64_t>> rows) {
        constexpr EventTraits kTraits = Descriptor<Event>::traits;
        if (has(database_, kTraits.since, kTraits.table)) {
            std::string columns;
            forEachField<Event>([&](const auto& field) {
                columns.append(columns.empty() ? "" : ", ")
                    .append(has(database_, field.since, kTraits.table, field.column) ? field.column : "NULL");
            });
            forEachIntegerRow(database_, {kTraits.table, columns, kTraits.stage, rows}, [&](IntegerRow row) {
                sink_.add(decode<Event>(row, std::make_index_sequence<kFieldCount<Event>>()));
            });
        }
    }

private:
    template <class Event, std::size_t... Columns>
    Event decode(IntegerRow row, std::index_sequence<Columns...> /*columns*/) const {
        Event event;
        (decodeField<Columns>(row, event), ...);
        return event;
    }

    /// The column is a constant, so that each field costs only what its own role needs.
    template <int Column, class Event>
    void decodeField(IntegerRow row, Event& event) const {
        constexpr auto kField = std::get<Column>(Descriptor<Event>::fields);
        auto& value = event.*kField.member;
        using Type = std::remove_reference_t<decltype(value)>;
        const std::int64_t stored = row.integer(Column);
        if constexpr (kField.role == Role::Optional) {
            if (row.isNull(Column)) {
                value = kNone;
                return;
            }
        }
        if constexpr (kField.role == Role::Start || kField.role == Role::Time) {
            value = row.isNull(Column) ? 0 : schema::sum(origin_, stored);
        } else if constexpr (kField.role == Role::End) {
            value = schema::sum(startOf(event), stored);
        } else if constexpr (kIsId<Type>) {
            value = std::get<IdMap<Type>>(ids_)[stored];
        } else if constexpr (std::is_enum_v<Type>) {
            value = known<Type>(stored);
        } else {
            value = static_cast<Type>(stored);
        }
    }

    const sqlite::Database& database_;
    EventSink& sink_;
    StoredIds ids_;
    Nanos origin_;
};

}  // namespace

bool isTraceStore(const sqlite::Database& database) {
    return database.integer("PRAGMA application_id") == schema::kApplicationId;
}

void readTraceStore(const sqlite::Database& database, EventSink& sink, const ChosenRows* chosen) {
    if (const auto version = formatOf(database); version > schema::kVersion) {
        throw Error(database.path().string() + " is from a newer Slicescope: its format is version " +
                    std::to_string(version) + ", and this one reads up to " +
                    std::to_string(schema::kVersion) + ". Update Slicescope.");
    }
    EventReader reader(database, sink);
    forEachEventTable([&]<class Event>(std::size_t table) {
        if (chosen == nullptr) {
            return reader.read<Event>(std::nullopt);
        }
        for (const auto [first, last] : (*chosen)[table]) {
            reader.read<Event>({{first, last}});
        }
    });
}

bool mayHoldWork(const std::filesystem::path& path) {
    try {
        // Its events may be in a log that is not here.
        if (sqlite::logStateOf(path) != sqlite::LogState::None) {
            return true;
        }
        const sqlite::Database database(path);
        const auto hasRows = [&](const std::string& table) {
            return sqlite::Statement(database, "SELECT start FROM " + table).step();
        };
        return hasRows("kernel_events") || hasRows("transfer_events") || hasRows("job_events");
    } catch (const Error&) {
        return true;
    }
}

}  // namespace slicescope
