#pragma once

#include <cmath>

#include "analysis/model/statistics.h"
#include "tests/support/simulator.h"

namespace slicescope::test {

/// Draws machines with 2 to 6 processes. The first two are always busy, and the first has some kernels
/// shorter than a slice; the rest is chance.
class RandomMachine {
public:
    explicit RandomMachine(std::uint32_t seed) : random_(seed) {}

    Machine draw() {
        Machine machine{.slice = logUniform(500 * kUs, 50 * kMs)};
        machine.switchCost = std::clamp(scaled(machine.slice, uniform(0.01, 0.05)), 20 * kUs, 400 * kUs);
        machine.saveOrRestore = scaled(machine.switchCost, uniform(0.25, 0.75));
        machine.noise = chance(0.7) ? uniform(0.002, 0.015) : uniform(0.05, 0.4);
        const int count = between(2, 6);
        machine.duration = 200 * count * machine.slice;
        for (int index = 0; index < count; ++index) {
            machine.programs.push_back(drawProgram(machine, index));
        }
        return machine;
    }

    double uniform(double low, double high) {
        return low + (high - low) * fractionOf(random_(), std::mt19937::max());
    }

private:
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

    std::mt19937 random_;
};

}  // namespace slicescope::test
