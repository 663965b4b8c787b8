#include "analysis/features/registry.h"
#include "analysis/render/writers.h"
#include "tests/analysis/import/text_input.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::problemsOf;
using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using NvprofCsv = test::TextInput;

const std::string kHeader =
    R"csv("Start","Duration","Grid X","Grid Y","Grid Z","Block X","Block Y","Block Z","Registers Per Thread",)csv"
    R"csv("Static SMem","Dynamic SMem","Size","Throughput","SrcMemType","DstMemType","Device","Context",)csv"
    R"csv("Stream","Name","Correlation_ID")csv"
    "\n";
const std::string kUnits = "ms,us,,,,,,,,KB,B,MB,GB/s,,,,,,,\n";
const std::string kRows =
    R"csv(0.000000,1.888000,,,,,,,,,,0.000977,0.5,"Device",,"Xavier (0)","1","7","[CUDA memset]",2
0.250000,90.000000,,,,,,,,,,1.500000,16.2,"Pinned","Device","Xavier (0)","1","7","[CUDA memcpy HtoD]",3
0.400125,50.500000,8,2,1,256,1,1,16,1.250000,64,,,,,"Xavier (0)","1","14","add(float*, int)",4
)csv";

std::string outputOf(int pid) {
    const std::string mark = "==" + std::to_string(pid) + "== ";
    return mark + "Profiling application: ./bin/app -n 3\n" + mark + "Profiling result:\n" + kHeader +
           kUnits + kRows;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
    return text;
}

