#pragma once

class QMenuBar;

namespace slicescope {

/// Lists every shortcut of the bar's menus, and what the mouse does, in a dialog that deletes itself.
void showKeySheet(QMenuBar& menus);

}  // namespace slicescope
