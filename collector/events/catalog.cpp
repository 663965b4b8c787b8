#include "collector/events/catalog.h"

#include <algorithm>

#include "collector/base/secrets.h"

namespace slicescope {
namespace {

template <class Row>
StrongId<Row> append(std::vector<Row>& rows, Row row) {
    rows.push_back(std::move(row));
    return StrongId<Row>(rows.size() - 1);
}

}  // namespace

Catalog::Catalog() { intern(""); }

std::shared_ptr<const Catalog> Catalog::frozen() const {
    const auto rowsOf = [](auto& of) {
        return std::tie(of.strings_, of.launches_, of.functions_, of.origins_, of.gpus_, of.processes_,
                        of.threads_, of.contexts_, of.streams_, of.counters_, of.layers_, of.problems_,
                        of.facts_, of.complete_);
    };
    auto copy = std::make_shared<Catalog>();
    copy->stringIndex_.clear();
    rowsOf(*copy) = rowsOf(*this);
    copy->stacks_ = stacks_.withoutIndexes();
    return copy;
}

std::size_t Catalog::bytes() const {
    // A row with its entry in an index, and one that holds texts of its own.
    constexpr std::size_t kRow = 112;
    constexpr std::size_t kWordyRow = 320;
    const std::size_t rows = strings_.size() + launches_.size() * 2 + functions_.size() +
                             stacks_.all().size() + stacks_.locations().size() + threads_.size() +
                             contexts_.size() + streams_.size();
    return textBytes_ + rows * kRow + (processes_.size() + problems_.size() + facts_.size()) * kWordyRow;
}

StringId Catalog::intern(std::string_view text) {
    if (const auto known = stringIndex_.find(text); known != stringIndex_.end()) {
        return known->second;
    }
    const StringId id(strings_.size());
    textBytes_ += text.size();
    stringIndex_.emplace(strings_.emplace_back(text), id);
    return id;
}

std::size_t Catalog::LaunchHash::operator()(const Launch& launch) const {
    const auto mix = [](std::uint64_t hash, auto... parts) {
        ((hash = hash * 0x9E3779B97F4A7C15U + static_cast<std::uint64_t>(parts)), ...);
        return hash;
    };
    return mix(launch.name, launch.grid[0], launch.grid[1], launch.grid[2], launch.block[0], launch.block[1],
               launch.dynamicSharedBytes, launch.graphNode);
}

std::uint32_t Catalog::indexOf(const Launch& launch) {
    const auto [entry, isNew] = launchIndex_.try_emplace(launch, launches_.size());
    if (isNew) {
        launches_.push_back(launch);
    }
    return entry->second;
}

FunctionId Catalog::internFunction(std::string_view name, StackId calledFrom) {
    const StringId text = intern(name);
    const auto [entry, isNew] = functionIndex_.try_emplace({text, calledFrom}, functions_.size());
    if (isNew) {
        functions_.push_back(text);
        origins_.push_back({calledFrom, namesakes_.try_emplace(text, entry->second).first->second});
    }
    return FunctionId(entry->second);
}

GpuId Catalog::addGpu(const Gpu& gpu) {
    const auto same = std::ranges::find(gpus_, gpu.uuid, &Gpu::uuid);
    if (!gpu.uuid.empty() && same != gpus_.end()) {
        return static_cast<GpuId>(same - gpus_.begin());
    }
    ++revision_;
    return append(gpus_, gpu);
}

ProcessId Catalog::addProcess(Process process) {
    ++revision_;
    return append(processes_, std::move(process));
}

CounterId Catalog::addCounter(Counter counter) {
    ++revision_;
    return append(counters_, std::move(counter));
}

void Catalog::addLayer(Layer layer) {
    ++revision_;
    layers_.push_back(std::move(layer));
}

void Catalog::removeSecrets() {
    ++revision_;
    for (Process& process : processes_) {
        process.name = lineWithoutSecrets(process.name);
        process.command = lineWithoutSecrets(process.command);
    }
    for (Problem& problem : problems_) {
        problem.message = lineWithoutSecrets(problem.message);
    }
}

void Catalog::addProblem(const Problem& problem) {
    ++revision_;
    for (Problem& earlier : problems_) {
        if (earlier.kind == problem.kind && earlier.message == problem.message) {
            earlier.count += problem.count;
            return;
        }
    }
    problems_.push_back(problem);
}

void Catalog::setFactText(ProcessId process, std::string_view key, const std::string& value) {
    const auto [entry, isNew] = facts_.try_emplace({process, std::string(key)}, value);
    if (isNew || entry->second != value) {
        ++revision_;
        entry->second = value;
    }
}

std::string Catalog::factText(ProcessId process, std::string_view key) const {
    const auto found = facts_.find({process, std::string(key)});
    return found == facts_.end() ? std::string() : found->second;
}

void Catalog::setComplete(bool complete) {
    revision_ += complete != complete_ ? 1 : 0;
    complete_ = complete;
}

}  // namespace slicescope
