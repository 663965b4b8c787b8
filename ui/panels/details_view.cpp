#include "ui/panels/details_view.h"

#include <QAction>
#include <QClipboard>
#include <QGridLayout>
#include <QGuiApplication>

#include "analysis/table/terms.h"
#include "analysis/timeline/details.h"
#include "ui/common/colours.h"
#include "ui/common/command.h"
#include "ui/common/link_label.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"

namespace slicescope {

DetailsView::DetailsView(SharedDocument document, FollowLead follow, Links links)
    : document_(std::move(document)), follow_(std::move(follow)), links_(links) {
    setObjectName("details");
    styleAsPage(*this);
    setEvent(std::nullopt);
}

void DetailsView::setEvent(std::optional<EventRef> event) {
    setHidden(!event);
    QVBoxLayout* layout = freshPage(*this);
    if (!event) {
        return;
    }
    const Details details = detailsOf(document_->timeline, *event);
    auto* swatch = new QLabel;
    swatch->setPixmap(processSwatch(document_->timeline.colourOf(details.process)));
    auto* title = new QHBoxLayout;
    title->addWidget(swatch);
    title->addWidget(headingLabel(breakable(details.title)), 1);
    layout->addLayout(title);
    auto* facts = new QGridLayout;
    facts->setVerticalSpacing(2);
    facts->setColumnStretch(1, 1);
    for (const Details::Fact& fact : details.facts) {
        if (links_ == Links::ToEvents && fact.label == "See") {
            continue;
        }
        const int row = facts->rowCount();
        QLabel* label = quietLabel(qt(fact.label));
        label->setWordWrap(false);
        label->setMinimumWidth(0);
        label->setToolTip(meaningTooltip(meaningOf(fact.label)));
        facts->addWidget(label, row, 0, Qt::AlignTop);
        if (links_ == Links::All ? std::holds_alternative<std::monostate>(fact.lead)
                                 : !std::holds_alternative<EventRef>(fact.lead)) {
            facts->addWidget(selectable(plainLabel(breakable(fact.value))), row, 1);
            continue;
        }
        auto* link =
            new LinkLabel(breakable(fact.value),
                          [this, lead = fact.lead, process = details.process] { follow_(lead, process); });
        link->setWordWrap(true);
        if (const auto* const source = std::get_if<SourceLine>(&fact.lead)) {
            link->setToolTip(plainTooltip(qt("Open " + source->file + " in your editor")));
        }
        facts->addWidget(link, row, 1);
    }
    layout->addLayout(facts);
    if (!details.fullName.empty()) {
        // The breaks would spoil a name that is selected and copied, so it is copied whole instead.
        QLabel* name = quietLabel(breakable(details.fullName));
        addMenuItem(*name, "Copy the full name",
                    [whole = qt(details.fullName)] { QGuiApplication::clipboard()->setText(whole); });
        name->setContextMenuPolicy(Qt::ActionsContextMenu);
        layout->addWidget(name);
    }
    layout->addStretch(1);
}

}  // namespace slicescope
