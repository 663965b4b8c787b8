#pragma once

#include <cupti.h>

#include <cstdint>
#include <string>

#include "collector/agent/cupti/cupti_loader.h"
#include "collector/agent/symbol.h"

namespace slicescope::agent {

// The values of cuptiGetVersion from which CUPTI has these.
inline constexpr std::uint32_t kCuptiWithGraphNodes = 14;         // CUDA 11.1
inline constexpr std::uint32_t kCuptiWithTimestampCallback = 16;  // CUDA 11.6; exported before, undocumented
inline constexpr std::uint32_t kCuptiWithChannels = 18;           // CUDA 11.8; unreliable before
inline constexpr std::uint32_t kCuptiWithZeroedBuffers = 18;      // CUDA 11.8
inline constexpr std::uint32_t kCuptiWithSwitches = 130100;       // CUDA 13.1

/// The functions of one copy of libcupti.
class Cupti {
    void* library_;
    std::string path_;

public:
    /// Takes a handle from loadCupti(). Throws Failure. The driver must be loaded: without one, CUPTI 13.2
    /// overflows the stack in its first call.
    explicit Cupti(const LoadedCupti& loaded);

    void* library() const { return library_; }
    const std::string& path() const { return path_; }
    std::uint32_t version() const { return version_; }
    /// With its number.
    std::string nameOf(CUptiResult result) const;
    /// The error and its remedy.
    std::string explain(CUptiResult result, const char* function) const;
    /// Throws Failure unless the result is success.
    void check(CUptiResult result, const char* function) const;

    decltype(&cuptiSubscribe) subscribe = required("cuptiSubscribe");
    decltype(&cuptiUnsubscribe) unsubscribe = required("cuptiUnsubscribe");
    decltype(&cuptiEnableCallback) enableCallback = required("cuptiEnableCallback");
    decltype(&cuptiEnableAllDomains) enableAllCallbacks = required("cuptiEnableAllDomains");
    decltype(&cuptiGetCallbackName) getCallbackName = required("cuptiGetCallbackName");
    decltype(&cuptiGetContextId) getContextId = required("cuptiGetContextId");
    decltype(&cuptiGetDeviceId) getDeviceId = required("cuptiGetDeviceId");
    decltype(&cuptiGetResultString) getResultString = required("cuptiGetResultString");
    decltype(&cuptiActivityRegisterCallbacks) registerBuffers = required("cuptiActivityRegisterCallbacks");
    decltype(&cuptiActivityEnable) enable = required("cuptiActivityEnable");
    decltype(&cuptiActivityDisable) disable = required("cuptiActivityDisable");
    decltype(&cuptiActivityFlushAll) flushAll = required("cuptiActivityFlushAll");
    decltype(&cuptiActivityGetNextRecord) getNextRecord = required("cuptiActivityGetNextRecord");
    decltype(&cuptiActivityGetNumDroppedRecords) getDropped = required("cuptiActivityGetNumDroppedRecords");

    // Null in releases that lack them.
    decltype(&cuptiActivitySetAttribute) setAttribute = Symbol(library_, "cuptiActivitySetAttribute");
    decltype(&cuptiFinalize) finalize = Symbol(library_, "cuptiFinalize");
    decltype(&cuptiActivityEnableAndDump) enableAndDump = Symbol(library_, "cuptiActivityEnableAndDump");
    decltype(&cuptiSetThreadIdType) setThreadIdType = Symbol(library_, "cuptiSetThreadIdType");
    decltype(&cuptiActivityRegisterTimestampCallback) registerClock =
        Symbol(library_, "cuptiActivityRegisterTimestampCallback");
    decltype(&cuptiActivityEnableRuntimeApi) enableRuntimeCall =
        Symbol(library_, "cuptiActivityEnableRuntimeApi");
    decltype(&cuptiActivityEnableDriverApi) enableDriverCall =
        Symbol(library_, "cuptiActivityEnableDriverApi");
    decltype(&cuptiGetGraphNodeId) getGraphNodeId = Symbol(library_, "cuptiGetGraphNodeId");
    decltype(&cuptiGetStreamIdEx) getStreamId = Symbol(library_, "cuptiGetStreamIdEx");
    decltype(&cuptiActivityConfigureUnifiedMemoryCounter) configureMemoryCounters =
        Symbol(library_, "cuptiActivityConfigureUnifiedMemoryCounter");

private:
    Symbol required(const char* name) const;

    std::uint32_t version_ = 0;
};

}  // namespace slicescope::agent
