#include "analysis/render/html/page.h"

#include <fmt/format.h>

#include "analysis/render/html/markup.h"
#include "analysis/table/format.h"

namespace slicescope::html {

Page::Page(std::string_view title, std::string_view subtitle)
    : title_(escaped(title)),
      lead_(fmt::format("<h1>{}</h1>\n<p class=\"subtitle\">{}</p>\n", title_, escaped(subtitle, 400))) {}

void Page::addSection(std::string_view id, std::string_view title, const std::string& markup) {
    if (!markup.empty()) {
        links_ += fmt::format(R"(<a href="#{}">{}</a>)", id, escaped(title));
        sections_ +=
            fmt::format("<section id=\"{}\">\n<h2>{}</h2>\n{}</section>\n", id, escaped(title), markup);
    }
}

std::string Page::finish() const {
    const std::string body = lead_ + sections_;
    // Only the template is searched, so that no name can pass for a slot.
    std::string_view rest = kPageTemplate;
    std::string page;
    using Slot = std::pair<std::string_view, std::string_view>;
    for (const auto& [slot, markup] :
         {Slot("{{title}}", title_), Slot("{{links}}", links_), Slot("{{body}}", body)}) {
        const std::size_t at = rest.find(slot);
        page.append(rest.substr(0, at)).append(markup);
        rest.remove_prefix(at + slot.size());
    }
    return page.append(rest);
}

std::string summaryOf(std::span<const std::string> paragraphs) {
    constexpr std::size_t kMost = 24;
    std::string markup = "<div class=\"answer\">\n";
    for (const std::string& paragraph : paragraphs.first(std::min(paragraphs.size(), kMost))) {
        markup += fmt::format("<p{}>{}</p>\n", paragraph.starts_with("Warning: ") ? " class=\"warning\"" : "",
                              prose(paragraph));
    }
    if (paragraphs.size() > kMost) {
        markup += note("The text report has " +
                       counted(static_cast<std::int64_t>(paragraphs.size() - kMost), "more paragraph") + ".");
    }
    return markup + "</div>\n";
}

}  // namespace slicescope::html
