#pragma once

#include <span>
#include <string>
#include <string_view>

namespace slicescope::html {

/// resources/report/page.html, with its style and script.
extern const std::string_view kPageTemplate;

/// A heading with sections beneath it, and a link to each.
class Page {
public:
    /// Both are plain text.
    Page(std::string_view title, std::string_view subtitle);

    /// Above the sections.
    void addLead(const std::string& markup) { lead_ += markup; }
    /// Does nothing if there is no markup.
    void addSection(std::string_view id, std::string_view title, const std::string& markup);

    std::string finish() const;

private:
    std::string title_;
    std::string lead_;
    std::string links_;
    std::string sections_;
};

/// The first paragraphs of a report's answer. Those that are warnings stand out.
std::string summaryOf(std::span<const std::string> paragraphs);

}  // namespace slicescope::html
