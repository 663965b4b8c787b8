#include "analysis/model/names.h"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>

namespace slicescope {
namespace {

/// The length of the printable UTF-8 character that the text starts with, or 0.
std::size_t printableLength(std::string_view text) {
    rapidjson::MemoryStream bytes(text.data(), text.size());
    unsigned code = 0;
    const bool isValid = rapidjson::UTF8<>::Decode(bytes, &code);
    const bool isControl = code < 0x20 || (code >= 0x7F && code < 0xA0);
    return isValid && !isControl ? bytes.Tell() : 0;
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
