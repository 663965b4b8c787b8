#pragma once

#include <cmath>

#include "analysis/model/statistics.h"
#include "tests/support/simulator.h"

namespace slicescope::test {

/// A departure from the plain round robin, such as a Jetson may show.
enum class Twist {
    None,
    NoLaunchCalls,
    OneHasRecords,
    OwnSlices,
    HighPriority,
    BetweenBlocks,
    ChangingClocks,
    Compositor,
    UnrecordedRival,
    Alone,
};

/// Draws machines with 2 to 6 processes. The first two are always busy, and the first has some kernels
/// shorter than a slice; the rest is chance.
class RandomMachine {
public:
    explicit RandomMachine(std::uint32_t seed) : random_(seed) {}

    Machine draw(Twist twist = Twist::None) {
        Machine machine{.slice = logUniform(500 * kUs, 50 * kMs)};
        machine.switchCost = std::clamp(scaled(machine.slice, uniform(0.01, 0.05)), 20 * kUs, 400 * kUs);
        machine.saveOrRestore = scaled(machine.switchCost, uniform(0.25, 0.75));
        machine.noise = chance(0.7) ? uniform(0.002, 0.015) : uniform(0.05, 0.4);
        const int count = between(2, 6);
        machine.duration = 200 * count * machine.slice;
        for (int index = 0; index < count; ++index) {
            machine.programs.push_back(drawProgram(machine, index));
        }
        apply(twist, machine);
        return machine;
    }

private:
    double uniform(double low, double high) {
        return low + (high - low) * fractionOf(random_(), std::mt19937::max());
    }
    bool chance(double odds) { return uniform(0, 1) < odds; }
    int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
    Nanos logUniform(Nanos low, Nanos high) {
        return scaled(low, std::pow(fractionOf(high, low), uniform(0, 1)));
    }

    Program drawProgram(const Machine& machine, int index) {
        constexpr std::array kMixes{std::pair(0.02, 0.15), std::pair(0.15, 0.6), std::pair(0.02, 1.5),
                                    std::pair(1.0, 6.0)};
        const auto [shortest, longest] = kMixes.at(between(0, index == 0 ? 1 : 3));
        Program program;
        Nanos rotation = 0;
        for (int kernel = between(2, 6); kernel > 0; --kernel) {
            program.kernels.push_back(
                logUniform(scaled(machine.slice, shortest), scaled(machine.slice, longest)));
            rotation += program.kernels.back();
        }
        const bool busy = index < 2 || chance(0.5);
        const Nanos work = scaled(machine.slice, busy ? uniform(3, 20) : uniform(0.2, 3));
        program.burst = static_cast<int>(std::max<Nanos>(1, work * std::ssize(program.kernels) / rotation));
        program.pause = busy ? 20 * kUs : scaled(machine.slice, uniform(1, 10));
        if (index > 0 && chance(0.3)) {
            program.life = {scaled(machine.duration, uniform(0, 0.3)),
                            scaled(machine.duration, uniform(0.7, 1))};
        }
        return program;
    }

    void apply(Twist twist, Machine& machine) {
        const auto slices = [&](double low, double high) {
            return scaled(machine.slice, uniform(low, high));
        };
        switch (twist) {
            case Twist::None: break;
            case Twist::NoLaunchCalls: machine.launchCalls = false; break;
            case Twist::OneHasRecords: machine.programs.back().switchRecords = true; break;
            case Twist::HighPriority: machine.programs.back().highPriority = true; break;
            case Twist::BetweenBlocks: machine.block = slices(0.02, 0.5); break;
            case Twist::ChangingClocks: machine.clockChangesEvery = slices(10, 200); break;
            case Twist::UnrecordedRival: machine.programs.back().recorded = false; break;
            case Twist::Compositor:
                machine.programs.push_back({.kernels = {slices(0.2, 0.8)},
                                            .burst = 1,
                                            .period = 16 * machine.slice,
                                            .recorded = false});
                break;
            case Twist::OwnSlices:
                for (Program& program : machine.programs) {
                    program.slice = scaled(machine.slice, std::pow(2, uniform(0, 1.5)));
                }
                break;
            case Twist::Alone:
                machine.programs.resize(1);
                machine.clockChangesEvery = slices(2, 100);
                break;
        }
    }

    std::mt19937 random_;
};

}  // namespace slicescope::test
