#include "collector/remote/packets.h"

#include <gmock/gmock.h>

#include <random>

#include "collector/base/error.h"
#include "collector/remote/request.h"

namespace slicescope::remote {
namespace {
namespace THIS_FILE {

TEST(RemotePackets, ComeOutAsTheyWentInHoweverTheStreamIsCut) {
    std::mt19937 random(7);
    std::vector<std::string> sent(300);
    std::string stream;
    for (std::string& payload : sent) {
        payload.resize(random() % 10 == 0 ? random() % 70'000 : random() % 4);
        std::ranges::generate(payload, [&] { return static_cast<char>(random()); });
        stream += Packet{Kind::Data, payload}.bytes();
    }
    PacketReader reader;
    std::vector<std::string> received;
    for (std::size_t at = 0, size = 0; at < stream.size(); at += size) {
        size = 1 + random() % (random() % 2 == 0 ? 6 : 9000);
        reader.feed(stream.substr(at, size));
        while (const std::optional<Packet> packet = reader.next()) {
            received.push_back(packet->payload);
        }
    }
    EXPECT_TRUE(received == sent);
}

TEST(RemotePackets, AreNotMadeOfText) {
    PacketReader reader;
    reader.feed("You have new mail.\n");
    EXPECT_THROW(reader.next(), Error);
}

TEST(RemotePackets, CarryEveryPartOfARequest) {
    const Request request{
        {"record", "", "a\nb", " \xff'"}, {"A=b=c"}, "some folder", "x.sscope", true, true, 80, 120};
    EXPECT_EQ(Request::from(request.bytes()), request);
    EXPECT_EQ(Request::from(Request().bytes()), Request());
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::remote
