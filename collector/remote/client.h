#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "collector/remote/askpass.h"
#include "collector/remote/request.h"

// This end of a link to a board. While one is open, SIGINT, SIGTERM, SIGHUP and SIGUSR1 go to its job.
namespace slicescope::remote {

struct IncomingFile {
    std::int64_t size = 0;
    /// Whether it is the write-ahead log of the file before it.
    bool isLog = false;
    /// Passes all of it on, piece by piece, or throws Error.
    std::function<void(const std::function<void(std::string_view)>&)> read;
};

class Listener {
public:
    virtual ~Listener() = default;

    /// Before any output or file.
    virtual void onJob(const Request& request) = 0;
    /// Returns false if nobody reads it.
    virtual bool onOutput(std::string_view bytes) = 0;
    /// The board's copy is removed when this returns.
    virtual void onFile(const IncomingFile& file) = 0;
    /// The last seconds of a recording that goes on. It must be read, even if nobody wants it.
    virtual void onGlimpse(const IncomingFile& file) {
        file.read([](std::string_view /*bytes*/) {});
    }
    virtual void tell(const std::string& line) = 0;
    /// Asked often. The first yes ends the job's input.
    virtual bool isToldToStop() = 0;
};

struct Link {
    /// As ssh takes it.
    std::string host;
    /// Null if nobody can be asked.
    Ask ask;
    /// What the job reads, or -1 for nothing but its end when told to stop.
    int input = -1;
};

/// Each returns the job's exit status, or throws Error.
int startJob(const Link& link, const Request& request, Listener& listener);
/// With no name, the only job. Its output comes again from the start.
int resumeJob(const Link& link, const std::string& name, bool stopsIt, Listener& listener);

}  // namespace slicescope::remote
