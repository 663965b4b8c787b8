#include "app/self_test/anonymise.h"

#include <pwd.h>
#include <sys/utsname.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "analysis/io/export/output.h"
#include "analysis/io/load/load_trace.h"
#include "collector/base/child_process.h"
#include "collector/base/command_text.h"
#include "collector/base/error.h"
#include "collector/base/files.h"
#include "collector/store/rewrite_texts.h"

namespace slicescope::self_test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOtherProgram = "OTHER";
constexpr const char* kOwnFolder = "FOLDER";

/// The self-test's own programs have an agent, or are the probe's.
constexpr const char* kForgetOthers = R"sql(
DELETE FROM facts WHERE key = 'host';
CREATE TEMP TABLE others AS SELECT process FROM facts WHERE key = 'traced' AND value = 'no';
UPDATE processes SET name = 'OTHER', command = '' WHERE id IN others;
UPDATE threads SET name = '' WHERE process IN others;
UPDATE strings SET text = 'OTHER' WHERE id > 0 AND text != 'slicescope' AND id IN (SELECT rival_name FROM thread_events);
)sql";

bool isWordLetter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-';
}

bool isSystemPath(std::string_view path) {
    const std::initializer_list<std::string_view> folders{
        "/bin",       "/sbin", "/lib", "/lib64", "/usr/bin", "/usr/sbin",  "/usr/lib",
        "/usr/lib64", "/etc",  "/dev", "/sys",   "/proc",    "/opt/nvidia"};
    return path.starts_with("/usr/local/cuda") || std::ranges::any_of(folders, [&](std::string_view folder) {
               return path == folder || (path.starts_with(folder) && path[folder.size()] == '/');
           });
}

/// Of a path that is the user's, only the name of a library or of our own program is of use to a reader.
std::string withoutUserPaths(const std::string& text) {
    std::string shown;
    for (std::size_t at = 0; at < text.size();) {
        const bool startsPath =
            text[at] == '/' && (at == 0 || (!isWordLetter(text[at - 1]) && text[at - 1] != '%'));
        const std::size_t end =
            startsPath ? std::min(text.find_first_of(" \t\n'\"`,;:()", at), text.size()) : at + 1;
        std::string piece = text.substr(at, end - at);
        at = end;
        if (piece.size() > 3 && !isSystemPath(piece)) {
            const std::string name = baseName(piece);
            const bool isKept =
                name == "slicescope" || (name.starts_with("lib") && name.find(".so") != std::string::npos);
            const char* const fullStop = piece.ends_with('.') ? "." : "";
            piece.assign(kOwnFolder).append(isKept ? '/' + name : fullStop);
        }
        shown += piece;
    }
    return shown;
}

class Anonymiser {
public:
    explicit Anonymiser(const std::vector<std::string>& paths) {
        if (utsname system{}; uname(&system) == 0) {
            addName(system.nodename, "HOST");
        }
        if (const passwd* const user = getpwuid(getuid())) {
            addName(user->pw_name, "USER");
        }
        for (const char* variable : {"USER", "LOGNAME", "SUDO_USER"}) {
            addName(valueOf(variable), "USER");
        }
        std::ranges::for_each(paths, [this](const std::string& path) { addPath(path); });
        for (const char* variable :
             {"HOME", "LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"}) {
            std::istringstream list(valueOf(variable));
            for (std::string path; std::getline(list, path, ':');) {
                addPath(path);
            }
        }
    }

    void learnOthersFrom(const Trace& trace) {
        const Catalog& catalog = trace.catalog();
        for (ProcessId process = 0; process < catalog.processes().size(); ++process) {
            for (const ThreadSpan& span : trace.host(process).events<ThreadSpan>()) {
                addName(catalog.text(span.rivalName), kOtherProgram);
            }
            if (catalog.fact(process, facts::kTraced) == Traced::No) {
                addName(catalog.processes()[process].name, kOtherProgram);
            }
        }
        std::istringstream lines(catalog.fact(facts::kOtherGpuUsers));
        for (std::string pid, name; lines >> pid && std::getline(lines >> std::ws, name);) {
            addName(name, kOtherProgram);
        }
    }

