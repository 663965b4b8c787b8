// Prints how often inference is right on simulated machines, as the table in docs/methods/measurements.md.

#include <fmt/format.h>

#include "tests/support/played.h"
#include "tests/support/random_machine.h"

namespace slicescope::test {
namespace {

constexpr std::uint32_t kRuns = 1000;

struct Tally {
    int answered = 0;
    int wrong = 0;
    int outsideInterval = 0;
    int processes = 0;
    int closeOnGpu = 0;
    int farOffUnmarked = 0;
    int withheld = 0;
    int farOffRough = 0;
    int sawOutsider = 0;
};

bool isOff(Nanos value, Nanos truth, double tolerance) {
    return std::abs(value - truth) > scaled(truth, tolerance);
}

void score(const Played& run, Tally& tally) {
    bool answered = false;
    bool wrong = false;
    bool outside = false;
    Usage all;
    Nanos toOutsider = 0;
    int farOff = 0;
    for (GpuProcessId id = 0; id < run.usage.size(); ++id) {
        const ProgramTruth& truth = run.truthOf(id);
        for (const TimeSlice* slice : {&run.slice(), &run.sharing.gpuProcesses[id].timeSlice}) {
            if (slice->known() && std::ssize(truth.slices) >= kLeastSliceSamples) {
                const Nanos expected = median(truth.slices);
                answered = true;
                wrong = wrong || isOff(slice->slice, expected, 0.04);
                outside = outside || expected < slice->low || expected > slice->high;
            }
        }
        ++tally.processes;
        if (run.usage[id].isWithheld()) {
            ++tally.withheld;
        } else {
            tally.closeOnGpu += isOff(run.usage[id].onGpu, truth.onGpu, 0.04) ? 0 : 1;
            farOff += isOff(run.usage[id].onGpu, truth.onGpu, 0.1) ? 1 : 0;
        }
        all.held += run.usage[id].held;
        all.guessed += run.usage[id].guessed;
        toOutsider += run.lostToUnrecorded(id);
    }
    tally.answered += answered ? 1 : 0;
    tally.wrong += wrong ? 1 : 0;
    tally.outsideInterval += outside ? 1 : 0;
    (all.isRough() ? tally.farOffRough : tally.farOffUnmarked) += farOff;
    tally.sawOutsider += toOutsider > all.held / 100 ? 1 : 0;
}

void printRow(Twist twist, std::string_view name) {
    Tally tally;
    for (std::uint32_t seed = 0; seed < kRuns; ++seed) {
        score(Played(RandomMachine(seed).draw(twist), seed), tally);
    }
    fmt::print("| {} | {} | {} | {} | {:.1f}% | {:.1f}% | {:.1f}% | {:.1f}% | {} |\n", name, tally.answered,
               tally.wrong, tally.outsideInterval, 100 * fractionOf(tally.closeOnGpu, tally.processes),
               100 * fractionOf(tally.withheld, tally.processes),
               100 * fractionOf(tally.farOffRough, tally.processes),
               100 * fractionOf(tally.farOffUnmarked, tally.processes), tally.sawOutsider);
}

}  // namespace
}  // namespace slicescope::test

int main() {
    using slicescope::test::printRow;
    using slicescope::test::Twist;
    std::puts(
        "| Machine | Slice given | Over 4% off | Outside its interval | On-GPU time within 4% "
        "| Withheld | Over 10% off, called rough | Over 10% off, with no warning | Unrecorded rival reported "
        "|\n|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    printRow(Twist::None, "Plain round robin");
    printRow(Twist::NoLaunchCalls, "No launch calls");
    printRow(Twist::OneHasRecords, "One process has switch records");
    printRow(Twist::OwnSlices, "A slice for each process");
    printRow(Twist::HighPriority, "One process has priority");
    printRow(Twist::BetweenBlocks, "Switches only between blocks");
    printRow(Twist::ChangingClocks, "The clock changes");
    printRow(Twist::Compositor, "An unrecorded compositor");
    printRow(Twist::UnrecordedRival, "One process is unrecorded");
    printRow(Twist::Alone, "One process alone, clock changing");
}
