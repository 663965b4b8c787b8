#pragma once

#include <map>
#include <memory>
#include <mutex>

namespace slicescope {

/// Keeps what each function gave when it was first asked for. Any thread may ask, and waits while another
/// computes the same thing. A function that throws is tried again by the next to ask.
class Memo {
public:
    template <class Result, class Input>
    const Result& get(Result (*compute)(const Input&), const Input& input) const {
        std::unique_lock finding(state_->mutex);
        Entry& entry = state_->entries[reinterpret_cast<const void*>(compute)];
        finding.unlock();
        const std::lock_guard computing(entry.mutex);
        if (!entry.result) {
            entry.result = std::make_shared<Result>(compute(input));
        }
        return *static_cast<const Result*>(entry.result.get());
    }

private:
    struct Entry {
        std::mutex mutex;
        std::shared_ptr<const void> result;
    };
    struct State {
        std::mutex mutex;
        std::map<const void*, Entry> entries;
    };

    std::unique_ptr<State> state_ = std::make_unique<State>();
};

}  // namespace slicescope
