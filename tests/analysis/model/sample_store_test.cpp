#include "analysis/model/sample_store.h"

#include <gtest/gtest.h>

#include <random>

namespace slicescope {
namespace {
namespace THIS_FILE {

TEST(SampleStore, GivesWhatPlainListsDo) {
    std::mt19937 random(22);
    for (std::uint32_t round = 0; round < 60; ++round) {
        SampleStore store;
        std::array<std::vector<std::pair<Nanos, std::int64_t>>, 4> plain;
        for (Nanos line = 1; line < 50; ++line) {
            const Nanos time = round % 3 == 2 ? static_cast<Nanos>(random() % 40) : line;
            for (CounterId counter = 0; counter < plain.size(); ++counter) {
                if (line > Nanos{counter} && (round % 3 == 0 || random() % 30 != 0)) {
                    store.append({time, plain[counter].emplace_back(time, random()).second, counter});
                }
            }
        }
        store.sort();
        for (CounterId counter = 0; counter < plain.size(); ++counter) {
            std::ranges::stable_sort(plain[counter], {}, [](const auto& one) { return one.first; });
            std::erase_if(plain[counter], [](const auto& one) { return one.first < 2 || one.first >= 45; });
            std::vector<std::pair<Nanos, std::int64_t>> read;
            for (const Sample& sample : store.of(counter).within({2, 45})) {
                read.emplace_back(sample.time, sample.value);
            }
            ASSERT_EQ(read, plain[counter]) << round;
        }
        EXPECT_TRUE(store.of(plain.size()).empty());
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
