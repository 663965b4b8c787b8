// What follows from the descriptors holds for every kind of event, also for one that is added later.

#include <random>

#include "collector/store/store_reader.h"
#include "collector/store/store_writer.h"
#include "tests/support/collecting_sink.h"
#include "tests/support/files.h"
#include "tests/support/query.h"
#include "tests/support/writable_database.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

constexpr int kRowsOfEachTable = 3;

void fillCatalog(Catalog& catalog) {
    for (int row = 0; row < kRowsOfEachTable; ++row) {
        const std::string name = std::to_string(row);
        catalog.internFunction(name,
                               catalog.intern(Stack{0, catalog.intern(Location{catalog.intern(name)})}));
        catalog.intern(Launch{catalog.intern(name)});
        catalog.addGpu({name});
        const ProcessId process = catalog.addProcess({row});
        catalog.threadOf(process, row);
        catalog.streamOf(catalog.contextOf(process, row), row);
        catalog.addCounter({Quantity::Power, name});
    }
}

template <class Event>
Event randomEvent(std::mt19937_64& random) {
    Event event;
    forEachField<Event>([&]<class Type>(const EventField<Event, Type>& field) {
        if constexpr (kIsId<Type>) {
            event.*field.member =
                field.role == Role::Optional && random() % 2 == 0 ? kNone : Type(random() % kRowsOfEachTable);
        } else if constexpr (std::is_enum_v<Type>) {
            event.*field.member = known<Type>(random() % kNames<Type>.size());
        } else {
            event.*field.member = static_cast<Type>(random() >> (random() % 63 + 1));
        }
    });
    return event;
}

template <class Event>
std::vector<std::int64_t> valuesOf(const std::vector<Event>& events) {
    std::vector<std::int64_t> values;
    for (const Event& event : events) {
        forEachField<Event>(
            [&](const auto& field) { values.push_back(static_cast<std::int64_t>(event.*field.member)); });
    }
    return values;
}

TEST(Descriptors, EveryFieldOfEveryKindPassesThroughATeeAndAFile) {
    const test::TempDir folder;
    StoreWriter writer(folder / "trace");
    test::CollectingSink written;
    Tee tee(writer, written);
    fillCatalog(tee.catalog());
    std::mt19937_64 random(1);
    EventKinds::forEach([&]<class Event>() {
        for (int count = 0; count < 200; ++count) {
            tee.add(randomEvent<Event>(random));
        }
    });
    writer.finish();
    EXPECT_EQ(written.catalog().gpus().size(), kRowsOfEachTable);

    test::CollectingSink read;
    readTraceStore(sqlite::Database(folder / "trace"), read);
    EventKinds::forEach([&]<class Event>() {
        EXPECT_EQ(read.all<Event>().size(), 200) << Descriptor<Event>::traits.table;
        EXPECT_EQ(valuesOf(read.all<Event>()), valuesOf(written.all<Event>()))
            << Descriptor<Event>::traits.table;
    });
}

TEST(Descriptors, ACounterOfFormatTwoFindsItsGpuByName) {
    const test::TempDir folder;
    std::filesystem::copy_file(test::sourcePath("tests/data/format-2.sscope"), folder / "trace");
    test::writableDatabase(folder / "trace")
        .execute("INSERT INTO counters SELECT count(*), 1, 'GPU 1', 'NVML', '' FROM counters");
    test::CollectingSink read;
    readTraceStore(sqlite::Database(folder / "trace"), read);
    EXPECT_EQ(read.catalog().counters().front().gpu, kNone);
    EXPECT_EQ(read.catalog().counters().back().gpu, 1);
}

TEST(Facts, KeepTheirTextAndReadNonsenseAsAbsent) {
    Catalog catalog;
    EXPECT_EQ(catalog.fact(facts::kKeepLast), std::nullopt);
    catalog.setFact(facts::kClock, TraceClock::LocalWall);
    catalog.setFact(facts::kCtxsw, {"It needs root."});
    catalog.setFact(facts::kDlaJobs, {});
    catalog.setFactText(kNone, "keep_last_ns", "soon");
    EXPECT_EQ(catalog.factText(kNone, "clock"), "local_wall");
    EXPECT_EQ(catalog.factText(kNone, "dla_jobs"), "yes");
    EXPECT_EQ(catalog.fact(facts::kCtxsw)->whyNot, "It needs root.");
    EXPECT_EQ(catalog.fact(facts::kKeepLast), std::nullopt);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
