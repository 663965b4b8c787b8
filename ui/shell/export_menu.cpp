#include "ui/shell/export_menu.h"

#include <QBuffer>
#include <QFileDialog>

#include "analysis/features/sharing/sharing_report.h"
#include "analysis/io/export/exporters.h"
#include "analysis/io/export/report_file.h"
#include "analysis/render/writers.h"
#include "ui/common/qt_text.h"
#include "ui/shell/trace_page.h"
#include "ui/tables/table_view.h"
#include "ui/timeline/timeline_view.h"

namespace slicescope {
namespace {

/// Null if the open tab shows no table, or one with no rows.
const TableView* shownTable(const TracePage& page) {
    for (const QWidget* widget : page.findChildren<QWidget*>()) {
        const auto* view = dynamic_cast<const TableView*>(widget);
        if (view != nullptr && view->isVisibleTo(&page) && view->hasRows()) {
            return view;
        }
    }
    return nullptr;
}

}  // namespace

void writePng(const QImage& picture, const WriteBytes& write) {
    QBuffer buffer;
    if (!picture.save(&buffer, "PNG")) {
        throw Error("cannot make a picture of the timeline. Make the window larger.");
    }
    write({buffer.data().constData(), static_cast<std::size_t>(buffer.size())});
}

ExportMenu::ExportMenu(Saver saver, Tell showStatus, Tell showFailure, QWidget* parent)
    : QMenu("&Export", parent),
      saver_(std::move(saver)),
      showStatus_(std::move(showStatus)),
      showFailure_(std::move(showFailure)) {
    setObjectName("export");
    addFormats();
    addSeparator();
    onlyRange_ = addAction("Only the selected &range");
    onlyRange_->setCheckable(true);
    onlyRange_->setChecked(true);
    cancel_ = addAction("&Cancel the export");
    connect(cancel_, &QAction::triggered, this, [this] { job_.cancel(); });
    connect(this, &QMenu::aboutToShow, this, [this] { updateItems(); });
    menuAction()->setEnabled(false);
}

void ExportMenu::addFormats() {
    addFormat("Report as &HTML…", ".html", [this] { return reportAs("html"); });
    addFormat("Report as &JSON…", "-report.json", [this] { return reportAs("json"); });
    table_ = addFormat("Shown &table as CSV…", ".csv", [this] {
        const TableView* view = shownTable(*page_);
        return bytesOf([table = view != nullptr ? view->shownTable() : Table()](
                           const Analysis& /*analysis*/, Span /*range*/, const WriteBytes& write) {
            write(csvOf(table));
        });
    });
    addFormat("Timeline as P&NG…", ".png", [this] {
        return bytesOf([picture = page_->timeline().grab().toImage()](
                           const Analysis& /*analysis*/, Span /*range*/, const WriteBytes& write) {
            writePng(picture, write);
        });
    });
    addSeparator();
    addFormat("&Events as CSV…", "-events.csv", [this] {
        return bytesOf([](const Analysis& analysis, Span range, const WriteBytes& write) {
            writeEventsCsv(Cut(analysis.trace, range), write);
        });
    });
    addFormat("Trace for &Perfetto…", ".pftrace", [this] {
        return bytesOf([](const Analysis& analysis, Span range, const WriteBytes& write) {
            writePerfetto(Cut(analysis.trace, range), analysis, PerfettoFormat::Protobuf, write);
        });
    });
    addFormat("Trace as C&hrome's JSON…", "-perfetto.json", [this] {
        return bytesOf([](const Analysis& analysis, Span range, const WriteBytes& write) {
            writePerfetto(Cut(analysis.trace, range), analysis, PerfettoFormat::Json, write);
        });
    });
    addFormat("Stacks for ppr&of…", ".pb.gz", [this] {
        return bytesOf([](const Analysis& analysis, Span range, const WriteBytes& write) {
            writePprof({analysis, range}, std::nullopt, write);
        });
    });
    addFormat("Trace as .&sscope…", "-export.sscope", [this] {
        return [saver = saver_, document = document_, within = range()](const Destination& destination) {
            saver.saveTrace(destination, Cut(document->analysis.trace, within));
        };
    });
}

QAction* ExportMenu::addFormat(const QString& title, const QString& suffix,
                               const std::function<Save()>& prepare) {
    QAction* action = addAction(title);
    connect(action, &QAction::triggered, this, [this, suffix, prepare] { askAndSave(suffix, prepare()); });
    return action;
}

ExportMenu::Save ExportMenu::bytesOf(
    const std::function<void(const Analysis&, Span, const WriteBytes&)>& write) const {
    return [saver = saver_, document = document_, within = range(), write](const Destination& destination) {
        saver.saveBytes(destination,
                        [&](const WriteBytes& pass) { write(document->analysis, within, pass); });
    };
}

ExportMenu::Save ExportMenu::reportAs(const std::string& format) const {
    return bytesOf([request = ReportRequest{format, "", files_}, shown = document_->shown](
                       const Analysis& analysis, Span range, const WriteBytes& write) {
        writeReport({analysis, range, shown}, request, write);
    });
}

Span ExportMenu::range() const {
    return onlyRange_->isChecked() ? page_->timeline().state().range.value_or(kAllTime) : kAllTime;
}

void ExportMenu::setSource(SharedDocument document, TracePage* page,
                           std::vector<std::filesystem::path> files) {
    document_ = std::move(document);
    page_ = page;
    files_ = std::move(files);
    menuAction()->setEnabled(page != nullptr && saver_.saveBytes);
}

void ExportMenu::updateItems() {
    for (QAction* action : actions()) {
        action->setEnabled(!busy());
    }
    table_->setEnabled(!busy() && shownTable(*page_) != nullptr);
    onlyRange_->setEnabled(page_->timeline().state().range.has_value());
    cancel_->setEnabled(true);
    cancel_->setVisible(busy());
}

void ExportMenu::askAndSave(const QString& suffix, const Save& save) {
    const QString extension = suffix.section('.', -1);
    const std::filesystem::path stem = std::filesystem::path(files_.front()).replace_extension();
    auto* dialog =
        new QFileDialog(parentWidget(), "Export", QFile::decodeName(stem.c_str()) + suffix,
                        QString("%1 files (*.%2);;All files (*)").arg(extension.toUpper(), extension));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(extension);
    connect(dialog, &QFileDialog::fileSelected, this,
            [this, save](const QString& file) { start(file, save); });
    dialog->open();
}

void ExportMenu::start(const QString& file, const Save& save) {
    // The dialog has asked before overwriting.
    const Destination destination{pathOf(file), true, files_};
    const QString name = qt(printable(destination.path.filename().string()));
    showFailure_({});
    showStatus_("Writing " + name + "…");
    job_.start(
        [save, destination] {
            try {
                save(destination);
                return true;
            } catch (const Cancelled&) {
                return false;
            }
        },
        [this, name](bool isWritten) { showStatus_((isWritten ? "Wrote " : "Did not write ") + name + "."); },
        [this](const std::string& line) { showFailure_(qt(line)); });
}

}  // namespace slicescope