    /// `top` leaves no trace, and on a Jetson shows every process.
    void learnOthersFromTop(const std::string& output) {
        constexpr std::string_view kKey = R"("name": ")";
        for (std::size_t at = 0; (at = output.find(kKey, at)) != std::string::npos;) {
            at += kKey.size();
            addName(output.substr(at, output.find('"', at) - at), kOtherProgram);
        }
    }

    std::string withoutPaths(std::string text) const {
        for (const std::string& path : oddPaths_) {
            text = replaced(text, path, "/odd");
        }
        return withoutUserPaths(text);
    }

    std::string withoutPathsAndNames(const std::string& text) const {
        std::string shown = withoutPaths(text);
        for (const auto& [name, instead] : names_) {
            shown = replaced(shown, name, instead);
        }
        return shown;
    }

private:
    static std::string valueOf(const char* variable) {
        const char* const value = std::getenv(variable);
        return value != nullptr ? value : "";
    }

    /// Where it stands alone: a board's user is often `nvidia`, which `/dev/nvidia0` does not give away.
    /// A blank in it also matches the break of a line that was wrapped.
    static std::string replaced(std::string text, const std::string& what, const std::string& with) {
        for (std::size_t start = 0; (start = text.find(what[0], start)) != std::string::npos; ++start) {
            std::size_t end = start;
            const bool matches = std::ranges::all_of(what, [&](char letter) {
                const std::size_t from = end;
                end = letter == ' ' ? std::min(text.find_first_not_of(" \n", end), text.size())
                                    : end + (end < text.size() && text[end] == letter ? 1 : 0);
                return end > from || (letter == ' ' && text[end - 1] == ' ');
            });
            const bool isInPath = start > 0 && text[start - 1] == '/';
            if (matches && !isInPath && (start == 0 || !isWordLetter(text[start - 1])) &&
                !isWordLetter(text[end])) {
                text.replace(start, end - start, with);
                start += with.size() - 1;
            }
        }
        return text;
    }

    void addName(const std::string& name, const char* instead) {
        if (!name.empty() && name[0] != ' ' && name != "root" && name != "slicescope" && name != "process") {
            names_.emplace(name, instead);
        }
    }

    /// Only one with a blank or the like, whose end cannot be told in a text.
    void addPath(const std::string& path) {
        if (path.starts_with('/') && path.find_first_of(" '\"`,;:()") != std::string::npos) {
            oddPaths_.insert(path.substr(0, path.find_last_not_of('/') + 1));
        }
    }

    /// In falling order, so that each comes before any that it starts with.
    std::map<std::string, std::string, std::greater<>> names_;
    std::set<std::string, std::greater<>> oddPaths_;
};

}  // namespace

void anonymise(const fs::path& folder, const std::string& cupti) {
    Anonymiser anonymiser(
        {fs::path(ownExecutable()).parent_path().parent_path(), folder, fs::path(cupti).parent_path()});
    anonymiser.learnOthersFromTop(readFile(folder / "top.txt"));
    const std::vector<fs::path> files(fs::directory_iterator(folder), {});
    for (const fs::path& file : files) {
        try {
            if (file.extension() == ".sscope") {
                anonymiser.learnOthersFrom(loadTrace(file));
            }
        } catch (const Error&) {
            // What cannot be read cannot be vouched for.
            fs::remove(file);
        }
    }
    std::set<fs::path> done;
    for (const fs::path& file : files) {
        if (file.extension() == ".sscope" && fs::exists(file)) {
            rewriteTexts(file, kForgetOthers, [&](const std::string& table, const std::string& text) {
                // A fact such as `mode` may happen to equal a name. Those with names in them are sentences or
                // lists.
                const bool mayName = table == "problems" || table == "counters" ||
                                     (table == "facts" && text.find(' ') != std::string::npos);
                return mayName ? anonymiser.withoutPathsAndNames(text) : anonymiser.withoutPaths(text);
            });
            done.insert(file);
        } else if (file.extension() == ".txt" || file.extension() == ".log") {
            Output({file, true}).write(anonymiser.withoutPathsAndNames(readFile(file)));
            done.insert(file);
        }
    }
    // Such as a core dump, which has the whole environment.
    for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(folder), {})) {
        if (!done.contains(file)) {
            fs::remove_all(file);
        }
    }
}

}  // namespace slicescope::self_test
