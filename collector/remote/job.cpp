#include "collector/remote/job.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>

#include "collector/base/error.h"
#include "collector/base/fd_io.h"
#include "collector/base/files.h"
#include "collector/base/system_error.h"

namespace slicescope::remote {
namespace {

namespace fs = std::filesystem;

constexpr const char* kJobVariable = "SLICESCOPE_JOB";
constexpr const char* kStorageRemedy = "Free some space on the board, or set XDG_STATE_HOME there.";

fs::path jobsFolder() {
    const char* const state = std::getenv("XDG_STATE_HOME");
    // ssh starts us in the home folder.
    return fs::absolute(state != nullptr && state[0] == '/' ? state : ".local/state") / "slicescope/jobs";
}

std::vector<fs::path> sortedEntriesOf(const fs::path& folder) {
    std::error_code missing;
    std::vector<fs::path> entries(fs::directory_iterator(folder, missing), {});
    std::ranges::sort(entries);
    return entries;
}

std::string timeOfDay() {
    const std::time_t now = std::time(nullptr);
    std::array<char, 32> text{};
    std::tm local{};
    std::strftime(text.data(), text.size(), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
    return text.data();
}

void createFile(const fs::path& path, std::string_view content) {
    const OpenFile file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    if (!file || !writeAll(file.get(), content) || fsync(file.get()) != 0) {
        throw SystemError("cannot write " + path.string(), kStorageRemedy);
    }
}

std::string describe(const Job& job) {
    const Request request = job.request();
    return job.name() + " (" + request.resultName + (job.openOrders() ? ", still running)" : ")");
}

}  // namespace

Job Job::create(const Request& request) {
    const fs::path jobs = jobsFolder();
    std::error_code shownBelow;
    fs::create_directories(jobs, shownBelow);
    // Both its daemon and its server remove a job that leaves nothing, so no later one may take its name.
    const std::string name = timeOfDay() + (request.outlivesLink() ? "" : '.' + std::to_string(getpid()));
    Job job(jobs / name);
    for (int number = 2; mkdir(job.folder_.c_str(), 0700) != 0; ++number) {
        if (errno != EEXIST) {
            throw SystemError("cannot create " + job.folder_.string(), kStorageRemedy);
        }
        job.folder_ = jobs / (name + '-' + std::to_string(number));
    }
    try {
        if (mkfifo(job.orders().c_str(), 0600) != 0 || mkdir((job.folder_ / "results").c_str(), 0700) != 0) {
            throw SystemError("cannot fill " + job.folder_.string(), kStorageRemedy);
        }
        createFile(job.log(), "");
        Request stored = request;
        stored.arguments.resize(1);
        stored.variables.clear();
        createFile(job.folder_ / "request", stored.bytes());
    } catch (const Error&) {
        job.remove();
        throw;
    }
    return job;
}

Job Job::find(const std::string& name) {
    std::vector<Job> jobs;
    std::string list;
    for (const fs::path& folder : sortedEntriesOf(jobsFolder())) {
        if (const Job job(folder); job.request().outlivesLink()) {
            jobs.push_back(job);
            list += (list.empty() ? "" : ", ") + describe(job);
        }
    }
    if (jobs.empty()) {
        throw Error("no recording waits there. Use the same user as for the recording.");
    }
    const auto found = std::ranges::find(jobs, name, &Job::name);
    if (found != jobs.end() || (name.empty() && jobs.size() == 1)) {
        return name.empty() ? jobs.front() : *found;
    }
    throw Error((name.empty() ? "several recordings wait" : "no recording is called " + name) +
                ". Name one of: " + list + ".");
}

const std::optional<Job>& Job::ofThisProcess() {
    static const std::optional<Job> job = []() -> std::optional<Job> {
        const char* const folder = std::getenv(kJobVariable);
        if (folder == nullptr) {
            return std::nullopt;
        }
        Job found(folder);
        // The programs that we start are no part of it.
        unsetenv(kJobVariable);
        return found;
    }();
    return job;
}

Request Job::request() const { return Request::from(readFile(folder_ / "request")); }

std::string Job::variable() const { return kJobVariable + ('=' + folder_.string()); }

OpenFile Job::openOrders() const {
    return OpenFile(open(orders().c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
}

void Job::deliverDraft() const {
    static int delivered = 0;
    constexpr int kEqualWidth = 1'000'000'000;
    handOver(draft(), folder_ / "results" / std::to_string(kEqualWidth + ++delivered));
}

void Job::handOver(const fs::path& file, const fs::path& name) const {
    // Under sudo, the job's owner might be unable to read it.
    struct stat owner {};
    if (stat(folder_.c_str(), &owner) != 0 || lchown(file.c_str(), owner.st_uid, -1) != 0 ||
        rename(file.c_str(), name.c_str()) != 0) {
        throw SystemError("cannot deliver " + file.string(),
                          "Leave that folder alone while a recording runs.");
    }
}

std::vector<fs::path> Job::results() const { return sortedEntriesOf(folder_ / "results"); }

void Job::remove() const {
    std::error_code alreadyGone;
    fs::remove_all(folder_, alreadyGone);
}

}  // namespace slicescope::remote
