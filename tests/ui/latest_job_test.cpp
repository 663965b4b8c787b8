#include "ui/common/latest_job.h"

#include <gmock/gmock.h>
#include <qtestsupport_core.h>

#include <future>
#include <thread>

namespace slicescope {
namespace {
namespace THIS_FILE {

TEST(LatestJob, DeliversOnlyTheLatestResult) {
    LatestJob job;
    std::vector<int> delivered;
    const auto deliver = [&](int number) { delivered.push_back(number); };
    // The work is let go only once its result is on the way to this thread, where it then becomes stale.
    auto first = std::make_shared<int>(1);
    const std::weak_ptr<int> heldByWork = first;
    job.start([number = std::move(first)] { return *number; }, deliver, {});
    while (!heldByWork.expired()) {
        std::this_thread::yield();
    }
    job.start([] { return 2; }, deliver, {});
    ASSERT_TRUE(QTest::qWaitFor([&] { return !job.running(); }, 60'000));
    EXPECT_THAT(delivered, testing::ElementsAre(2));
}

TEST(LatestJob, CancelledWorkIsToldAndStillDelivers) {
    LatestJob job;
    std::promise<void> cancelled;
    bool wasTold = false;
    job.start(
        [&] {
            cancelled.get_future().wait();
            return ProgressScope::current()->isCancelled.load();
        },
        [&](bool isCancelled) { wasTold = isCancelled; }, {});
    job.cancel();
    cancelled.set_value();
    ASSERT_TRUE(QTest::qWaitFor([&] { return !job.running(); }, 60'000));
    EXPECT_TRUE(wasTold);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
