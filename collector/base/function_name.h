#pragma once

#include <string>
#include <string_view>

namespace slicescope {

/// A demangled C++ name without its return type, template arguments, parameters and the marks of a compiler's
/// clones: `at::native::add` of `void at::native::add<float>(int) [clone .cold]`. Some run to thousands of
/// characters.
std::string briefFunctionName(std::string_view name);

}  // namespace slicescope
