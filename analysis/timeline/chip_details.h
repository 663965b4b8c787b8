#pragma once

#include "analysis/timeline/details.h"

// What is said about events of unified memory, jobs and samples. Each function is cheap.
namespace slicescope {

std::string_view titleOf(Job::Kind kind);
/// `host_to_device` is `host to device`.
std::string inWords(std::string_view name);

std::vector<Details::Fact> factsOf(const Trace& trace, const ProcessMemory& memory, const HandOver& handOver);
std::vector<Details::Fact> factsOf(const Trace& trace, const MemoryEvent& event);
std::vector<Details::Fact> factsOf(const Trace& trace, const Job& job);
std::vector<Details::Fact> factsOf(const Trace& trace, const Sample& sample);

}  // namespace slicescope
