#include "ui/tables/sql_view.h"

#include <QComboBox>
#include <QGridLayout>
#include <QPushButton>
#include <QSettings>

#include "analysis/io/query/query.h"
#include "ui/common/qt_text.h"
#include "ui/tables/sql_editor.h"
#include "ui/tables/table_view.h"

namespace slicescope {
namespace {

constexpr const char* kHistoryKey = "queries";

}  // namespace

SqlView::SqlView(SharedDocument document, const ShowEvidence& showEvidence)
    : document_(std::move(document)),
      editor_(new SqlEditor([this] { runTyped(); })),
      history_(new QComboBox),
      run_(new QPushButton("Run")),
      rows_(new TableView("query", document_, showEvidence)) {
    history_->setObjectName("history");
    history_->setPlaceholderText("Earlier queries, and examples");
    history_->setAccessibleName(history_->placeholderText());
    history_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    run_->setObjectName("run_query");
    run_->setToolTip("Ctrl+Enter");
    auto* grid = new QGridLayout(new QWidget);
    grid->setContentsMargins(4, 4, 2, 2);
    grid->setSpacing(3);
    grid->addWidget(editor_, 0, 0, 1, 2);
    grid->addWidget(history_, 1, 0);
    grid->addWidget(run_, 1, 1);
    grid->setColumnStretch(0, 1);
    addWidget(grid->parentWidget());
    addWidget(rows_);
    setSizes({3600, 6400});
    rows_->setMessage(
        "Ctrl+Enter runs a query on the whole trace, and Ctrl+Space lists the names. A row with start_ns "
        "leads to the timeline.");
    listHistory();
    connect(history_, &QComboBox::activated, this,
            [this](int index) { run(history_->itemData(index).toString()); });
    connect(run_, &QPushButton::clicked, this, [this] { job_.running() ? job_.cancel() : runTyped(); });
}

bool SqlView::busy() const { return job_.running() || rows_->busy(); }

void SqlView::listHistory() {
    QStringList queries = QSettings().value(kHistoryKey).toStringList();
    queries << editor_->placeholderText()
            << "SELECT name, count(*), sum(duration_ns) AS total_ns FROM calls GROUP BY name ORDER BY 3 DESC"
            << "SELECT * FROM report_frame_times ORDER BY latency_ns DESC LIMIT 10";
    queries.removeDuplicates();
    history_->clear();
    for (const QString& sql : queries) {
        history_->addItem(sql.simplified().left(200), sql);
    }
    history_->setCurrentIndex(-1);
}

void SqlView::run(const QString& sql) {
    editor_->setPlainText(sql);
    runTyped();
}

void SqlView::runTyped() {
    constexpr std::size_t kMostRows = 100'000;
    constexpr qsizetype kMostQueries = 50;
    if (editor_->toPlainText().trimmed().isEmpty()) {
        editor_->setPlainText(editor_->placeholderText());
    }
    const QString sql = editor_->toPlainText().trimmed();
    rows_->setMessage("Working…");
    run_->setText("Stop");
    job_.start([document = document_,
                text = sql.toStdString()] { return tableOfQuery(document->analysis, text, kMostRows); },
               [this, sql](Table table) {
                   QStringList queries = QStringList{sql} + QSettings().value(kHistoryKey).toStringList();
                   queries.removeDuplicates();
                   QSettings().setValue(kHistoryKey, queries.mid(0, kMostQueries));
                   listHistory();
                   run_->setText("Run");
                   rows_->setTable(std::move(table));
               },
               [this](const std::string& line) {
                   run_->setText("Run");
                   rows_->setMessage(qt(line));
               });
}

}  // namespace slicescope
