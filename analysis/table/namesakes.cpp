#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/table/format.h"

namespace slicescope {
namespace {

/// By full name.
using Marks = std::map<std::string_view, std::string>;

/// In order, and without namespaces.
std::vector<std::string_view> wordsOf(std::string_view name) {
    std::vector<std::string_view> words;
    while (!name.empty()) {
        const std::string_view word = name.substr(0, name.find_first_of(" <>()[]{},:*&#"));
        name.remove_prefix(word.size());
        if (!word.empty() && !name.starts_with("::") && word != "anonymous" && word != "namespace") {
            words.push_back(word);
        }
        name.remove_prefix(name.empty() ? 0 : 1);
    }
    return words;
}

void markApart(Marks& namesakes) {
    constexpr std::size_t kLongestWord = 16;
    std::map<std::string_view, std::size_t> users;
    for (const auto& [name, mark] : namesakes) {
        std::vector<std::string_view> words = wordsOf(name);
        std::ranges::sort(words);
        words.erase(std::unique(words.begin(), words.end()), words.end());
        for (const std::string_view word : words) {
            ++users[word];
        }
    }
    std::map<std::string, int> taken;
    for (auto& [name, mark] : namesakes) {
        const std::vector<std::string_view> words = wordsOf(name);
        const auto rarest = std::ranges::min_element(words, {}, [&](std::string_view word) {
            return std::pair(users[word], word.front() >= '0' && word.front() <= '9');
        });
        const bool tells = rarest != words.end() && users[*rarest] < namesakes.size();
        const std::string word = tells ? elided(*rarest, kLongestWord) : "";
        const int number = ++taken[word];
        mark = tells && number == 1 ? fmt::format(" [{}]", word) : fmt::format(" [{}#{}]", word, number);
    }
}

}  // namespace

std::vector<std::string> markNamesakes(std::span<const KernelName> kernels) {
    std::map<std::string_view, Marks> byBriefName;
    for (const KernelName& kernel : kernels) {
        byBriefName[kernel.brief].try_emplace(kernel.full);
    }
    for (auto& [brief, namesakes] : byBriefName) {
        if (namesakes.size() > 1) {
            markApart(namesakes);
        }
    }
    std::vector<std::string> marks;
    marks.reserve(kernels.size());
    for (const KernelName& kernel : kernels) {
        marks.push_back(byBriefName[kernel.brief][kernel.full]);
    }
    return marks;
}

}  // namespace slicescope
