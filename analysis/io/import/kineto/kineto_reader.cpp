#include "analysis/io/import/kineto/kineto_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/io/import/input_file.h"
#include "analysis/io/import/kineto/json_repair.h"
#include "collector/base/error.h"
#include "collector/events/limits.h"

namespace slicescope::kineto {
namespace {

constexpr std::size_t kAbsent = std::string_view::npos;
constexpr std::size_t kUsualRecord = std::size_t{16} << 10;
constexpr std::size_t kLongestRecord = limits::kTextBytes.most;

/// The part of a file that is being read, and a copy of it for the parser to overwrite.
class Window {
public:
    explicit Window(const std::filesystem::path& path) : file_(path) {}

    /// At least so many bytes, unless the file ends sooner.
    std::string_view ahead(std::size_t least) {
        if (text_.size() - at_ < least && !hasEnded_) {
            text_.erase(0, at_);
            dropped_ += static_cast<std::int64_t>(std::exchange(at_, 0));
            while (text_.size() < 2 * least && !hasEnded_) {
                hasEnded_ = !file_.appendTo(text_);
            }
            scratch_ = text_;
            const std::size_t last = text_.find_last_not_of(" \t\r\n");
            lastMark_ = last == kAbsent ? lastMark_ : text_[last];
        }
        return std::string_view(text_).substr(at_);
    }