TEST_F(NvprofCsv, GivesKernelsAndCopiesInTheirUnits) {
    const Trace trace = load("==7== NVPROF is profiling process 7, command: app\nloss 0.5\n" + outputOf(7));
    EXPECT_THAT(problemsOf(trace), testing::IsEmpty());
    EXPECT_EQ(trace.processLabel(0), "app 7");
    EXPECT_EQ(trace.gpuLabel(0), "GPU 0 (Xavier)");
    const Kernel& kernel = trace.gpuProcess(0).kernels()[0];
    EXPECT_EQ(kernel.start - trace.span().start, 400'125);
    EXPECT_EQ(kernel.end - kernel.start, 50'500);
    EXPECT_EQ(trace.catalog().streams()[kernel.stream].number, 14);
    EXPECT_EQ(trace.catalog().text(trace.launchOf(kernel).name), "add(float*, int)");
    EXPECT_THAT(trace.launchOf(kernel), FieldsAre(testing::_, StringId(), ElementsAre(8, 2, 1),
                                                  ElementsAre(256, 1, 1), 16, 1280, 64, 0));
    const auto transfers = trace.gpuProcess(0).transfers();
    ASSERT_EQ(transfers.size(), 2);
    EXPECT_EQ(std::tuple(transfers[0].kind, transfers[0].bytes, transfers[0].to),
              std::tuple(TransferKind::Memset, 1024, MemoryKind::Device));
    EXPECT_EQ(std::tuple(transfers[1].kind, transfers[1].bytes, transfers[1].from),
              std::tuple(TransferKind::HostToDevice, 3 << 19, MemoryKind::Pinned));
}

TEST_F(NvprofCsv, GivesUnifiedMemoryAndOlderNames) {
    const Trace trace = load(R"csv(======== Profiling result:
"Start","Duration","Grid X","Device","Context","Stream","Unified Memory","Virtual Address","Name"
s,ms,,,,,,,
0.1,,,,,,"PC 0x400b82","0x7f00","[Unified Memory CPU page faults]"
0.2,0.5,4,"T4 (0)","1","7",,,"_Z3addPf [108]"
0.2,0.2,,"T4 (0)",,,"3","0x7f00","[Unified Memory GPU page faults]"
0.2001,0.01,,"T4 (0)",,,"4096.000000","0x7f00","[Unified Memory Memcpy HtoD]"
0.3,0.01,,"T4 (0)",,,"64.000000KB","0x7f00","[Unified Memory Memcpy DtoH]"
)csv");
    const Kernel& kernel = trace.gpuProcess(0).kernels()[0];
    EXPECT_EQ(trace.catalog().text(trace.launchOf(kernel).name), "add(float*)");
    EXPECT_EQ(kernel.correlation, 108);
    using enum MemoryEvent::Kind;
    std::vector<std::pair<MemoryEvent::Kind, std::int64_t>> events;
    for (const MemoryEvent& event : trace.host(0).memoryEvents()) {
        EXPECT_EQ(event.address, 0x7f00);
        events.emplace_back(event.kind, event.amount);
    }
    EXPECT_THAT(events, ElementsAre(FieldsAre(CpuFault, 1), FieldsAre(GpuFaultGroup, 1),
                                    FieldsAre(MigrationToDevice, 4096), FieldsAre(MigrationToHost, 65'536)));
}

TEST_F(NvprofCsv, ProcessesHaveClocksOfTheirOwn) {
    const Trace trace = load(outputOf(7) + outputOf(8));
    EXPECT_THAT(problemsOf(trace), ElementsAre("not_aligned 1"));
    EXPECT_EQ(trace.processLabel(trace.gpuProcess(1).process()), "app 8");
    EXPECT_GT(trace.gpuProcess(1).transfers()[0].start, trace.gpuProcess(0).kernels()[0].end);
}

TEST_F(NvprofCsv, IsTheSameAsASpreadsheetSavesIt) {
    const auto reportOf = [&](const std::string& text) { return jsonOf(buildReport(analyse(load(text)))); };
    const std::string clean = outputOf(7);
    const std::string semicolons = replaced(replaced(clean, ",", ";"), "*; ", "*, ");
    for (const std::string& saved :
         {"\xEF\xBB\xBF" + replaced(clean, "\n", "\r\n"), replaced(clean, "\n", ",,\n\n"),
          replaced(semicolons, ";", "\t"),
          replaced(replaced(replaced(semicolons, ".", ","), ",/bin", "./bin"), "\"", "")}) {
        EXPECT_EQ(reportOf(saved), reportOf(clean)) << saved;
    }
}

TEST_F(NvprofCsv, ReadsThousandsWhereTheyCanBeNothingElse) {
    const Trace trace = load(replaced(outputOf(7), "50.500000,8,", R"("1,050.5","1,024",)"));
    const Kernel& kernel = trace.gpuProcess(0).kernels()[0];
    EXPECT_EQ(kernel.end - kernel.start, 1'050'500);
    EXPECT_EQ(trace.launchOf(kernel).grid[0], 1024);
}

TEST_F(NvprofCsv, SaysWhatIsLostOrAmbiguous) {
    const Trace warned = load("==7== Warning: 9 records have invalid timestamps.\n" + outputOf(7));
    ASSERT_THAT(problemsOf(warned), ElementsAre("source_warning 1"));
    EXPECT_EQ(warned.catalog().problems()[0].message, "nvprof warned: 9 records have invalid timestamps.");
    EXPECT_FALSE(warned.catalog().complete());
    EXPECT_THAT(problemsOf(load(kHeader + kUnits + kRows.substr(0, kRows.size() - 9))),
                ElementsAre("skipped_lines 1", "truncated 1"));
    EXPECT_THAT(problemsOf(load(replaced(outputOf(7), "0.400125", "4.00e+01"))),
                ElementsAre("rounded_timestamps 1"));
    EXPECT_THAT(refusalOf(kHeader + kRows), AllOf(HasSubstr("line 2"), HasSubstr("units")));
    EXPECT_THAT(refusalOf(replaced(outputOf(7), "90.000000", "\"1,234\"")),
                AllOf(HasSubstr("line 6"), HasSubstr("1,234"), HasSubstr("decimal comma")));
    EXPECT_THAT(refusalOf(kHeader + kUnits + replaced(kRows, ".", ",")), HasSubstr("decimal commas"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
