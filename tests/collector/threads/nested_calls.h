#pragma once

#include "collector/sources/stacks/stack_copy.h"

namespace nested {

/// Taken on a thread of its own, within leaf(), withAlloca(), inlined() and outer().
slicescope::StackCopy copyOfOwnStack();

}  // namespace nested
