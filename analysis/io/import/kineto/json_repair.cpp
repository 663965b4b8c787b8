#include "analysis/io/import/kineto/json_repair.h"

#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

namespace slicescope {
namespace {

constexpr std::size_t kAbsent = std::string_view::npos;

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }

bool beginsWithKey(std::string_view text) {
    constexpr std::size_t kLongestKey = 80;
    const std::size_t close = text.substr(0, kLongestKey).find('"', 1);
    return text.starts_with('"') && close != kAbsent && afterSpace(text.substr(close + 1)).starts_with(':');
}

/// Whether a quote that is followed by this text can be the one that ends a value.
bool mayFollowValue(std::string_view text, bool inArray) {
    text = afterSpace(text);
    if (text.empty()) {
        return false;
    }
    const std::string_view next = afterSpace(text.substr(1));
    if (text.front() == ',') {
        return inArray || beginsWithKey(next) || next.starts_with('}');
    }
    return text.front() == (inArray ? ']' : '}') && (next.empty() || next.find_first_of(",]}") == 0);
}

class Repairer {
public:
    explicit Repairer(std::string_view text) : rest_(afterSpace(text)) {}

    std::string run() && {
        while (!rest_.empty()) {
            if (rest_.front() == '"') {
                takeString();
            } else if (std::string_view("{}[]:,").find(rest_.front()) != kAbsent) {
                takePunctuation();
            } else {
                takeWord();
            }
            rest_ = afterSpace(rest_);
        }
        return std::move(out_);
    }

private:
    bool inArray() const { return open_.ends_with('['); }

    void takeString() {
        const bool isValue = inArray() || out_.ends_with(':');
        std::size_t close = rest_.find('"', 1);
        while (close != kAbsent && isValue && !mayFollowValue(rest_.substr(close + 1), inArray())) {
            close = rest_.find('"', close + 1);
        }
        const std::string quoted(rest_.substr(0, close == kAbsent ? close : close + 1));
        rest_.remove_prefix(quoted.size());
        rapidjson::StringStream stream(quoted.c_str());
        rapidjson::BaseReaderHandler<> ignore;
        if (close == kAbsent || !rapidjson::Reader().Parse(stream, ignore).IsError()) {
            out_ += quoted;
            return;
        }
        // Its writer escaped nothing, so even the `\n` of `C:\new` is two letters.
        rapidjson::StringBuffer escaped;
        rapidjson::Writer<rapidjson::StringBuffer>(escaped).String(
            &quoted[1], static_cast<rapidjson::SizeType>(quoted.size() - 2));
        out_.append(escaped.GetString(), escaped.GetSize());
    }

    void takePunctuation() {
        const char mark = rest_.front();
        rest_.remove_prefix(1);
        if (mark == '{' || mark == '[') {
            open_ += mark;
        } else if (mark != ':' && out_.ends_with(',')) {
            out_.pop_back();
        } else if (mark != ':' && out_.ends_with(':')) {
            out_ += "null";
        }
        if ((mark == '}' || mark == ']') && !open_.empty()) {
            open_.pop_back();
        }
        if (mark != ',' || !out_.ends_with('{')) {
            out_ += mark;
        }
    }

    void takeWord() {
        const std::string_view word = rest_.substr(0, rest_.find_first_of("{}[]:,\" \t\r\n"));
        rest_.remove_prefix(word.size());
        const std::string_view bare = word.substr(word.starts_with('-') ? 1 : 0);
        const bool isInfinite = bare == "inf" || bare == "nan" || bare == "Infinity" || bare == "NaN";
        // Two words must not join into a number that nobody wrote.
        out_ += ' ';
        out_ += isInfinite ? "null" : word;
        // In an object only a key can follow a comma, and no key begins with a digit.
        if (!inArray() && rest_.size() > 1 && rest_[0] == ',' && isDigit(rest_[1])) {
            const std::string_view decimals =
                rest_.substr(1, rest_.find_first_not_of("0123456789eE+-", 1) - 1);
            out_.append(".").append(decimals);
            rest_.remove_prefix(decimals.size() + 1);
        }
    }

    std::string_view rest_;
    std::string out_;
    /// The brackets that have not been closed.
    std::string open_;
};

}  // namespace

std::string repairJson(std::string_view object) { return Repairer(object).run(); }

}  // namespace slicescope
