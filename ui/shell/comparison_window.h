#pragma once

#include <QWidget>

#include "analysis/features/registry.h"
#include "ui/common/document.h"

namespace slicescope {

/// A window of its own, with the pictures, the summary and the tables of `slicescope compare`.
class ComparisonWindow : public QWidget {
public:
    ComparisonWindow(const Report& comparison, const SharedDocument& base, QWidget* parent);
};

}  // namespace slicescope
