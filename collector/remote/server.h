#pragma once

namespace slicescope::remote {

/// The subcommand that calls serve().
inline constexpr const char* kServeCommand = "serve";

/// The board's end of a link, on standard input and output. It starts or resumes one job, passes on its log
/// and its results, and removes it once the client has them all.
void serve();

}  // namespace slicescope::remote
