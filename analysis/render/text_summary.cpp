#include "analysis/render/text_summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/features/summary/summary_line.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

constexpr std::size_t kLineWidth = 80;
constexpr std::size_t kLabelWidth = 24;
constexpr int kBarWidth = 20;

/// A terminal has no colours to rely on, so it draws causes in groups.
enum class Shade { Kernels, Copies, Rivals, Host, Other, Headroom };
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kShades{{{"█", "kernels"},
                                                                                {"▓", "copies"},
                                                                                {"▒", "other processes"},
                                                                                {"░", "the host"},
                                                                                {"-", "other"},
                                                                                {"·", "headroom"}}};

Shade shadeOf(std::optional<GapCause> gap) {
    if (!gap) {
        return Shade::Kernels;
    }
    switch (*gap) {
        case GapCause::Copy:
        case GapCause::PageableCopy:
        case GapCause::Migration: return Shade::Copies;
        case GapCause::Rival:
        case GapCause::UntracedRival: return Shade::Rivals;
        case GapCause::Headroom: return Shade::Headroom;
        case GapCause::Event:
        case GapCause::Dispatch:
        case GapCause::SetUp:
        case GapCause::Unknown: return Shade::Other;
        default: return Shade::Host;
    }
}

std::string barOf(const SummaryLine& line, std::set<std::size_t>& used) {
    std::array<double, kShades.size()> shares{};
    for (const SummaryLine::Part& part : line.parts) {
        shares.at(static_cast<std::size_t>(shadeOf(part.gap))) += part.share;
    }
    // Each cell goes to the shade that is owed most, so that no share is drawn while a greater one is not.
    std::array<int, kShades.size()> cells{};
    for (int cell = 0; cell < kBarWidth; ++cell) {
        const auto most = std::ranges::max_element(shares);
        *most -= 1.0 / kBarWidth;
        ++cells.at(static_cast<std::size_t>(most - shares.begin()));
    }
    std::string bar;
    for (std::size_t shade = 0; shade < cells.size(); ++shade) {
        for (int cell = 0; cell < cells.at(shade); ++cell) {
            bar += kShades.at(shade).first;
            used.insert(shade);
        }
    }
    return bar;
}

/// It keeps its pid, which tells two of one name apart.
std::string fitted(const std::string& label, std::size_t width) {
    const std::size_t pid = label.rfind(' ');
    return elided(label.substr(0, pid), width - std::min(width, label.size() - pid)) + label.substr(pid);
}

std::string changeOf(const SummaryLine& line) {
    const std::string lead = line.late.empty() ? "  " : "  " + line.late + ". ";
    const std::string gain = line.gain.empty() ? "" : "; " + line.gain;
    const std::string tail = charactersIn(lead + line.change + gain) <= kLineWidth || gain.empty()
                                 ? gain
                                 : ": " + line.gain.substr(line.gain.find(' ') + 1);
    return lead + elided(line.change, kLineWidth - charactersIn(lead + tail)) + tail + '\n';
}

}  // namespace

std::string summaryTextOf(const Report& report) {
    constexpr std::size_t kMostProcesses = 6;
    const std::vector<SummaryLine> lines = summaryLinesOf(report);
    if (lines.empty()) {
        return {};
    }
    const auto row = [](const std::string& label, const std::vector<std::string>& figures,
                        const std::string& bar) {
        return fmt::format("{:{}}{:>9}{:>9}{:>9}{:>6}  {}\n", label, kLabelWidth, figures[0], figures[1],
                           figures[2], figures[3], bar);
    };
    std::string text = row("Process", {"Rate", "Period", "Latency", "GPU"}, "Where the time goes");
    std::set<std::size_t> used;
    for (const SummaryLine& line : std::span(lines).first(std::min(lines.size(), kMostProcesses))) {
        text += row(fitted(line.label, kLabelWidth), line.figures, barOf(line, used)) + changeOf(line);
    }
    if (lines.size() > kMostProcesses) {
        text +=
            fmt::format("… and {} more: slicescope report --table summary\n", lines.size() - kMostProcesses);
    }
    std::string key;
    for (const std::size_t shade : used) {
        key += fmt::format("  {} {}", kShades.at(shade).first, kShades.at(shade).second);
    }
    return text + fmt::format("{:>{}}\n", key, kLineWidth - 1);
}

}  // namespace slicescope
