#include "collector/attach/memory.h"

#include <cstring>

#include "collector/attach/permission.h"
#include "collector/base/files.h"
#include "collector/base/system_error.h"
#include "collector/platform/processes.h"

namespace slicescope::attach {
namespace {

void checkTransfer(ssize_t done, std::size_t wanted) {
    if (done == 0 && wanted > 0) {
        throw Vanished();
    }
    if (done != static_cast<ssize_t>(wanted)) {
        throw BadAddress();
    }
}

}  // namespace

Memory::Memory(pid_t pid) : file_(openFile(liveFolderOf(pid) + "/mem", O_RDWR)) {
    if (file_) {
        return;
    }
    if (errno == ENOENT || errno == ESRCH) {
        throw Vanished();
    }
    if (errno == EACCES || errno == EPERM) {
        throw Error(explainDenial(standingTowards(pid)));
    }
    throw SystemError("its memory cannot be opened");
}

void Memory::read(Address address, void* destination, std::size_t size) const {
    checkTransfer(pread(file_.get(), destination, size, static_cast<off_t>(address)), size);
}

void Memory::write(Address address, std::span<const char> bytes) const {
    checkTransfer(pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)), bytes.size());
}

std::string Memory::readText(Address address, std::size_t limit) const {
    std::string text(limit, '\0');
    // A short read is no failure here: the text may end just before its mapping does.
    const ssize_t done = pread(file_.get(), text.data(), limit, static_cast<off_t>(address));
    checkTransfer(std::min<ssize_t>(done, 1), 1);
    text.resize(strnlen(text.data(), limit));
    return text;
}

}  // namespace slicescope::attach
