#include "engine/results/figure_style.h"

#include <QRegularExpression>

#include "engine/results/clipping.h"
#include "engine/results/svg.h"
#include "tests/support/checks.h"

using namespace quantscope;

class FigureStyleTest : public QObject {
  Q_OBJECT

  static QString text_of(const std::vector<Point>& points) {
    QStringList pairs;
    for (const Point& point : points) pairs.append(QString("%1,%2").arg(point.x).arg(point.y));
    return pairs.join(' ');
  }

  // What the file draws for the last of these series alone, with every colour taken out.
  static QString shapes_of_last(Series::Kind kind, std::size_t count) {
    XyPlot plot{.x_range = Span{0, 1}};
    StackedBars bars{.bars = {"a"}};
    for (std::size_t i = 0; i < 6; ++i) {
      const bool is_drawn = i + 1 == count;
      plot.series.push_back(
          {std::to_string(i), kind, i, is_drawn ? std::vector<Point>{{0, 0}, {1, 1}} : std::vector<Point>()});
      bars.parts.push_back({std::to_string(i), kind, i, {{0, is_drawn ? 1.0 : 0.0}}});
    }
    const Figure figure = kind == Series::Kind::bars ? Figure{.plot = bars} : Figure{.plot = plot};
    return QString::fromStdString(svg_of(figure)).remove(QRegularExpression("#[0-9a-f]{6}"));
  }

 private Q_SLOTS:
  void shapes_are_cut_at_the_box() {
    const TradeOffLayout::Box box{{0, 4}, {0, 4}};
    const auto stretches = clipped_line({{-2, 0}, {2, 2}, {2, 6}, {3, 6}, {3, 3}}, box);
    QCOMPARE(stretches.size(), 2U);
    QCOMPARE(text_of(stretches[0]), "0,1 2,2 2,4");
    QCOMPARE(text_of(stretches[1]), "3,4 3,3");
    QCOMPARE(text_of(clipped_polygon({{2, 1}, {6, 1}, {2, 3}}, box)), "2,1 4,1 4,2 2,3");
  }

  void series_differ_without_their_colours() {
    for (const Series::Kind kind : {Series::Kind::line, Series::Kind::dots, Series::Kind::dotted_line,
                                    Series::Kind::jumping_line, Series::Kind::bars}) {
      QSet<QString> looks;
      for (std::size_t count = 1; count <= 6; ++count) looks.insert(shapes_of_last(kind, count));
      QCOMPARE(looks.size(), 6);
    }
  }

  void a_range_that_the_axis_cannot_show_is_ignored() {
    const PlotAxis logarithmic{.scale = PlotAxis::Scale::log10};
    QCOMPARE((AxisStyle{.from = 10, .to = 1000}.span(logarithmic, {0, 5})), (Span{1, 3}));
    QCOMPARE((AxisStyle{.from = -1, .to = 100}.span(logarithmic, {0, 5})), (Span{0, 2}));
    QCOMPARE((AxisStyle{.from = 7}.span({}, {0, 5})), (Span{0, 5}));
  }

  // At 7 points, the canvas's font of 11.5 pixels makes 234 points 384.43 pixels.
  void the_font_keeps_its_size_on_paper() {
    const Figure figure{.plot = XyPlot{.series = {{.points = {{0, 0}, {1, 1}}}}}};
    QS_CONTAINS(QString::fromStdString(svg_of(figure, {.size = 1})),
                R"(width="234pt" height="180.0pt" viewBox="0 0 384.43 295.71")");
  }

  void a_point_below_a_logarithmic_axis_lies_under_the_others() {
    const TradeOffPlot plot{.y = {.scale = PlotAxis::Scale::log10},
                            .points = {{{1, -3}}, {{2, 10}}, {{3, 100}}, {{4, HUGE_VAL}}}};
    const TradeOffLayout layout(plot);
    QVERIFY(layout.position_of(plot.points[0]).y < 1 && layout.position_of(plot.points[3]).y > 2);
  }

  void a_long_title_wraps() {
    const QString svg = QString::fromStdString(svg_of(
        {}, {.size = 1, .title = "Throughput of the analysis against the size of the tensor on two cores"}));
    QCOMPARE(svg.count("font-weight"), 2);
    QVERIFY(!svg.contains("…"));
  }

  void a_small_difference_takes_a_small_part_of_the_palette() {
    const HeatScale scale(HeatMap::Scale::low_is_hot, {20, 21.5});
    QS_NEAR(scale.height_of(21.5) - scale.height_of(20), 0.25, 1e-12);
  }
};

QTEST_GUILESS_MAIN(FigureStyleTest)
#include "figure_style_test.moc"
