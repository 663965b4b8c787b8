#pragma once

#include "analysis/features/stalls/stall_types.h"
#include "analysis/table/flame_graph.h"
#include "analysis/table/frame_picture.h"
#include "analysis/timeline/row_picture.h"

// The colours of every picture, in the window and on paper. All but those of dots carry dark text.
namespace slicescope {

/// 0xRRGGBB.
using Rgb = std::uint32_t;

/// Takes what Timeline::colourOf gives.
Rgb processRgb(std::uint32_t place);
/// Warm for what the program can mend, and cool or grey for the rest.
Rgb gapRgb(GapCause cause);
Rgb stateRgb(ThreadState state);
Rgb flameRgb(FlameGraph::Box::Kind kind);
Rgb rgbOf(const Shape& shape);
Rgb toneRgb(FramePicture::Tone tone, Rgb ofKernels);
/// In a comparison, a kernel that has not changed.
inline constexpr Rgb kUnchangedKernelRgb = 0x9db4cf;
/// The key to a comparison's picture.
inline constexpr std::array<std::pair<FramePicture::Tone, const char*>, 4> kChangeKey{
    {{FramePicture::Tone::Worse, "longer"},
     {FramePicture::Tone::Better, "shorter"},
     {FramePicture::Tone::Unmatched, "in one run only"},
     {FramePicture::Tone::Kernel, "no change found"}}};
/// Takes a ChartSeries's kind. Darker than any process's colour.
Rgb dotRgb(std::size_t kind);

}  // namespace slicescope
