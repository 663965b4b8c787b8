#include "analysis/model/names.h"

#include <array>

namespace slicescope {
namespace {

/// The length of the printable UTF-8 character that the text starts with, or 0.
std::size_t printableLength(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) {
        return lead >= 0x20 && lead != 0x7F ? 1 : 0;
    }
    const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC0 || lead > 0xF4 || text.size() < length) {
        return 0;
    }
    std::uint32_t code = lead & (0x7FU >> length);
    for (const char next : text.substr(1, length - 1)) {
        if ((static_cast<unsigned char>(next) & 0xC0U) != 0x80) {
            return 0;
        }
        code = code << 6U | (static_cast<unsigned char>(next) & 0x3FU);
    }
    // The lowest code for two bytes also rules out the C1 control characters.
    constexpr std::array<std::uint32_t, 5> kLowest{0, 0, 0xA0, 0x800, 0x10000};
    const bool isSurrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= kLowest[length] && code <= 0x10FFFF && !isSurrogate ? length : 0;
}

/// The name with everything in angle brackets or parentheses taken out.
std::string outsideBrackets(std::string_view name) {
    std::string outside;
    int depth = 0;
    for (const char letter : name) {
        if (letter == '<' || letter == '(') {
            ++depth;
        } else if (letter == '>' || letter == ')') {
            depth = std::max(0, depth - 1);
        } else if (depth == 0) {
            outside += letter;
        }
    }
    return outside;
}

/// Without what compilers append, such as `[abi:cxx11]` and `[clone .kd]`.
std::string withoutTags(std::string name) {
    for (const std::string_view tag : {"[abi:", "[clone "}) {
        if (const std::size_t open = name.find(tag); open != std::string::npos) {
            const std::size_t close = name.rfind(']');
            name.erase(open, close > open && close != std::string::npos ? close + 1 - open : 0);
        }
    }
    return name;
}

/// Whether what stands outside a name's brackets is C++, and not a layer's name such as `Conv_0 + Relu:0`.
bool isDeclaration(std::string_view outside) {
    for (std::size_t at = 0; at < outside.size(); ++at) {
        if (outside.substr(at).starts_with("::")) {
            ++at;
        } else if (std::string_view(":+/|[").find(outside[at]) != std::string_view::npos) {
            return false;
        }
    }
    return true;
}

}  // namespace

std::string printable(std::string_view text) {
    std::string clean;
    clean.reserve(text.size());
    while (!text.empty()) {
        const std::size_t length = printableLength(text);
        clean += length > 0 ? text.substr(0, length) : "\uFFFD";
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return clean;
}

std::string shortKernelName(std::string_view demangled) {
    std::string name = withoutTags(outsideBrackets(demangled));
    if (!isDeclaration(name)) {
        return printable(demangled);
    }
    name.erase(name.find_last_not_of(' ') + 1);
    const bool isSignature = name.size() != demangled.size();
    name.erase(0, name.find_last_of(isSignature ? " :" : ":") + 1);
    // CUTLASS calls every kernel `Kernel` or `Kernel2`, and says what it is in the template argument.
    if (const auto open = demangled.find('<');
        name.starts_with("Kernel") && name.size() <= 7 && open != std::string_view::npos) {
        const std::string_view argument = demangled.substr(open + 1);
        name = argument.substr(0, argument.find_first_of("<>,"));
        name.erase(0, name.find_last_of(':') + 1);
    }
    return !name.empty() ? printable(name) : !demangled.empty() ? printable(demangled) : "(unnamed)";
}

std::string_view directionOrNameOf(MemoryEvent::Kind kind) {
    switch (kind) {
        case MemoryEvent::Kind::MigrationToDevice: return nameOf(TransferKind::HostToDevice);
        case MemoryEvent::Kind::MigrationToHost: return nameOf(TransferKind::DeviceToHost);
        case MemoryEvent::Kind::MigrationToPeer: return nameOf(TransferKind::PeerToPeer);
        default: return nameOf(kind);
    }
}

}  // namespace slicescope
