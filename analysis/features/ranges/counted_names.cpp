#include "analysis/features/ranges/counted_names.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

namespace slicescope {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kSeparators = " #:=_-";
/// Further numbers of one name are taken for text.
constexpr std::size_t kMostNumbers = 6;

std::vector<std::string_view> numbersIn(std::string_view name) {
    std::vector<std::string_view> numbers;
    for (std::size_t at = name.find_first_of(kDigits);
         at != std::string_view::npos && numbers.size() < kMostNumbers;
         at = name.find_first_of(kDigits, at + numbers.back().size())) {
        numbers.push_back(name.substr(at, name.find_first_not_of(kDigits, at) - at));
    }
    return numbers;
}

std::size_t offsetIn(std::string_view name, std::string_view number) { return number.begin() - name.begin(); }

/// Replaces the numbers that are chosen by their place.
template <class IsChosen>
std::string withMarks(std::string_view name, std::span<const std::string_view> numbers, char mark,
                      IsChosen isChosen) {
    std::string text;
    std::size_t from = 0;
    for (std::size_t place = 0; place < numbers.size(); ++place) {
        if (isChosen(place)) {
            const std::size_t offset = offsetIn(name, numbers[place]);
            text += name.substr(from, offset - from);
            text += text.ends_with(mark) ? "" : std::string(1, mark);
            from = offset + numbers[place].size();
        }
    }
    return text.append(name.substr(from));
}

bool endsInAny(std::string_view text, std::initializer_list<std::string_view> words) {
    text = text.substr(0, text.find_last_not_of(" #:=_-.[(") + 1);
    return std::ranges::any_of(words, [&](std::string_view word) {
        return text.size() >= word.size() &&
               std::ranges::equal(text.substr(text.size() - word.size()), word,
                                  [](char given, char wanted) { return (given | 0x20) == wanted; });
    });
}

/// One place for a number, in names that are otherwise alike.
struct Place {
    std::string_view before;
    std::unordered_set<std::string_view> values;
    std::string_view latest;
    std::size_t changes = 0;
    bool counts = false;

    void judge() {
        // No model has that many like parts, or no loop that many numbered steps.
        constexpr std::size_t kBeyondAModel = 1000;
        constexpr std::size_t kBeyondALoop = 16;
        const bool neverReturns = 2 * changes <= 3 * values.size();
        if (endsInAny(before,
                      {"step", "iter", "iteration", "frame", "batch", "epoch", "request", "req", "token",
                       "image", "sample", "inference", "run", "loop", "round", "seq", "id", "num"})) {
            counts = values.size() >= (neverReturns ? 2 : kBeyondALoop);
            return;
        }
        const bool isSetOff =
            before.empty() || std::string_view(" #:=").find(before.back()) != std::string_view::npos;
        const bool namesPart =
            endsInAny(before, {"layer", "block", "stage", "level", "stream", "gpu", "device", "rank",
                               "thread", "worker", "camera", "phase", "expert"});
        counts = neverReturns && values.size() >= (isSetOff && !namesPart ? 3 : kBeyondAModel);
    }
};

}  // namespace

std::string_view withoutCounter(std::string_view name) {
    const std::string_view bare = name.substr(0, name.find_last_not_of(kDigits) + 1);
    const std::string_view trimmed = bare.substr(0, bare.find_last_not_of(kSeparators) + 1);
    return bare.size() == name.size() || trimmed.empty() ? name : trimmed;
}

std::vector<std::string> foldCountedNames(std::span<const std::string_view> names,
                                          std::span<const std::uint32_t> uses) {
    struct Family {
        std::size_t members = 0;
        std::vector<Place> places;
    };
    std::unordered_map<std::string, Family> families;
    std::vector<Family*> familyOf(names.size());
    std::vector<std::vector<std::string_view>> numbers(names.size());
    for (std::size_t index = 0; index < names.size(); ++index) {
        numbers[index] = numbersIn(names[index]);
        if (!numbers[index].empty()) {
            familyOf[index] =
                &families[withMarks(names[index], numbers[index], '0', [](std::size_t) { return true; })];
            ++familyOf[index]->members;
        }
    }
    for (std::size_t index = 0; index < names.size(); ++index) {
        Family*& family = familyOf[index];
        family = family != nullptr && family->members > 1 ? family : nullptr;
        for (std::size_t place = 0; family != nullptr && place < numbers[index].size(); ++place) {
            family->places.resize(std::max(family->places.size(), place + 1));
            family->places[place].before =
                names[index].substr(0, offsetIn(names[index], numbers[index][place]));
            family->places[place].values.insert(numbers[index][place]);
        }
    }
    for (const std::uint32_t use : uses) {
        for (std::size_t place = 0; familyOf[use] != nullptr && place < numbers[use].size(); ++place) {
            Place& seen = familyOf[use]->places[place];
            seen.changes += std::exchange(seen.latest, numbers[use][place]) != numbers[use][place] ? 1 : 0;
        }
    }
    for (auto& [pattern, family] : families) {
        std::ranges::for_each(family.places, &Place::judge);
    }
    std::vector<std::string> folded(names.size());
    for (std::size_t index = 0; index < names.size(); ++index) {
        if (const Family* family = familyOf[index];
            family && std::ranges::any_of(family->places, &Place::counts)) {
            const std::string_view bare = withoutCounter(names[index]);
            const bool isOnlyAtEnd = numbers[index].size() == 1 && bare.size() < names[index].size();
            folded[index] = isOnlyAtEnd
                                ? std::string(bare)
                                : withMarks(names[index], numbers[index], '#',
                                            [&](std::size_t place) { return family->places[place].counts; });
        }
    }
    return folded;
}

}  // namespace slicescope
