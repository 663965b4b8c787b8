// Unwinding and naming within this process, which needs nothing of the kernel and so also runs under
// qemu-user.

#include <elfutils/libdw.h>
#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "collector/base/function_name.h"
#include "collector/sources/stacks/stack_namer.h"
#include "collector/sources/threads/state_tracker.h"
#include "tests/collector/threads/nested_calls.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

using testing::ElementsAre;

class Unwinding : public testing::Test {
protected:
    /// Those of nested_calls.cpp, the outermost first.
    std::vector<std::string> functionsIn(const StackCopy& copy) {
        std::vector<std::string> names;
        for (const NamedFrame& frame : namer.name({.copy = copy}, code, {})) {
            if (frame.function.starts_with("nested::") || frame.kind == Location::Kind::Missing) {
                names.push_back(frame.function);
            }
        }
        return names;
    }

    const StackCopy whole = nested::copyOfOwnStack();
    const CodeMap code{getpid()};
    CodeFiles files;
    StackNamer namer{files};
};

TEST_F(Unwinding, FollowsFramesWithoutPointersThroughInliningAndAlloca) {
    EXPECT_THAT(functionsIn(whole),
                ElementsAre("nested::outer", "nested::inlined", "nested::withAlloca", "nested::leaf"));
    EXPECT_EQ(namer.flaws().cutStacks, 0);
}

TEST_F(Unwinding, FindsTheFramePointerOfASleepingThread) {
    StackCopy asleep = whole;
    asleep.registers.clear();
    EXPECT_THAT(functionsIn(asleep),
                ElementsAre("nested::outer", "nested::inlined", "nested::withAlloca", "nested::leaf"));
}

TEST_F(Unwinding, PassesOverStaleFramesWithinThoseThatItHasFound) {
    StackCopy asleep = whole;
    asleep.registers.clear();
    // These lie within the context that leaf() keeps.
    for (std::size_t offset = 256; offset < 896; offset += 8) {
        std::memcpy(&asleep.memory[offset], &asleep.pc, sizeof asleep.pc);
    }
    EXPECT_EQ(functionsIn(asleep), functionsIn(whole));
}

TEST_F(Unwinding, MarksAndCountsAStackThatIsCutShort) {
    StackCopy cut = whole;
    cut.memory.resize(64);
    EXPECT_THAT(functionsIn(cut), testing::AllOf(testing::Contains("[callers not read]"),
                                                 testing::Not(testing::Contains("nested::outer"))));
    EXPECT_EQ(namer.flaws().cutStacks, 1);
}

TEST_F(Unwinding, EndsOnRandomlyDamagedStacks) {
    std::mt19937_64 random(1);
    for (int round = 0; round < 200; ++round) {
        StackCopy damaged = whole;
        for (int byte = 0; byte < 600; ++byte) {
            damaged.memory[random() % damaged.memory.size()] = static_cast<char>(random());
        }
        damaged.registers[kFramePointer] += round % 3 * (random() % 4096);
        damaged.registers.resize(round % 5 == 0 ? 0 : kRegisterCount);
        EXPECT_EQ(functionsIn(damaged).back(), "nested::leaf");
    }
    EXPECT_GT(namer.flaws().cutStacks, 0);
}

/// Where the rule for that address begins and ends; 0 and 0 if there is none.
std::pair<Dwarf_Addr, Dwarf_Addr> ruleAt(Dwarf_CFI* table, std::uint64_t address) {
    std::pair<Dwarf_Addr, Dwarf_Addr> extent;
    if (Dwarf_Frame* frame = nullptr; dwarf_cfi_addrframe(table, address, &frame) == 0) {
        dwarf_frame_info(frame, &extent.first, &extent.second, nullptr);
        std::free(frame);
    }
    return extent;
}

TEST_F(Unwinding, ATableThatIsReadInPiecesGivesWhatTheWholeDoes) {
    const Mapping& mapping = *code.at(whole.pc);
    ElfFile& file = *files.fileOf(code, mapping);
    ASSERT_NE(file.elfForUnwinding(), file.elf());
    using Table = std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)>;
    const Table all(dwarf_getcfi_elf(file.elf()), dwarf_cfi_end);
    const Table pieces(dwarf_getcfi_elf(file.elfForUnwinding()), dwarf_cfi_end);
    std::mt19937_64 random(1);
    int found = 0;
    for (int round = 0; round < 2000; ++round) {
        const std::uint64_t address = file.extent().start + random() % file.extent().size;
        file.loadUnwindingAt(address);
        ASSERT_EQ(ruleAt(pieces.get(), address), ruleAt(all.get(), address)) << address;
        found += ruleAt(all.get(), address).second != 0 ? 1 : 0;
    }
    EXPECT_GT(found, 100);
}

TEST(FunctionName, LosesItsTypesAndKeepsItsScopes) {
    for (const auto& [full, brief] : std::initializer_list<std::pair<const char*, const char*>>{
             {"main", "main"},
             {"take_gil.lto_priv.0", "take_gil"},
             {"void at::native::add<float, (bool)1>(int, std::vector<int> const&) [clone .cold]",
              "at::native::add"},
             {"(anonymous namespace)::decode()", "decode"},
             {"std::vector<int>::operator[](unsigned long) const", "std::vector::operator[]"},
             {"bool a::operator<(a::b const&, a::b const&)", "a::operator<"},
             {"operator new(unsigned long)", "operator new"},
             {"Net::run(int) const::{lambda(int)#1}::operator()(int) const",
              "Net::run::{lambda#1}::operator()"}}) {
        EXPECT_EQ(briefFunctionName(full), brief);
    }
}

// The truth is a random schedule, of which the kernel's log lacks the wake-ups.
TEST(StateTracker, AddsUpToTheTrueTimeInEachState) {
    using enum ThreadState;
    std::mt19937 random(1);
    const auto someTime = [&] { return std::uniform_int_distribution<Nanos>(200'000, 5'000'000)(random); };
    std::map<ThreadState, Nanos> truth;
    StateTracker tracker;
    std::vector<SeenSpan> spans;
    Nanos now = 1;
    tracker.see(now, Running, 0, spans);
    for (int round = 0; round < 500; ++round) {
        std::vector<CpuSwitch> switches;
        const Nanos waitedBefore = truth[Runnable];
        const auto stay = [&](ThreadState state) {
            const Nanos length = someTime();
            truth[state] += length;
            now += length;
        };
        const bool sleeps = random() % 2 == 0;
        stay(Running);
        switches.push_back({now, sleeps ? CpuSwitch::Kind::Out : CpuSwitch::Kind::Preempted});
        stay(sleeps ? Asleep : Runnable);
        if (random() % 2 == 0) {
            stay(Runnable);
        }
        switches.push_back({now, CpuSwitch::Kind::In});
        tracker.follow(switches, truth[Runnable] - waitedBefore, spans);
    }
    std::ranges::sort(spans, {}, &SeenSpan::start);
    std::map<ThreadState, Nanos> found;
    for (Nanos end = 1; const SeenSpan& span : spans) {
        EXPECT_EQ(std::exchange(end, span.end), span.start);
        found[span.state] += span.end - span.start;
    }
    EXPECT_EQ(found, truth);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test
