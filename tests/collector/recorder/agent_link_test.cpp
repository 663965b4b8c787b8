#include "collector/recorder/agent_link.h"

#include <gmock/gmock.h>
#include <sys/socket.h>

#include <random>

#include "collector/wire/handshake.h"
#include "tests/support/collecting_sink.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using namespace std::string_view_literals;
using Edge = wire::Marker::Edge;

/// The test plays the agent.
class Link : public testing::Test {
protected:
    Link() {
        std::array<int, 2> ends{};
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends.data());
        agentSocket = OpenFile(ends[0]);
        link.emplace(OpenFile(ends[1]), AgentLink::Origin::Launched, sink, handlers);
    }

    void greetAndDrain() {
        wire::sendHello(agentSocket, ring.file());
        link->drain();
    }

    test::CollectingSink sink;
    wire::RingWriter ring{std::size_t{64} << 10};
    OpenFile agentSocket;
    std::string losses;
    const AgentLink::Handlers handlers{[this](const Problem& loss) { losses += loss.kind; }};
    std::optional<AgentLink> link;
};

TEST_F(Link, PairsARangeWhoseEndComesFirst) {
    ring.write(wire::Marker{20, 1, 8, Edge::End});
    ring.write(wire::Marker{10, 1, 7, Edge::Start}, "step\0app"sv);
    greetAndDrain();
    ASSERT_EQ(sink.ranges.size(), 1U);
    const Range& range = sink.ranges[0];
    const Catalog& catalog = sink.catalog();
    EXPECT_EQ(std::tuple(range.start, range.end, catalog.threads()[range.thread].tid), std::tuple(10, 20, 7));
    EXPECT_EQ(catalog.text(range.domain) + ":" + catalog.text(range.name), "app:step");
}

TEST_F(Link, KeepsWhatCameBeforeADamagedMessage) {
    ring.write(wire::KernelName{1}, "known");
    ring.write(wire::Kernel{.name = 1});
    ring.write(wire::Kernel{.name = 2});
    ring.write(wire::Kernel{.name = 1});
    greetAndDrain();
    EXPECT_EQ(sink.kernels.size(), 1U);
    EXPECT_EQ(losses, "rejected_agent");
    EXPECT_TRUE(wire::hasHungUp(agentSocket));
}

TEST_F(Link, RefusesAForeignHello) {
    ASSERT_EQ(write(agentSocket.get(), "hello", 5), 5);
    link->drain();
    EXPECT_EQ(losses, "rejected_agent");
    EXPECT_TRUE(sink.catalog().processes().empty());
}

TEST_F(Link, GivesADeviceThatWasNeverDescribedItsNumber) {
    ring.write(wire::Context{.context = 1, .device = 3});
    greetAndDrain();
    EXPECT_EQ(sink.catalog().gpus().at(sink.catalog().contexts().at(0).gpu).name, "CUDA device 3");
}

TEST(Decoder, RandomBytesGiveOnlyIdsAndKindsThatExist) {
    test::CollectingSink sink;
    const Catalog& catalog = sink.catalog();
    Decoder decoder(sink, sink.catalog().addProcess({}));
    std::mt19937 random(11);
    for (int round = 0; round < 5000; ++round) {
        std::string bytes(random() % 120, '\0');
        for (char& byte : bytes) {
            byte = static_cast<char>(random() % 8 == 0 ? random() : 0);
        }
        decoder.decode({static_cast<wire::Type>(random() % 20), bytes});
    }
    ASSERT_FALSE(sink.kernels.empty() || sink.transfers.empty());
    for (const Kernel& kernel : sink.kernels) {
        ASSERT_TRUE(kernel.launch < catalog.launches().size() && kernel.stream < catalog.streams().size());
    }
    for (const Transfer& transfer : sink.transfers) {
        ASSERT_TRUE(transfer.kind <= TransferKind::Memset && transfer.to <= MemoryKind::ManagedStatic);
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
