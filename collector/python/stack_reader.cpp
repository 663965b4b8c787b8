#include "collector/python/stack_reader.h"

#include <algorithm>
#include <cstring>

#include "collector/python/line_table.h"

namespace slicescope::python {
namespace {

/// Reads each page once. Since 3.11 a thread's frames lie side by side, so a few reads have them all, nearly
/// as they were at one moment.
class Pages {
public:
    explicit Pages(const ReadMemory& read) : read_(read) {}

    template <class Value>
    bool read(Address address, Value& value) {
        const Address start = address / kBytes * kBytes;
        auto* const known = std::ranges::find(starts_, start);
        const std::size_t slot = known != starts_.end() ? known - starts_.begin() : reads_++ % kPages;
        if (start == 0 || address % sizeof value != 0 ||
            (known == starts_.end() && !read_(start, pages_.at(slot).data(), kBytes))) {
            return false;
        }
        starts_.at(slot) = start;
        std::memcpy(&value, &pages_.at(slot).at(address - start), sizeof value);
        return true;
    }

private:
    static constexpr Address kBytes = 4096;
    static constexpr std::size_t kPages = 8;

    const ReadMemory& read_;
    std::size_t reads_ = 0;
    std::array<Address, kPages> starts_{};
    /// On the heap, since the agent runs on the program's stacks.
    std::vector<std::array<char, kBytes>> pages_{kPages};
};

template <class Value>
Value fieldOf(std::string_view object, Address offset) {
    Value value{};
    object.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
    return value;
}

void appendUtf8(std::string& text, std::uint32_t character) {
    const unsigned more = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    text += static_cast<char>((more > 0 ? 0xFF80U >> more : 0) | character >> (6 * more));
    for (unsigned left = more; left > 0; --left) {
        text += static_cast<char>(0x80U | (character >> (6 * (left - 1)) & 0x3FU));
    }
}

/// `load_batch` of `main.<locals>.load_batch`.
std::string withoutOuterFunctions(const std::string& name) {
    constexpr std::string_view kLocals = "<locals>.";
    const std::size_t last = name.rfind(kLocals);
    return last == std::string::npos ? name : name.substr(last + kLocals.size());
}

// In every object.
constexpr Address kTypeField = 8;
constexpr Address kSizeField = 16;

}  // namespace

Address StackReader::wordAt(Address address) const {
    Address word = 0;
    return read_(address, &word, sizeof word) ? word : 0;
}

std::vector<ThreadEntry> StackReader::threads() {
    constexpr std::size_t kMostSteps = 4096;
    constexpr Address kInterpreterField = 16;
    const Layout& layout = interpreter_.layout;
    if (layout.minor == 6 && onlyInterpreter_ == 0) {
        onlyInterpreter_ = wordAt(wordAt(interpreter_.currentThread) + kInterpreterField);
    }
    std::vector<ThreadEntry> threads;
    std::size_t steps = 0;
    for (Address one = layout.minor == 6 ? onlyInterpreter_
                                         : wordAt(interpreter_.runtime.address + layout.interpreters);
         one != 0 && ++steps < kMostSteps; one = wordAt(one + layout.nextInterpreter)) {
        for (Address state = wordAt(one + layout.threads); state != 0 && ++steps < kMostSteps;
             state = wordAt(state + layout.nextThread)) {
            threads.push_back({state, wordAt(state + layout.pthread)});
        }
    }
    return threads;
}

std::optional<std::vector<Position>> StackReader::positionsOf(Address threadState) {
    Pages memory(read_);
    std::vector<Position> positions;
    if (!walkFrames(interpreter_.layout, threadState, memory,
                    [&](const Position& position) { positions.push_back(position); })) {
        return std::nullopt;
    }
    std::ranges::reverse(positions);
    return positions;
}

std::optional<std::vector<Frame>> StackReader::name(const std::vector<Position>& positions,
                                                    const ReadMemory& readCode) {
    std::vector<Frame> frames;
    for (const Position& position : positions) {
        const Code* const code = codeAt(position.code, readCode);
        if (code == nullptr) {
            return std::nullopt;
        }
        // 3.13 puts a frame of its own, which is in no file, around each constructor.
        if (code->function->file != "__init__") {
            frames.push_back({code->function, lineAt(code->lineTable, interpreter_.layout.minor,
                                                     code->identity.firstLine, position.offset)});
        }
    }
    return frames;
}

const StackReader::Code* StackReader::codeAt(Address address, const ReadMemory& readCode) {
    constexpr std::size_t kMostCodes = 8192;
    constexpr Address kMostTableBytes = 256 << 10;
    constexpr Address kBytesField = 32;
    const Layout& layout = interpreter_.layout;
    std::string object(layout.lineTable + sizeof(Address), 0);
    if (!readCode(address, object.data(), object.size()) ||
        fieldOf<Address>(object, kTypeField) != interpreter_.codeType) {
        return nullptr;
    }
    const Identity identity{fieldOf<Address>(object, layout.file), fieldOf<Address>(object, layout.name),
                            fieldOf<Address>(object, layout.lineTable),
                            fieldOf<int>(object, layout.firstLine)};
    if (const auto known = codes_.find(address);
        known != codes_.end() && known->second.identity == identity) {
        return &known->second;
    }
    const std::optional<std::string> name = textAt(identity.name);
    const std::optional<std::string> file = textAt(identity.file);
    std::string table(std::min(wordAt(identity.lineTable + kSizeField), kMostTableBytes), 0);
    if (!name || !file || !read_(identity.lineTable + kBytesField, table.data(), table.size())) {
        return nullptr;
    }
    if (codes_.size() >= kMostCodes) {
        codes_.clear();
    }
    return &(codes_[address] = {identity,
                                std::make_shared<Function>(Function{withoutOuterFunctions(*name), *file}),
                                std::move(table)});
}

std::optional<std::string> StackReader::textAt(Address address) const {
    constexpr Address kMostCharacters = 1024;
    constexpr Address kStateField = 32;
    const Address state = wordAt(address + kStateField);
    const Address width = state >> 2U & 7U;
    const bool isCompact = (state >> 5U & 1U) != 0;
    const bool isAscii = (state >> 6U & 1U) != 0;
    const bool isSlim = interpreter_.layout.minor >= 12;
    const Address header = isAscii ? (isSlim ? 40 : 48) : (isSlim ? 56 : 72);
    std::string units(std::min(wordAt(address + kSizeField), kMostCharacters) * width, 0);
    if (!isCompact || (width != 1 && width != 2 && width != 4) ||
        !read_(address + header, units.data(), units.size())) {
        return std::nullopt;
    }
    std::string text;
    for (std::size_t at = 0; at < units.size(); at += width) {
        appendUtf8(text, fieldOf<std::uint32_t>(std::string_view(units).substr(at, width), 0));
    }
    return text;
}

}  // namespace slicescope::python
