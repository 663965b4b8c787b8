#include <algorithm>
#include <string>

#include "analysis/io/import/importers.h"

namespace slicescope {
namespace {

constexpr std::string_view kJax =
    "a profile of JAX or TensorFlow, which Slicescope does not read. Record that program with: slicescope "
    "record -- python SCRIPT";

/// Text with no white space, since tools pad their columns and people reformat JSON.
class Squeezed {
public:
    explicit Squeezed(std::string_view text) : text_(text) {
        std::erase_if(text_, [](char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); });
    }

    bool hasAll(std::initializer_list<std::string_view> parts) const {
        return std::ranges::all_of(parts, [&](std::string_view part) { return has(part); });
    }
    bool hasAny(std::initializer_list<std::string_view> parts) const {
        return std::ranges::any_of(parts, [&](std::string_view part) { return has(part); });
    }
    bool has(std::string_view part) const { return text_.find(part) != std::string::npos; }

private:
    std::string text_;
};

}  // namespace

std::optional<std::string_view> explainOtherChromeTrace(std::string_view head) {
    const Squeezed text(head);
    if (text.hasAny({R"("schemaVersion":)", R"("deviceProperties":)"})) {
        return std::nullopt;
    }
    if (text.has(R"("name":"slicescope")")) {
        return "Slicescope's own export for Perfetto, which it does not read back. Name the trace that it "
               "was "
               "made from. To pass on a part of one, use: slicescope export --format sscope";
    }
    if (text.has(R"("cat":"Session")") || text.hasAll({R"("cat":"Node")", R"("op_name":)"}) ||
        text.hasAll({R"("cat":"Kernel")", R"("grid_x":)"})) {
        return "a profile of ONNX Runtime, which Slicescope does not read. Turn enable_profiling off, and "
               "record that program with: slicescope record -- COMMAND";
    }
    if (text.has(R"("process_name")") && text.hasAny({"/host:CPU", "/device:GPU:", "/device:TPU:"})) {
        return kJax;
    }
    return std::nullopt;
}

std::optional<std::string_view> explainOtherOutput(std::string_view head) {
    const Squeezed text(head);
    if (text.hasAll({"Time(%)", "TotalTime"}) || text.hasAll({"Duration(", "CorrI"}) ||
        text.hasAll({"Total(MB)", "Operation"}) || text.hasAll({"Executing'", "'statsreport"}) ||
        text.hasAll({"Processing[", ".sqlite]with["})) {
        return "output of nsys stats, which Slicescope does not read. Name the .nsys-rep that it was made "
               "from, or the result of: nsys export --type sqlite REPORT.nsys-rep";
    }
    if (text.hasAny({"TensorRT.trtexec", "[I]===ModelOptions===", "[I]===Performancesummary===",
                     "[I]GPUComputeTime:", "[I]Averageon"})) {
        return "what trtexec printed, which lacks the times of single inferences. Run trtexec again with "
               "--exportTimes=times.json, or with --exportProfile=profile.json for layers, and name that "
               "file.";
    }
    if (text.hasAll({"Time(%)", "Calls", "Avg"}) || text.hasAll({"GridSize", "Regs*"})) {
        return kOtherNvprofOutput;
    }
    if (text.has("==PROF==")) {
        return "output of Nsight Compute, which runs kernels one at a time and has no timeline. Record that "
               "program with: slicescope record -- COMMAND";
    }
    // An .xplane.pb, whose first field is a plane with such a name.
    if (head.starts_with('\n') && head.find('\x12') < 16 && text.hasAny({"/host:", "/device:GPU:"})) {
        return kJax;
    }
    return std::nullopt;
}

}  // namespace slicescope
