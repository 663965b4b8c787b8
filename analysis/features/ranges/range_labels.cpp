#include "analysis/features/ranges/range_labels.h"

#include <unordered_map>

#include "analysis/features/ranges/counted_names.h"

namespace slicescope {
namespace {

/// Numbers the distinct keys from 0, in the order of their first mention.
template <class... Parts>
class Numbering {
public:
    using Key = std::tuple<Parts...>;

    std::uint32_t of(const Parts&... parts) {
        const auto [entry, isNew] = numbers_.try_emplace({parts...}, keys_.size());
        if (isNew) {
            keys_.push_back(entry->first);
        }
        return entry->second;
    }
    const std::vector<Key>& keys() const { return keys_; }

private:
    struct Hash {
        std::size_t operator()(const Key& key) const {
            std::size_t hash = 0;
            std::apply(
                [&](const Parts&... parts) { ((hash = hash * 1'000'003 + std::hash<Parts>()(parts)), ...); },
                key);
            return hash;
        }
    };
    std::unordered_map<Key, std::uint32_t, Hash> numbers_;
    std::vector<Key> keys_;
};

class Labeller {
public:
    Labeller(const Trace& trace, ProcessId process) : catalog_(trace.catalog()), host_(trace.host(process)) {}

    RangeLabels run() {
        labelNvtx();
        labelOperators();
        for (const auto& [text, domain, kind] : names_.keys()) {
            result_.names.push_back({text, StringId(domain), kind});
        }
        for (const auto& [name, shapes] : labels_.keys()) {
            result_.labels.push_back({name, shapes});
        }
        return std::move(result_);
    }

private:
    /// By the ids of a name and of a domain or shapes.
    using Spellings = Numbering<std::uint32_t, std::uint32_t, RangeKind>;

    std::uint32_t labelOf(std::string_view text, std::uint32_t domain, RangeKind kind,
                          std::string_view shapes = {}) {
        return labels_.of(names_.of(text, domain, kind), shapes);
    }

    /// TensorRT puts a range around each layer, directly within that of the call which runs the engine.
    std::vector<bool> findLayers(const Spellings& spellings) const {
        enum class Role : std::uint8_t { Foreign, Engine, Inner };
        std::vector<Role> roles;
        for (const auto& [name, domain, kind] : spellings.keys()) {
            const bool runsEngine = catalog_.text(StringId(name)).starts_with("ExecutionContext::");
            roles.push_back(catalog_.text(StringId(domain)) != "TensorRT" ? Role::Foreign
                            : runsEngine                                  ? Role::Engine
                                                                          : Role::Inner);
        }
        std::vector<bool> isLayer(roles.size());
        // By thread: from when to when a range would be a layer.
        std::unordered_map<ThreadId, Span> open;
        for (std::size_t index = 0; const Range& range : host_.ranges()) {
            const std::uint32_t spelling = result_.ofRanges[index++];
            if (spelling != kNone && roles[spelling] == Role::Engine) {
                open[range.thread] = spanOf(range);
            } else if (spelling != kNone && roles[spelling] == Role::Inner &&
                       open[range.thread].contains(range.start)) {
                isLayer[spelling] = true;
                open[range.thread].start = range.end;
            }
        }
        return isLayer;
    }

    /// PyTorch's `emit_nvtx` writes `aten::mm, seq = 5, op_id = 12, sizes = [[2, 3]], input_op_ids = []`.
    std::uint32_t labelOfEmitted(std::string_view text) {
        constexpr std::string_view kSizes = ", sizes = ";
        const std::size_t end = std::min(text.find(", seq = "), text.find(", op_id = "));
        if (end == std::string_view::npos) {
            return kNone;
        }
        std::string_view shapes;
        if (const std::size_t at = text.find(kSizes); at != std::string_view::npos) {
            shapes = text.substr(at + kSizes.size());
            shapes = shapes.substr(0, shapes.find(", input_op_ids"));
        }
        return labelOf(text.substr(0, end), 0, RangeKind::Operator, shapes);
    }

