#include "collector/wire/ring.h"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <deque>
#include <random>
#include <thread>

#include "collector/base/error.h"

namespace slicescope::wire {
namespace {
namespace THIS_FILE {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::size_t kCapacity = std::size_t{64} << 10;

class Ring : public testing::Test {
protected:
    RingWriter writer{kCapacity};
    RingReader reader{OpenFile(dup(writer.file()))};
    /// What a faulty program could write through.
    RingMapping shared{writer.file(), kCapacity};
};

TEST_F(Ring, BehavesAsABoundedQueue) {
    std::mt19937 random(7);
    std::deque<std::string> queue;
    std::size_t used = 0;
    std::uint64_t drops = 0;
    const auto spaceOf = [](const std::string& text) { return 8 + (text.size() + 7) / 8 * 8; };
    for (int step = 0; step < 20'000; ++step) {
        // Filling and draining take turns, so that the ring is both full and empty many times.
        if (random() % 100 < (step / 1000 % 2 == 0 ? 70U : 30U)) {
            const std::string text = std::to_string(step) + std::string(random() % 1000, 'x');
            const bool fits = used + spaceOf(text) <= kCapacity;
            ASSERT_EQ(writer.write(Type::Fact, text.substr(0, 1), text.substr(1)), fits);
            drops += fits ? 0 : 1;
            used += fits ? spaceOf(queue.emplace_back(text)) : 0;
        } else if (queue.empty()) {
            ASSERT_FALSE(reader.next());
        } else {
            ASSERT_EQ(reader.next().value().bytes, queue.front());
            used -= spaceOf(queue.front());
            queue.pop_front();
        }
    }
    EXPECT_GT(drops, 0U);
    EXPECT_EQ(reader.dropped(), drops);
}

TEST_F(Ring, KeepsOrderBetweenThreads) {
    constexpr int kMessages = 100'000;
    const std::jthread producer([this](const std::stop_token& stop) {
        for (int sent = 0; sent < kMessages && !stop.stop_requested();) {
            sent += writer.write(Type::Call, std::to_string(sent), "") ? 1 : 0;
        }
    });
    for (int received = 0; received < kMessages;) {
        if (const std::optional<Message> message = reader.next()) {
            ASSERT_EQ(message->bytes, std::to_string(received++));
        }
    }
}

TEST_F(Ring, HasRoomForDescriptionsWhenEventsAreDropped) {
    while (writer.write(Kernel{})) {
    }
    EXPECT_TRUE(writer.write(KernelName{}, std::string(1000, 'k')));
}

TEST_F(Ring, RefusesPositionsAndLengthsThatLeaveIt) {
    writer.write(Call{});
    *shared.at(2) = 0x7F;
    EXPECT_THROW(reader.next(), Error);
    *shared.at(2) = 0;
    shared.header().written = kCapacity + 8;
    EXPECT_THROW(reader.next(), Error);
}

TEST_F(Ring, AWildReadPositionOnlyCausesDrops) {
    shared.header().read = 12345;
    EXPECT_FALSE(writer.write(Call{}));
}

TEST_F(Ring, RefusesAFileThatCouldShrink) {
    const OpenFile file(memfd_create("unsealed", 0));
    ASSERT_EQ(ftruncate(file.get(), RingHeader::kBytes + kCapacity), 0);
    EXPECT_THAT([&] { RingReader{file}; }, ThrowsMessage<Error>(HasSubstr("sealed")));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::wire
