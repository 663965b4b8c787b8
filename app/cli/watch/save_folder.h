#pragma once

#include <deque>
#include <filesystem>
#include <vector>

#include "collector/base/open_file.h"

namespace slicescope {

/// The folder of one `watch`. Files are written in a hidden folder within it, and then moved out whole. An
/// empty file there vouches for each one, by its name, size and time, so that no other is ever deleted.
class SaveFolder {
public:
    /// Creates it if need be, and clears away what a killed `watch` was writing. Throws Error if it may not
    /// be written, or another `watch` has it.
    SaveFolder(std::filesystem::path path, std::uint64_t mostBytes);

    /// As the constructor, if the folder has been deleted or moved.
    void reopenIfGone();
    std::uint64_t mostBytes() const { return mostBytes_; }
    /// Where to write a file with that extension.
    std::filesystem::path draft(const std::string& extension) const;
    void clearDrafts() const;
    /// Gives those drafts that exist that name, or a numbered one, and deletes the oldest saves that they
    /// leave no room for. Returns the path of the first. Throws Error.
    std::filesystem::path publish(const std::string& name, const std::vector<std::string>& extensions);

private:
    struct Voucher {
        /// Shared by the files of one save, and higher for later ones.
        std::uint64_t number = 0;
        std::int64_t bytes = 0;
        std::int64_t modified = 0;
        std::string file;

        std::string name() const;
    };

    void open();
    /// Oldest first. Removes those whose file is gone or has changed.
    std::deque<Voucher> readVouchers() const;
    void deleteOldest(std::deque<Voucher> vouchers) const;

    std::filesystem::path path_;
    std::uint64_t mostBytes_;
    OpenFile folder_;
    OpenFile hidden_;
};

}  // namespace slicescope