    char* scratch() { return &scratch_[at_]; }
    void restoreScratch(std::size_t length) { text_.copy(scratch(), length, at_); }
    void skip(std::size_t length) { at_ += length; }
    std::int64_t offset() const { return dropped_ + static_cast<std::int64_t>(at_); }
    bool endsWith(char mark) const { return !file_.isBroken() && lastMark_ == mark; }

private:
    InputFile file_;
    std::string text_;
    std::string scratch_;
    std::size_t at_ = 0;
    std::int64_t dropped_ = 0;
    bool hasEnded_ = false;
    char lastMark_ = 0;
};

bool beginsWithAny(std::string_view text, std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

bool beginsEvent(std::string_view text) {
    return text.starts_with('{') &&
           beginsWithAny(afterSpace(text.substr(1)), {R"("ph")", R"("name")", R"("cat")", R"("args")",
                                                      R"("ts")", R"("pid")", R"("id")", R"("bp")"});
}

bool beginsVitalMember(std::string_view text) {
    return beginsWithAny(text, {R"("traceEvents")", R"("baseTimeNanoseconds")", R"("deviceProperties")",
                                R"("distributedInfo")", R"("host_name")", R"("traceName")"});
}

/// Whether an event or a member that we need begins here, or a list of them ends.
bool isLandmark(std::string_view text, std::size_t at) {
    const std::string_view rest = text.substr(at);
    if (rest.front() == '"') {
        return beginsVitalMember(rest);
    }
    if (rest.front() != '{' && rest.front() != ']') {
        return false;
    }
    const std::size_t last = text.find_last_not_of(" \t\r\n", at - 1);
    const char before = last == kAbsent ? ' ' : text[last];
    if (rest.front() == '{') {
        // After a colon it is an event's arguments, which may have a name too.
        return before != ':' && beginsEvent(rest);
    }
    const std::string_view next = afterSpace(rest.substr(1));
    const bool goesOn = next.starts_with(',') && afterSpace(next.substr(1)).starts_with('"');
    return before == '}' && (next.empty() || next.starts_with('}') || goesOn);
}

class Reader {
public:
    Reader(const std::filesystem::path& path, const Visitor& visitor)
        : path_(path), visitor_(visitor), window_(path) {}

    Damage run() {
        if (const std::string_view text = skipSeparators(); !text.empty()) {
            closing_ = text.front() == '[' ? ']' : '}';
            list_ = closing_ == ']' ? &visitor_.onEvent : nullptr;
            window_.skip(1);
        }
        while (step()) {
        }
        damage_.isCut = list_ != nullptr || !window_.endsWith(closing_);
        damage_.size = window_.offset();
        return damage_;
    }

private:
    std::string_view skipSeparators() {
        while (true) {
            const std::string_view text = window_.ahead(kUsualRecord);
            const std::size_t length = text.starts_with(',') ? 1 : text.size() - afterSpace(text).size();
            if (length == 0) {
                return text;
            }
            window_.skip(length);
        }
    }

    bool step() {
        const std::string_view text = skipSeparators();
        if (text.empty()) {
            return false;
        }
        if (text.front() == '{' && (list_ != nullptr || beginsEvent(text))) {
            // Damage may have looked like the end of the events.
            list_ = list_ != nullptr ? list_ : &visitor_.onEvent;
            if (takeValue() || recover(true)) {
                (*list_)(record_);
            }
        } else if (text.front() == (list_ != nullptr ? ']' : '}')) {
            list_ = nullptr;
            window_.skip(1);
        } else if (list_ == nullptr || beginsVitalMember(text)) {
            list_ = nullptr;
            takeMember();
        } else {
            recover(false);
        }
        return true;
    }

    void takeMember() {
        const bool hasKey = window_.ahead(1).starts_with('"') && takeValue();
        const std::string key(hasKey ? record_[Field::Value] : "");
        if (!hasKey || !skipSeparators().starts_with(':')) {
            recover(false);
            return;
        }
        window_.skip(1);
        const bool isList = skipSeparators().starts_with('[');
        if (isList && (key == "traceEvents" || key == "deviceProperties")) {
            if (key == "traceEvents" && std::exchange(hasEvents_, true)) {
                refuse("holds a second trace", "Keep each in a file of its own, and name them all");
            }
            list_ = key == "traceEvents" ? &visitor_.onEvent : &visitor_.onDevice;
            window_.skip(1);
        } else if (!takeValue()) {
            recover(false);
        } else if (*window_.scratch() != '\0') {
            // A number at the very end may have lost digits.
            visitor_.onMember(key, record_);
        }
    }

    RecordParser::Result parse(char* text) {
        const RecordParser::Result result = parser_.parse(text, record_);
        if (result.isTooDeep) {
            refuse(fmt::format("is nested deeper than the limit of {}", kDeepestNesting), "Export it again");
        }
        return result;
    }

    bool takeValue() {
        for (const std::size_t least : {kUsualRecord, kLongestRecord}) {
            window_.ahead(least);
            const RecordParser::Result result = parse(window_.scratch());
            if (result.length > kLongestRecord) {
                refuseLength();
            }
            if (result.isValid) {
                window_.skip(result.length);
                return true;
            }
            window_.restoreScratch(result.length + 1);
        }
        return false;
    }

    /// Moves on to where reading can resume. True if what it passed could be made a record.
    bool recover(bool mayRepair) {
        const std::string_view text = window_.ahead(kLongestRecord + 1);
        std::size_t end = text.empty() || (!mayRepair && beginsVitalMember(text)) ? 0 : 1;
        while (end > 0 && end < text.size() && !isLandmark(text, end)) {
            if (++end > kLongestRecord) {
                refuseLength();
            }
        }
        const std::string_view broken = text.substr(0, end);
        repaired_ = mayRepair ? repairJson(broken.substr(0, broken.rfind('}') + 1)) : "";
        const RecordParser::Result result = parse(repaired_.data());
        const bool isRepaired = result.isValid && result.length == repaired_.size();
        // What a cut has broken is reported as the cut.
        if (isRepaired || end < text.size() || (list_ == nullptr && window_.endsWith(closing_))) {
            Flaws& flaws = isRepaired ? damage_.repaired : damage_.skipped;
            flaws.firstOffset = flaws.count++ == 0 ? window_.offset() : flaws.firstOffset;
        }
        window_.skip(end);
        return isRepaired;
    }

    [[noreturn]] void refuseLength() const {
        refuse("has a name or an entry longer than the limit of 16 MiB", "Export it again");
    }

    [[noreturn]] void refuse(std::string_view cause, std::string_view remedy) const {
        throw Error(fmt::format("{} {}, near byte {}. {}.", path_.string(), cause, window_.offset(), remedy));
    }

    const std::filesystem::path& path_;
    const Visitor& visitor_;
    Window window_;
    RecordParser parser_;
    Record record_;
    std::string repaired_;
    /// Takes the records of the list that is open, if one is.
    const std::function<void(const Record&)>* list_ = nullptr;
    char closing_ = '}';
    bool hasEvents_ = false;
    Damage damage_;
};

}  // namespace

Damage readRecords(const std::filesystem::path& path, const Visitor& visitor) {
    return Reader(path, visitor).run();
}

}  // namespace slicescope::kineto
