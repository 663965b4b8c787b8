// The only file that includes QCustomPlot, which is slow to compile.
#include "ui/charts/chart_view.h"

#include <qcustomplot.h>

#include <QComboBox>
#include <QLabel>
#include <QVBoxLayout>

#include "analysis/table/chart.h"
#include "ui/common/colours.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"

namespace slicescope {
namespace {

constexpr std::size_t kMostLegendEntries = 6;
constexpr std::size_t kMostDots = 300;

void applyPalette(QCustomPlot& plot, const QPalette& palette) {
    const QColor paper = palette.base().color();
    const QColor text = palette.text().color();
    plot.setBackground(paper);
    for (QCPAxis* axis : {plot.xAxis, plot.yAxis}) {
        axis->setBasePen(blend(paper, text, 0.4F));
        axis->setTickPen(blend(paper, text, 0.4F));
        axis->setTickLabelColor(text);
        axis->setLabelColor(blend(paper, text, 0.7F));
        axis->grid()->setPen(blend(paper, text, 0.08F));
    }
    plot.legend->setTextColor(text);
}

void arrangeAxesAndLegend(QCustomPlot& plot) {
    plot.setLocale(QLocale::c());
    for (QCPAxis* axis : {plot.xAxis, plot.yAxis}) {
        axis->setSubTicks(false);
        axis->setLabelPadding(2);
        axis->setNumberPrecision(9);
        axis->setNumberFormat("g");
        axis->grid()->setZeroLinePen(Qt::NoPen);
    }
    plot.yAxis->ticker()->setTickCount(3);
    plot.axisRect()->setMinimumMargins({4, 4, 12, 2});
    // Above the data, where it covers nothing.
    plot.plotLayout()->insertRow(0);
    plot.plotLayout()->addElement(0, 0, plot.legend);
    plot.plotLayout()->setRowStretchFactor(0, 0.001);
    plot.plotLayout()->setRowSpacing(0);
    plot.legend->setVisible(true);
    plot.legend->setFillOrder(QCPLayoutGrid::foColumnsFirst);
    plot.legend->setWrap(3);
    plot.legend->setMargins({8, 3, 4, 0});
    plot.legend->setIconSize(16, 10);
    plot.legend->setBorderPen(Qt::NoPen);
    plot.legend->setBrush(Qt::NoBrush);
}

QCPBars* addBars(QCustomPlot& plot, const ChartSeries& series, double width, const QColor& colour) {
    auto* bars = new QCPBars(plot.xAxis, plot.yAxis);
    bars->setWidth(width);
    bars->setPen(Qt::NoPen);
    bars->setBrush(colour);
    bars->setStackingGap(0);
    for (const ChartPoint& point : series.points) {
        bars->addData(point.x, point.y);
    }
    return bars;
}

void addLine(QCustomPlot& plot, const ChartSeries& series, const QColor& colour) {
    QCPGraph* graph = plot.addGraph();
    const bool reference = series.style == ChartSeries::Style::Reference;
    graph->setPen(reference ? QPen(plot.xAxis->labelColor(), 1, Qt::DashLine) : QPen(colour.darker(115)));
    if (!reference && series.points.size() <= kMostDots) {
        graph->setScatterStyle({QCPScatterStyle::ssDisc, colour.darker(115), 5});
    }
    for (const ChartPoint& point : series.points) {
        graph->addData(point.x, point.y);
    }
}

void addDots(QCustomPlot& plot, const ChartSeries& series) {
    constexpr std::array kShapes{QCPScatterStyle::ssTriangle, QCPScatterStyle::ssTriangleInverted,
                                 QCPScatterStyle::ssCross, QCPScatterStyle::ssDisc};
    const QColor colour = blend(dotRgb(series.kind), Qt::white, isDarkPalette(plot.palette()) ? 0.4F : 0);
    QCPGraph* graph = plot.addGraph();
    graph->setLineStyle(QCPGraph::lsNone);
    graph->setScatterStyle({kShapes.at(series.kind), colour, colour, 4});
    graph->setAdaptiveSampling(false);
    auto* stretches = new QCPErrorBars(plot.xAxis, plot.yAxis);
    stretches->removeFromLegend();
    stretches->setDataPlottable(graph);
    stretches->setPen(QPen(colour, 1.5));
    stretches->setWhiskerWidth(0);
    stretches->setSymbolGap(0);
    graph->setName(qt(series.name));
    for (const ChartPoint& point : series.points) {
        graph->addData(point.x, point.y);
        stretches->addData(0, point.height);
    }
}

void addMark(QCustomPlot& plot, const ChartMark& mark, bool onX) {
    const QColor colour = onX ? plot.palette().text().color() : QColor(kAlarm);
    // Along the marked axis in its units, and across it from 0 at the top or left to 1.
    const auto place = [onX](QCPItemPosition* position, double along, double across) {
        position->setTypeX(onX ? QCPItemPosition::ptPlotCoords : QCPItemPosition::ptAxisRectRatio);
        position->setTypeY(onX ? QCPItemPosition::ptAxisRectRatio : QCPItemPosition::ptPlotCoords);
        position->setCoords(onX ? along : across, onX ? across : along);
    };
    auto* interval = new QCPItemRect(&plot);
    interval->setPen(Qt::NoPen);
    interval->setBrush(QColor(colour.red(), colour.green(), colour.blue(), 36));
    place(interval->topLeft, mark.low, 0);
    place(interval->bottomRight, mark.high, 1);

    auto* line = new QCPItemLine(&plot);
    line->setPen(QPen(colour, 1, Qt::DashLine));
    place(line->start, mark.value, 0);
    place(line->end, mark.value, 1);

    auto* label = new QCPItemText(&plot);
    label->setText(qt(mark.label));
    label->setColor(colour);
    label->setFont(plot.font());
    label->setPadding({5, 0, 5, 0});
    const bool roomAfter = onX && mark.value < plot.xAxis->range().center();
    label->setPositionAlignment((roomAfter ? Qt::AlignLeft : Qt::AlignRight) |
                                (onX ? Qt::AlignTop : Qt::AlignBottom));
    place(label->position, roomAfter ? mark.high : mark.low, onX ? 0 : 1);
}

void fitAxes(QCustomPlot& plot, const Chart& chart) {
    const ChartAxes axes = axesOf(chart);
    plot.xAxis->setRange(axes.x.low, axes.x.high);
    plot.yAxis->setRange(axes.y.low, axes.y.high);
}

}  // namespace

ChartView::ChartView(const QString& name, SharedDocument document, ShowEvidence showEvidence)
    : document_(std::move(document)),
      showEvidence_(std::move(showEvidence)),
      choice_(new QComboBox),
      plot_(new QCustomPlot),
      message_(quietLabel()),
      caption_(plainLabel()) {
    caption_->setParent(this);
    caption_->hide();
    plot_->setObjectName(name);
    plot_->setMinimumSize(160, 90);
    plot_->setCursor(Qt::PointingHandCursor);
    arrangeAxesAndLegend(*plot_);
    message_->setAlignment(Qt::AlignCenter);
    choice_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(choice_);
    layout->addWidget(plot_, 1);
    layout->addWidget(message_, 1);
    connect(choice_, &QComboBox::activated, this, [this] { draw(); });
    connect(plot_, &QCustomPlot::mousePress, this,
            [this](QMouseEvent* event) { showNearest(event->position()); });
    setCharts({});
}

void ChartView::setCharts(std::vector<Chart> charts) {
    charts_ = std::move(charts);
    const int chosen = std::max(0, choice_->currentIndex());
    choice_->clear();
    for (const Chart& chart : charts_) {
        choice_->addItem(qt(chart.title));
    }
    choice_->setCurrentIndex(std::min(chosen, choice_->count() - 1));
    choice_->setVisible(charts_.size() > 1);
    setHidden(charts_.empty());
    if (!charts_.empty()) {
        draw();
    }
}

void ChartView::changeEvent(QEvent* event) {
    // By then the plot has the new palette too.
    if (event->type() == QEvent::PaletteChange) {
        QMetaObject::invokeMethod(
            this, [this] { setCharts(charts_); }, Qt::QueuedConnection);
    }
}

void ChartView::draw() {
    const Chart& chart = charts_[choice_->currentIndex()];
    caption_->setText(qt(chart.caption));
    caption_->setVisible(!chart.caption.empty());
    message_->setText(qt(chart.whyEmpty));
    message_->setVisible(chart.series.empty());
    plot_->setVisible(!chart.series.empty());
    applyPalette(*plot_, palette());
    plot_->clearPlottables();
    plot_->clearItems();
    plot_->xAxis->setLabel(qt(chart.xTitle));
    plot_->yAxis->setLabel(qt(chart.yTitle));
    QCPBars* below = nullptr;
    for (const ChartSeries& series : chart.series) {
        const QColor colour = processColour(document_->timeline.colourOf(series.process));
        plot_->setAutoAddPlottableToLegend(static_cast<std::size_t>(plot_->legend->itemCount()) <
                                           kMostLegendEntries);
        if (series.style == ChartSeries::Style::Dots) {
            addDots(*plot_, series);
            continue;
        }
        if (series.style == ChartSeries::Style::Bars) {
            QCPBars* bars = addBars(*plot_, series, chart.barWidth, colour);
            bars->moveAbove(std::exchange(below, bars));
        } else {
            addLine(*plot_, series, colour);
        }
        plot_->plottable()->setName(qt(series.name));
    }
    fitAxes(*plot_, chart);
    if (chart.mark) {
        addMark(*plot_, *chart.mark, chart.barWidth > 0);
    }
    plot_->replot(QCustomPlot::rpQueuedReplot);
}

void ChartView::showNearest(QPointF place) {
    const Chart& chart = charts_[choice_->currentIndex()];
    const ChartPoint* nearest = nullptr;
    ProcessId process = kNone;
    double least = 0;
    for (const ChartSeries& series : chart.series) {
        for (const ChartPoint& point : series.points) {
            // Except among dots, height only decides between points that are about equally near in x.
            const double weight = series.style == ChartSeries::Style::Dots ? 1 : 0.1;
            const double distance = std::abs(plot_->xAxis->coordToPixel(point.x) - place.x()) +
                                    weight * std::abs(plot_->yAxis->coordToPixel(point.y) - place.y());
            if (nearest == nullptr || distance < least) {
                nearest = &point;
                process = series.process;
                least = distance;
            }
        }
    }
    if (nearest != nullptr) {
        showEvidence_(nearest->evidence, process);
    }
}

}  // namespace slicescope
