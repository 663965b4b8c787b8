#include "ui/shell/settings_dialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QScrollArea>

#include "analysis/features/frames/frame_report.h"
#include "analysis/features/frames/process_options.h"
#include "analysis/io/load/trace_source.h"
#include "analysis/table/format.h"
#include "collector/base/error.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/shell/settings.h"

namespace slicescope {
namespace {

/// The ranges and then the kernels that recur towards its end. Any other can be typed.
QStringList markersOf(const Analysis& analysis, const GpuProcess& gpuProcess) {
    constexpr std::size_t kLookedAt = 20'000;
    constexpr qsizetype kMostOfAKind = 40;
    const Trace& trace = analysis.trace;
    QStringList names{""};
    const auto add = [&](std::map<StringId, int> counts, auto nameOf) {
        std::erase_if(counts, [](const auto& entry) { return entry.second < 3; });
        QStringList more;
        for (const auto& [name, count] : counts) {
            more << qt(nameOf(trace.catalog().text(name)));
        }
        names += more.mid(0, kMostOfAKind);
    };
    std::map<StringId, int> ranges;
    const std::span<const Range> all = trace.host(gpuProcess.process()).ranges();
    for (const Range& range : all.last(std::min(all.size(), kLookedAt))) {
        ++ranges[range.name];
    }
    add(std::move(ranges), printable);
    std::map<StringId, int> kernels;
    for (const Kernel& kernel : gpuProcess.kernels().last(std::min(gpuProcess.kernels().size(), kLookedAt))) {
        ++kernels[trace.launchOf(kernel).name];
    }
    add(std::move(kernels), shortKernelName);
    names.removeDuplicates();
    return names;
}

QLineEdit* timeField(const char* name, std::optional<Nanos> time, const QString& hint) {
    auto* field = new QLineEdit(time ? qt(optionTextOf(*time)) : "");
    field->setObjectName(name);
    field->setPlaceholderText(hint);
    return field;
}

/// Throws Error, and takes the focus, if it holds no time.
std::optional<Nanos> timeIn(QLineEdit& field) {
    const std::string text = field.text().remove(' ').toStdString();
    try {
        return text.empty() ? std::nullopt : std::optional(requireDuration(text, 1));
    } catch (const Error&) {
        focusOn(field);
        throw;
    }
}

class SettingsDialog : public QDialog {
public:
    SettingsDialog(QWidget& parent, SharedDocument document, ProcessId first,
                   std::function<void(const Settings&)> apply)
        : QDialog(&parent), document_(std::move(document)), apply_(std::move(apply)) {
        setObjectName("settings");
        setWindowTitle("Frames and deadlines");
        setAttribute(Qt::WA_DeleteOnClose);
        auto* area = new QScrollArea;
        styleAsPage(*area);
        QVBoxLayout* const page = freshPage(*area);
        page->addLayout(addProcesses());
        page->addStretch(1);
        auto* form = new QFormLayout;
        form->addRow("Time &slice, where none is measured:", slice_);
        form->addRow("&Coherency cost for each MiB:", coherency_);
        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
        connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        auto* column = new QVBoxLayout(this);
        column->addWidget(area, 1);
        column->addLayout(form);
        column->addWidget(failure_);
        column->addWidget(buttons);
        resize(700, 190 + 34 * static_cast<int>(std::min<std::size_t>(lines_.size(), 10)));
        if (const auto line = std::ranges::find(lines_, first, &Line::process); line != lines_.end()) {
            focusOn(*line->deadline);
        }
    }

    void accept() override {
        try {
            apply_(typedSettings());
            QDialog::accept();
        } catch (const Error& error) {
            failure_->setText(qt(capitalised(error.what())));
            failure_->show();
        }
    }

private:
    struct Line {
        ProcessId process;
        QCheckBox* isShown;
        QComboBox* marker;
        QLineEdit* deadline;
    };

    QGridLayout* addProcesses() {
        auto* grid = new QGridLayout;
        grid->setColumnStretch(1, 1);
        for (int column = 0;
             const char* title : {"Show", "A frame is this range, or begins with this kernel", "Deadline"}) {
            grid->addWidget(quietLabel(title), 0, column++);
        }
        const std::vector<std::string> markers =
            namesByProcess(trace_, frameMarkersOf(trace_, options_.frames));
        for (const GpuProcess& gpuProcess : trace_.gpuProcesses()) {
            const ProcessId process = gpuProcess.process();
            if (std::ranges::count(lines_, process, &Line::process) > 0) {
                continue;
            }
            const Line& line = lines_.emplace_back(
                Line{process, tickBox(qt(elided(trace_.processLabel(process), 32)).replace('&', "&&")),
                     new QComboBox,
                     timeField("deadline", deadlinesOf(document_->analysis)[process], "Such as 33ms")});
            line.isShown->setChecked(document_->scopeOf(kAllTime).shows(process));
            line.marker->setObjectName("marker");
            line.marker->setEditable(true);
            line.marker->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
            line.marker->addItems(markersOf(document_->analysis, gpuProcess));
            line.marker->setCurrentText(qt(markers[process]));
            line.marker->lineEdit()->setPlaceholderText("Found automatically");
            const int row = grid->rowCount();
            grid->addWidget(line.isShown, row, 0);
            grid->addWidget(line.marker, row, 1);
            grid->addWidget(line.deadline, row, 2);
        }
        return grid;
    }

    Settings typedSettings() const {
        Settings settings{{.slice = timeIn(*slice_), .coherencyCost = timeIn(*coherency_)}};
        for (const Line& line : lines_) {
            const std::string name = optionNameOf(trace_, line.process);
            if (const std::string marker = line.marker->currentText().toStdString(); !marker.empty()) {
                settings.analysis.frames.push_back(std::string(name).append("=").append(marker));
            }
            if (const std::optional<Nanos> deadline = timeIn(*line.deadline)) {
                settings.analysis.deadlines.push_back({*deadline, name});
            }
            if (line.isShown->isChecked()) {
                settings.pids.push_back(trace_.catalog().processes()[line.process].pid);
            }
        }
        if (settings.pids.empty() && !lines_.empty()) {
            throw Error("No process would be shown. Tick at least one.");
        }
        settings.pids.resize(settings.pids.size() == lines_.size() ? 0 : settings.pids.size());
        return settings;
    }

    const SharedDocument document_;
    const Trace& trace_ = document_->analysis.trace;
    const AnalysisOptions& options_ = document_->analysis.options;
    const std::function<void(const Settings&)> apply_;
    std::vector<Line> lines_;
    QLineEdit* slice_ = timeField("slice", options_.slice, "Inferred, or such as 2ms");
    QLineEdit* coherency_ =
        timeField("coherency", options_.coherencyCost, "Unknown, or what probe --memory gave");
    QLabel* failure_ = bannerLabel(true);
};

}  // namespace

void askForSettings(QWidget& parent, const SharedDocument& document, ProcessId first,
                    const std::function<void(const Settings&)>& apply) {
    (new SettingsDialog(parent, document, first, apply))->open();
}

}  // namespace slicescope
