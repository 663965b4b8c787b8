#include <fmt/format.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>

#include "analysis/io/export/output.h"
#include "analysis/model/names.h"
#include "analysis/render/writers.h"
#include "app/cli/capture/protocol.h"
#include "app/cli/commands.h"
#include "collector/doctor/check.h"

namespace slicescope {
namespace {

constexpr std::size_t kStatusWidth = 13;

/// Does not break a command in backquotes, so that it can be copied.
std::string wrappedKeepingCommands(const std::string& paragraph, std::string_view lead) {
    constexpr char kTiedSpace = '\x1f';
    std::string tied = printable(paragraph);
    bool isInCommand = false;
    for (char& letter : tied) {
        isInCommand = isInCommand != (letter == '`');
        letter = isInCommand && letter == ' ' ? kTiedSpace : letter;
    }
    std::string text = wrapped(tied, lead);
    std::ranges::replace(text, kTiedSpace, ' ');
    return text;
}

std::string textOf(const std::vector<Check>& checks) {
    std::string text;
    for (const Check& check : checks) {
        text += wrappedKeepingCommands(check.title + ": " + check.finding,
                                       fmt::format("{:{}}", nameOf(check.status), kStatusWidth));
        for (const std::string& remedy : check.remedies) {
            text += wrappedKeepingCommands(remedy, fmt::format("{:>{}}", "fix: ", kStatusWidth));
        }
    }
    return text + (canRecord(checks) ? "\nRecording is possible.\n" : "\nRecording is not possible.\n");
}

std::string jsonOf(const std::vector<Check>& checks) {
    rapidjson::StringBuffer buffer;
    rapidjson::PrettyWriter<rapidjson::StringBuffer> json(buffer);
    json.SetIndent(' ', 2);
    const auto member = [&](const char* key, std::string_view value) {
        json.Key(key);
        json.String(printable(value).c_str());
    };
    json.StartObject();
    json.Key("format_version");
    json.Int(1);
    json.Key("can_record");
    json.Bool(canRecord(checks));
    json.Key("checks");
    json.StartArray();
    for (const Check& check : checks) {
        json.StartObject();
        member("id", check.id);
        member("title", check.title);
        member("status", nameOf(check.status));
        member("finding", check.finding);
        json.Key("remedies");
        json.StartArray();
        for (const std::string& remedy : check.remedies) {
            json.String(printable(remedy).c_str());
        }
        json.EndArray();
        json.EndObject();
    }
    json.EndArray();
    json.EndObject();
    return std::string(buffer.GetString()) + '\n';
}

}  // namespace

int runDoctor(const DoctorArguments& arguments) {
    const auto examine = [&](Protocol* protocol) {
        const std::vector<Check> checks = examineMachine(arguments.cupti);
        if (protocol != nullptr) {
            protocol->send(Message("doctor").addJson("result", jsonOf(checks)));
        } else {
            Output().write(arguments.format == "json" ? jsonOf(checks) : textOf(checks));
        }
        return canRecord(checks) ? 0 : kExitFailed;
    };
    return arguments.speaksProtocol ? Protocol::serve([&](Protocol& protocol) { return examine(&protocol); })
                                    : examine(nullptr);
}

}  // namespace slicescope
