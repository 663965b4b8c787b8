#pragma once

#include <random>

#include "tests/analysis/report/program_test.h"

namespace slicescope::test {

/// A program whose main thread's states are written as it goes, and sampled at random as the recorder does.
class ThreadedProgram : public ProgramTest {
protected:
    static constexpr Nanos kPeriod = 10 * kMs;

    ThreadedProgram() {
        catalog().setFact(scene.process(1), facts::kSamplePeriod, kPeriod);
        catalog().setFact(scene.process(1), facts::kThreadStates, StateSource::Switches);
    }

    Catalog& catalog() { return scene.sink().catalog(); }

    struct At {
        std::string function;
        std::string file;
        int line = 0;
    };
    StackId stackOf(const std::vector<At>& frames, std::string_view sleepsFor = "") {
        StackId stack = 0;
        for (const auto& [function, file, line] : frames) {
            stack = catalog().intern(
                Stack{stack, catalog().intern(Location{catalog().intern(function), 0, catalog().intern(file),
                                                       line, Location::Kind::Python})});
        }
        const Location call{catalog().intern("wait"), catalog().intern(sleepsFor), 0, 0,
                            Location::Kind::System};
        return sleepsFor.empty() ? stack : catalog().intern(Stack{stack, catalog().intern(call)});
    }

    /// Covers the time since it was last called, and then that much more.
    void stay(ThreadState state, StackId stack, Nanos time, std::uint32_t rivalTid = 0,
              std::string_view rivalName = "") {
        const ThreadId thread = catalog().threadOf(scene.process(1), 1);
        scene.sink().add(ThreadSpan{covered_, program.now(), thread, 0, 0, 0, 0, ThreadState::Running});
        const Span span{program.now(), covered_ = program.now() + time};
        program.work(time);
        bool isSeen = state != ThreadState::Gil;
        for (; tick_ < span.end;
             tick_ += std::uniform_int_distribution(kPeriod / 2, kPeriod * 3 / 2)(random)) {
            if (span.contains(tick_)) {
                scene.sink().add(StackSample{tick_, thread, stack, state});
                isSeen = true;
            }
        }
        // A wait for the GIL that no sample meets is just a sleep.
        scene.sink().add(isSeen
                             ? ThreadSpan{span.start, span.end, thread, 0,
                                          rivalTid == 0       ? 0
                                          : rivalName.empty() ? 1
                                                              : rivalTid,
                                          rivalTid, catalog().intern(rivalName), state}
                             : ThreadSpan{span.start, span.end, thread, kNone, 0, 0, 0, ThreadState::Asleep});
    }

    /// Another thread, which runs there all along.
    void addBusyThread(int tid, StackId stack) {
        const ThreadId thread = catalog().threadOf(scene.process(1), tid);
        scene.sink().add(ThreadSpan{kMs, program.now(), thread, 1, 0, 0, 0, ThreadState::Running});
        for (Nanos time = kMs; time < program.now(); time += kPeriod) {
            scene.sink().add(StackSample{time, thread, stack, ThreadState::Running});
        }
    }

    void infer() {
        program.launchAll("net", 3, kMs);
        program.synchronize();
    }
    Nanos about(Nanos time) { return std::uniform_int_distribution(time / 2, time * 3 / 2)(random); }

    std::mt19937 random{1};

private:
    Nanos covered_ = kMs;
    Nanos tick_ = kMs;
};

}  // namespace slicescope::test
