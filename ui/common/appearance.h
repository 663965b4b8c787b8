#pragma once

namespace slicescope {

enum class Theme { System, Light, Dark };

/// For every window of the application, at once.
void applyTheme(Theme theme);

}  // namespace slicescope
