#pragma once

#include <QScrollArea>

#include "ui/common/document.h"

namespace slicescope {

/// All that is known of the selected event, with links to what it has to do with. It hides while there is
/// none.
class DetailsView : public QScrollArea {
public:
    /// Where there are no tables, only other events can be shown.
    enum class Links { All, ToEvents };

    DetailsView(SharedDocument document, FollowLead follow, Links links = Links::All);

    void setEvent(std::optional<EventRef> event);

private:
    SharedDocument document_;
    FollowLead follow_;
    Links links_;
};

}  // namespace slicescope
