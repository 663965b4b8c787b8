#include "analysis/timeline/palette.h"

#include <cmath>

namespace slicescope {
namespace {

Rgb whitened(Rgb colour, double share) {
    Rgb mixed = 0;
    for (const unsigned shift : {0U, 8U, 16U}) {
        const Rgb part = colour >> shift & 0xffU;
        mixed |= static_cast<Rgb>(std::lround(part + (0xff - part) * share)) << shift;
    }
    return mixed;
}

/// Darker than any process's colour, so that no counter passes for one.
Rgb levelRgb(Quantity quantity) {
    switch (quantity) {
        case Quantity::GpuLoad: return 0x2e8b57;
        case Quantity::EmcLoad: return 0x8e5bc4;
        case Quantity::CpuLoad: return 0x3a74c9;
        case Quantity::DlaLoad:
        case Quantity::DlaPowered: return 0x1b8f9c;
        case Quantity::Power:
        case Quantity::TotalPower: return 0xb8741a;
        case Quantity::Temperature: return 0xc9484d;
        case Quantity::MemoryUsed: return 0xa8558c;
        default: return 0x6f849c;
    }
}

}  // namespace

Rgb processRgb(std::uint32_t place) {
    // The lighter of Okabe and Ito's colours for colour-blind readers, and four of Paul Tol's.
    constexpr std::array<Rgb, 8> kColours{0x56b4e9, 0xe69f00, 0x44bb99, 0xcc79a7,
                                          0xf0e442, 0xee8866, 0x99ddff, 0xaaaa00};
    if (place == kNone) {
        return 0xa0a0a0;
    }
    const auto round = static_cast<double>(place / kColours.size() % 3);
    return whitened(kColours[place % kColours.size()], 0.25 * round);
}

Rgb gapRgb(GapCause cause) {
    switch (cause) {
        case GapCause::SyncWakeup: return 0xf4a6d7;
        case GapCause::HostLate: return 0xff8a70;
        case GapCause::LaunchBound: return 0xffd24d;
        case GapCause::PageableCopy: return 0xd9a86c;
        case GapCause::ImplicitSync: return 0xc49cf0;
        case GapCause::Sync: return 0xf6dcc8;
        case GapCause::Copy: return 0x9fdcd3;
        case GapCause::Event: return 0xb9c2f5;
        case GapCause::Rival: return 0x7f9fd8;
        case GapCause::UntracedRival: return 0x9aa7bd;
        case GapCause::Migration: return 0x6fc2a0;
        case GapCause::ModuleLoad: return 0xc9c98a;
        case GapCause::Profiler: return 0xc7b3b3;
        case GapCause::Dispatch: return 0xcfdde8;
        case GapCause::Headroom: return 0xcdebb5;
        case GapCause::SetUp:
        case GapCause::Paused: return 0xe4e4e4;
        case GapCause::Unknown: break;
    }
    return 0xb0b0b0;
}

Rgb stateRgb(ThreadState state) {
    switch (state) {
        case ThreadState::Running: return 0x7cc98b;
        case ThreadState::Runnable: return 0xf5a65b;
        case ThreadState::Gil: return 0xd99be8;
        case ThreadState::Asleep: return 0xdcdfe4;
        default: return 0xc4c8cf;
    }
}

Rgb flameRgb(FlameGraph::Box::Kind kind) {
    // In the order of the kinds. Only the program's own code is warm.
    constexpr std::array<Rgb, 5> kColours{0xd3d6da, 0xffb37a, 0xa8d4f0, 0xbcc4d6, 0xb5e0b0};
    return kColours.at(static_cast<std::size_t>(kind));
}

Rgb rgbOf(const Shape& shape) {
    switch (shape.ink) {
        case Ink::Call: return 0xa9b1bc;
        case Ink::Level: return levelRgb(static_cast<Quantity>(shape.colour));
        case Ink::Held: return whitened(processRgb(shape.colour), 0.82);
        case Ink::Wait: return 0xdcdfe4;
        case Ink::Tint: return whitened(processRgb(shape.colour), 0.55);
        case Ink::Uncertain: return whitened(processRgb(shape.colour), 0.45);
        case Ink::Gap: return gapRgb(static_cast<GapCause>(shape.colour));
        case Ink::State: return stateRgb(static_cast<ThreadState>(shape.colour));
        case Ink::Faded: return 0xd3d6da;
        case Ink::Solid: break;
    }
    return processRgb(shape.colour);
}

Rgb toneRgb(FramePicture::Tone tone, Rgb ofKernels) {
    // In the order of the tones.
    const std::array colours{
        ofKernels,     gapRgb(GapCause::Copy), Rgb{0xc4c9d1}, Rgb{0xe4e4e4}, gapRgb(GapCause::LaunchBound),
        Rgb{0xff7a6b}, Rgb{0x5fcf8a},          Rgb{0xc49cf0}};
    return colours.at(static_cast<std::size_t>(tone));
}

Rgb dotRgb(std::size_t kind) {
    constexpr std::array<Rgb, 4> kColours{0x0072b2, 0xd55e00, 0x5b2a86, 0x00785a};
    return kColours.at(kind);
}

}  // namespace slicescope
