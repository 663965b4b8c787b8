#include <protozero/pbf_reader.hpp>

#include "analysis/io/export/exporters.h"
#include "tests/analysis/ranges/asking.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using protozero::pbf_reader;

/// Reads track events as Perfetto does: an end closes the latest begin of its track.
struct Reader {
    void readPacket(pbf_reader packet) {
        Nanos time = 0;
        while (packet.next()) {
            switch (packet.tag()) {
                case 8: time = static_cast<Nanos>(packet.get_uint64()); break;
                case 11: readEvent(packet.get_message(), time); break;
                case 12: readName(packet.get_message()); break;
                default: packet.skip();
            }
        }
    }

    void readName(pbf_reader lists) {
        if (lists.next(2)) {
            pbf_reader entry = lists.get_message();
            const std::uint64_t id = entry.next(1) ? entry.get_uint64() : 0;
            names[id] = entry.next(2) ? entry.get_string() : "";
        }
    }

    void readEvent(pbf_reader event, Nanos time) {
        const int type = event.next(9) ? event.get_enum() : 0;
        std::vector<std::string>& stack = open[event.next(11) ? event.get_uint64() : 0];
        if (type == 2) {
            slices.push_back(stack.at(stack.size() - 1) + "-" + std::to_string(time));
            stack.pop_back();
        } else if (type == 4 && event.next(44)) {
            readings.push_back(event.get_double());
        } else if (event.next(10)) {
            const std::string name = names.at(event.get_uint64());
            (type == 1 ? stack : slices).push_back(name + " " + std::to_string(time));
            while (event.next(47)) {
                flows[event.get_fixed64()] += name + ";";
            }
        }
    }

    std::map<std::uint64_t, std::string> names;
    std::map<std::uint64_t, std::vector<std::string>> open;
    std::map<std::uint64_t, std::string> flows;
    std::vector<std::string> slices;
    std::vector<double> readings;
};

TEST(PerfettoProtobuf, HasEachSliceArrowAndLevel) {
    Scene scene;
    scene.range(1, 1000, 1500, "outer")
        .range(1, 1000, 1200, "inner")
        .range(1, 1100, 1900, "crossing")
        .range(1, 1200, 1200, "empty");
    scene.kernel(1, 1300, 1400, {"add\xff", 7, 0, 1011});
    scene.sink().add(DeviceMemory{.time = 1050,
                                  .address = 1,
                                  .bytes = 64,
                                  .process = scene.process(1),
                                  .kind = DeviceMemory::Kind::Allocation});
    const Analysis analysis = analyse(scene.finish());
    std::string bytes;
    writePerfetto(Cut(analysis.trace), analysis, PerfettoFormat::Protobuf,
                  [&](std::string_view piece) { bytes += piece; });
    Reader reader;
    for (pbf_reader trace(bytes); trace.next(1);) {
        reader.readPacket(trace.get_message());
    }
    EXPECT_THAT(reader.slices,
                testing::IsSupersetOf({"outer 0-500", "inner 0-200", "crossing 100-900", "empty 200",
                                       "add\uFFFD 300-400", "cudaLaunchKernel 10-11"}));
    EXPECT_THAT(reader.flows, testing::ElementsAre(testing::Pair(testing::_, "add\uFFFD;cudaLaunchKernel;")));
    EXPECT_THAT(reader.readings, testing::ElementsAre(0, 64, 0, 64));
    EXPECT_THAT(reader.open, testing::Each(testing::Pair(testing::_, testing::IsEmpty())));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
