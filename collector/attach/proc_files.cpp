#include "collector/attach/proc_files.h"

#include <elf.h>

#include <algorithm>
#include <cinttypes>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "collector/attach/open_attempt.h"

namespace slicescope::attach {

std::string contentOf(const std::string& path) {
    const OpenAttempt file(path, O_RDONLY);
    std::string content;
    std::array<char, 4096> block{};
    ssize_t count = 0;
    while ((count = read(file.get(), block.data(), block.size())) > 0) {
        content.append(block.data(), count);
    }
    return content;
}

std::string printable(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
    return text;
}

std::string folderOf(pid_t pid) { return "/proc/" + std::to_string(pid); }

std::string folderOf(pid_t pid, pid_t thread) { return folderOf(pid) + "/task/" + std::to_string(thread); }

std::string liveFolderOf(pid_t pid) {
    if (Status(folderOf(pid)).hasExited()) {
        for (const pid_t thread : threadsOf(pid)) {
            if (!Status(folderOf(pid, thread)).hasExited()) {
                return folderOf(pid, thread);
            }
        }
    }
    return folderOf(pid);
}

std::vector<pid_t> threadsOf(pid_t pid) {
    std::vector<pid_t> threads;
    std::error_code failure;
    std::filesystem::directory_iterator entry(folderOf(pid) + "/task", failure);
    while (!failure && entry != std::filesystem::directory_iterator()) {
        threads.push_back(std::stoi(entry->path().filename()));
        entry.increment(failure);
    }
    return threads;
}

std::string Status::field(std::string_view name) const {
    const std::string label = "\n" + std::string(name) + ":\t";
    const std::size_t found = text_.find(label);
    if (found == std::string::npos) {
        return "";
    }
    const std::size_t start = found + label.size();
    return text_.substr(start, text_.find('\n', start) - start);
}

std::uint64_t Status::number(std::string_view name, int base) const {
    return std::strtoull(field(name).c_str(), nullptr, base);
}

pid_t Status::innermostId() const {
    const std::string ids = field("NSpid");
    return ids.empty() ? static_cast<pid_t>(number("Pid")) : std::stoi(ids.substr(ids.rfind('\t') + 1));
}

std::string_view Mapping::fileName() const {
    constexpr std::string_view deleted = " (deleted)";
    constexpr std::string_view memfd = "memfd:";
    std::string_view name = path;
    name.remove_prefix(name.rfind('/') + 1);
    name.remove_suffix(name.ends_with(deleted) ? deleted.size() : 0);
    name.remove_prefix(name.starts_with(memfd) ? memfd.size() : 0);
    return name;
}

std::vector<Mapping> mappingsOf(const std::string& folder) {
    std::vector<Mapping> mappings;
    std::istringstream lines(contentOf(folder + "/maps"));
    std::string line;
    while (std::getline(lines, line)) {
        Mapping mapping;
        std::array<char, 5> rights{};
        int pathStart = 0;
        if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %*s %*s %*s %n", &mapping.start,
                        &mapping.end, rights.data(), &pathStart) == 3) {
            mapping.executable = rights[2] == 'x';
            mapping.path = line.substr(pathStart);
            mappings.push_back(std::move(mapping));
        }
    }
    return mappings;
}

const Mapping* mappingAt(const std::vector<Mapping>& mappings, Address address) {
    const auto found = std::ranges::upper_bound(mappings, address, {}, &Mapping::end);
    return found != mappings.end() && found->start <= address ? &*found : nullptr;
}

std::uint64_t auxiliaryValue(const std::string& folder, std::uint64_t type) {
    const std::string table = contentOf(folder + "/auxv");
    Elf64_auxv_t entry{};
    for (std::size_t offset = 0; offset + sizeof entry <= table.size(); offset += sizeof entry) {
        std::memcpy(&entry, &table[offset], sizeof entry);
        if (entry.a_type == type) {
            return entry.a_un.a_val;
        }
    }
    return 0;
}

Activity activityOf(const std::string& folder) {
    const std::string line = contentOf(folder + "/syscall");
    Activity activity{.running = line.starts_with("running")};
    std::istringstream words(line);
    SystemCall call;
    words >> call.number >> std::hex;
    for (std::uint64_t& argument : call.arguments) {
        words >> argument;
    }
    if (words >> activity.stackPointer >> activity.programCounter) {
        activity.blockedIn = call;
    }
    return activity;
}

}  // namespace slicescope::attach