    void labelNvtx() {
        Spellings spellings;
        std::vector<std::uint32_t>& ofRanges = result_.ofRanges;
        ofRanges.reserve(host_.ranges().size());
        for (const Range& range : host_.ranges()) {
            const RangeKind kind = range.kind == Range::Kind::Nvtx ? RangeKind::Nvtx : RangeKind::Annotation;
            ofRanges.push_back(range.isMark ? std::uint32_t{kNone}
                                            : spellings.of(range.name, range.domain, kind));
        }
        const std::vector<bool> isLayer = findLayers(spellings);
        std::vector<std::uint32_t> labels;
        // Empty for those that are labelled already.
        std::vector<std::string_view> texts;
        for (const auto& [name, domain, kind] : spellings.keys()) {
            const std::string_view text = catalog_.text(StringId(name));
            labels.push_back(isLayer[labels.size()] ? labelOf(text, domain, RangeKind::Layer)
                                                    : labelOfEmitted(text));
            texts.push_back(labels.back() == kNone ? text : "");
        }
        std::vector<std::uint32_t> uses;
        std::ranges::copy_if(ofRanges, std::back_inserter(uses),
                             [](std::uint32_t use) { return use != kNone; });
        const std::vector<std::string> folded = foldCountedNames(texts, uses);
        for (std::size_t index = 0; const auto& [name, domain, kind] : spellings.keys()) {
            if (!folded[index].empty() &&
                (result_.folded.empty() || result_.folded.back() != folded[index])) {
                result_.folded.push_back(folded[index]);
            }
            if (labels[index] == kNone) {
                labels[index] =
                    labelOf(folded[index].empty() ? texts[index] : result_.folded.back(), domain, kind);
            }
            ++index;
        }
        relabel(ofRanges, labels);
    }

    void labelOperators() {
        Spellings spellings;
        for (const Operator& event : host_.events<Operator>()) {
            const RangeKind kind =
                event.kind == Operator::Kind::Operator ? RangeKind::Operator : RangeKind::Function;
            result_.ofOperators.push_back(spellings.of(event.name, event.shapes, kind));
        }
        std::vector<std::uint32_t> labels;
        for (auto [name, shapes, kind] : spellings.keys()) {
            constexpr std::string_view kModule = "nn.Module: ";
            std::string_view text = catalog_.text(StringId(name));
            if (kind == RangeKind::Function && text.starts_with(kModule)) {
                kind = RangeKind::Module;
                text.remove_prefix(kModule.size());
            } else if (const std::size_t address = text.rfind(" object at 0x");
                       kind == RangeKind::Function && address != std::string_view::npos) {
                // `<built-in method add of Tensor object at 0x7f3a>` is one function, whatever its tensor.
                text = result_.folded.emplace_back(std::string(text.substr(0, address)) + ">");
            }
            labels.push_back(labelOf(text, 0, kind, catalog_.text(StringId(shapes))));
        }
        relabel(result_.ofOperators, labels);
    }

    static void relabel(std::vector<std::uint32_t>& spellings, const std::vector<std::uint32_t>& labels) {
        for (std::uint32_t& spelling : spellings) {
            spelling = spelling == kNone ? spelling : labels[spelling];
        }
    }

    const Catalog& catalog_;
    const HostProcess& host_;
    Numbering<std::string_view, std::uint32_t, RangeKind> names_;
    Numbering<std::uint32_t, std::string_view> labels_;
    RangeLabels result_;
};

}  // namespace

std::string briefRangeName(std::string_view name) {
    constexpr std::string_view kEngine = "autograd::engine::evaluate_function";
    return name.starts_with(kEngine) ? "autograd" + std::string(name.substr(kEngine.size()))
                                     : std::string(name);
}

RangeLabels labelRanges(const Trace& trace, ProcessId process) { return Labeller(trace, process).run(); }

}  // namespace slicescope
