#pragma once

#include <memory>
#include <mutex>
#include <string>

struct MHD_Daemon;

namespace slicescope {

/// Serves the latest text at /metrics, on a thread of its own, so that no scraper can hold anything up.
class MetricsServer {
public:
    /// Takes `[ADDRESS:]PORT`; with no address it listens on loopback alone. Throws Error if it cannot.
    explicit MetricsServer(const std::string& where);

    /// With the port that the system chose, if 0 was given.
    const std::string& url() const { return url_; }
    void publish(std::string text);
    std::string latest() const;

private:
    mutable std::mutex mutex_;
    std::string text_;
    std::string url_;
    /// Last, so that its thread ends before what it uses.
    std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> daemon_;
};

}  // namespace slicescope
