#include "engine/results/svg.h"

#include <QRegularExpression>

#include "engine/results/jump_layout.h"
#include "tests/support/checks.h"

using namespace quantscope;
using namespace quantscope::test;

class SvgTest : public QObject {
  Q_OBJECT

  // Every character is 7 pixels wide.
  static std::vector<Tick> ticks_of(const PlotAxis& axis, Span span, double pixels) {
    return axis.ticks(span, pixels, PlotAxis::Direction::across,
                      {[](const std::string& text) { return 7.0 * static_cast<double>(text.size()); }, 14});
  }

  static QString labels_of(const PlotAxis& axis, Span span, double pixels) {
    QStringList labels;
    for (const Tick& tick : ticks_of(axis, span, pixels)) labels.append(QString::fromStdString(tick.label));
    return labels.join(',');
  }

  static QString drawn(decltype(Figure::plot) plot) {
    return QString::fromStdString(svg_of({.plot = std::move(plot)}));
  }

  // One of each kind of figure, series and scale, with this text and this number wherever they can go.
  static std::vector<Figure> figures_with(const std::string& text, double number) {
    using enum Series::Kind;
    const std::vector<Point> points = {{1, 1}, {2, number}, {2, 3}, {2, 4}, {number, 2}};
    std::vector<Figure> figures;
    const auto add = [&](decltype(Figure::plot) plot) {
      figures.push_back({text, text, text, std::move(plot)});
    };
    for (const PlotAxis& axis : {PlotAxis{text},
                                 {text, PlotAxis::Scale::log10},
                                 {text, PlotAxis::Scale::log2},
                                 {text, PlotAxis::Scale::whole, {text, text}}}) {
      XyPlot plot{axis, axis, axis, {}, {{{1, number}, text}, {{number, 1}, text}}};
      for (const Series::Kind kind : {line, dotted_line, dots, bars, rules, jumping_line, backdrop})
        plot.series.push_back({text, kind, 1, points});
      plot.series.push_back(
          {.points = points, .on_second_axis = true, .band_low = points, .band_high = points});
      plot.series.push_back({.kind = rules, .points = points, .rug_row = 0, .rug_mark = number});
      add(plot);
      add(TradeOffPlot{
          axis,
          axis,
          {{text, dots}},
          {{{1, number}, text, 0, true}, {{2, 1}, text, 0, true}, {{number, 2}, text, 0, false, true}},
          {{text, line, 0, points}},
          text});
    }
    const auto cell = static_cast<float>(std::abs(number) > 1e38 ? number * HUGE_VAL : number);
    for (const HeatMap::Scale scale : {HeatMap::Scale::magnitude, HeatMap::Scale::low_is_hot})
      add(HeatMap{
          {text}, {.names = {text}}, text, scale, 1, 2, {.height = 1, .width = 2, .cells = {1, cell}}});
    add(HeatMap{{text},
                {text},
                text,
                HeatMap::Scale::named,
                1,
                2,
                {.height = 1, .width = 2, .cells = {1, NAN}},
                {text, text},
                {0, 99}});
    add(StackedBars{
        {text}, {{text, bars, 0, {{0, number}}}, {text, bars, 1, {{0, 1}}}}, text, text, 1e9, number, text});
    return figures;
  }

 private Q_SLOTS:
  // Ticks lie at least 52 pixels apart, at 1, 2 or 5 times a power of ten.
  void ticks_are_round() {
    using enum PlotAxis::Scale;
    QCOMPARE(labels_of({}, {0, 10}, 500), "0,2,4,6,8,10");
    QCOMPARE(labels_of({}, {0, 10}, 150), "0,5,10");
    QCOMPARE(labels_of({}, {-0.25, 0.25}, 500), "−0.2,−0.1,0,0.1,0.2");
    QCOMPARE(labels_of({}, {0, 30'000}, 200), "0,10 k,20 k,30 k");
    QCOMPARE(labels_of({.scale = whole}, {-0.5, 2.5}, 900), "0,1,2");
    QCOMPARE(labels_of({.scale = log10}, {-6, -3}, 300), "1e−6,1e−5,0.0001,0.001");
    QCOMPARE(labels_of({.scale = log10}, {0, 1}, 500), "1,2,5,10");
    QS_NEAR(ticks_of({.scale = log10}, {0, 1}, 500).at(1).position, 0.30103, 1e-6);
    QCOMPARE(labels_of({.scale = log2}, {10, 20}, 500), "1024,4096,16 Ki,64 Ki,256 Ki,1 Mi");
    QCOMPARE(ticks_of({.scale = log2}, {10, 20}, 500).at(2).position, 14.0);
    QCOMPARE(number_text(1'234'567), "1.235 M");
  }

  void labels_never_overlap() {
    // A name takes 28 + 7 pixels.
    const PlotAxis named{.names = {"aaaa", "bbbb", "cccc", "dddd", "eeee"}};
    QCOMPARE(labels_of(named, {-0.5, 4.5}, 5 * 36), "aaaa,bbbb,cccc,dddd,eeee");
    QCOMPARE(labels_of(named, {-0.5, 4.5}, 5 * 34), "aaaa,cccc,eeee");
    // Steps of 1e-7 would be 60 pixels apart, and their labels are 63 wide.
    QCOMPARE(labels_of({}, {1.00000005, 1.00000055}, 300), "1.0000002,1.0000004");
  }

  void an_empty_or_endless_axis_has_no_ticks() {
    for (const Span span : {Span{1, 1}, {2, 1}, {0, HUGE_VAL}, {NAN, 1}})
      QCOMPARE(labels_of({}, span, 500), "");
  }

  // The plot is 280 pixels high from y = 14. It runs from x = 33.2, which leaves room for "100", to 704.
  // The data have margins of 2.5 % across and 8 % down, so (0, 0) is at 33.2 + 670.8 / 42 and 294 − 280 · 8 /
  // 116.
  void a_line_meets_its_ticks() {
    const QString svg = drawn(XyPlot{.series = {{.points = {{0, 0}, {10, 100}}}}});
    QS_CONTAINS(svg, R"(<polyline points="49.2,274.7 688.0,33.3 ")");
    QS_CONTAINS(svg, R"(<polyline points="33.2,33.3 704.0,33.3 ")");
    QVERIFY(svg.contains(QRegularExpression(R"(<text x="27.2" y="37.3"[^>]*>100<)")));
    QVERIFY(svg.contains(QRegularExpression(R"(<text x="688.0" [^>]*>10<)")));
  }

  // On the same plot, 10 lies half way between 1 and 100, and 0 cannot be shown.
  void a_logarithmic_axis_drops_what_it_cannot_show() {
    const Series series{.points = {{0, 1}, {2, 0}, {5, 10}, {7, NAN}, {10, 100}}};
    QS_CONTAINS(drawn(XyPlot{.y = {.scale = PlotAxis::Scale::log10}, .series = {series}}),
                R"(points="49.2,274.7 368.6,154.0 688.0,33.3 ")");
  }

  void a_share_of_zero_has_no_negative_ticks() {
    QVERIFY(!drawn(XyPlot{.series = {{.points = {{0, 0}, {10, 0}}}}}).contains("−"));
  }

  // The plot runs from x = 20.4 to 704, which is a length of 4 · 1.18. Below a legend, it starts at y = 30.
  void the_parts_of_a_bar_follow_each_other() {
    const QString svg = drawn(StackedBars{{"a"}, {{.points = {{0, 1}}}, {.points = {{0, 3}}}}});
    QS_CONTAINS(svg, "M20 69H165V271H20z");
    QS_CONTAINS(svg, "M165 69H600V271H165z");
  }

  // The plot runs from x = 20.4 to 632, beside the colour bar. Row 0 is at the top.
  void a_maps_largest_cell_is_ringed() {
    const HeatMap map{.y = {.scale = PlotAxis::Scale::whole},
                      .rows = 2,
                      .columns = 2,
                      .overview = {.height = 2, .width = 2, .cells = {1, -9, 1, 1}}};
    QS_CONTAINS(drawn(map), "M326 14H632V154H326z");
    QS_CONTAINS(drawn(map), R"(<circle cx="479.1" cy="84.0")");
  }

  void markup_is_escaped() {
    QCOMPARE(escaped_markup("<a b=\"c\">&\\ µ'"), "&lt;a b=&quot;c&quot;&gt;&amp;\\ µ'");
    QCOMPARE(escaped_markup("\x1b \xff"), "\\x1b \\xff");
    QVERIFY(!is_sound_svg("<svg><b/></svg>") && !is_sound_svg("<svg>&</svg>") &&
            !is_sound_svg("<svg x='nan'/>"));
  }

  void any_name_gives_well_formed_xml() {
    for (const std::string& text :
         {std::string("</text><script>&amp;\"']]>--> {0}"), std::string("a\0\x01\x1b\n", 5), std::string(),
          std::string("\\"), std::string("\xff\xc3 \xe2\x82"),
          std::string("\xed\xa0\x80 \xef\xbf\xbf \xc0\xbc \xf4\x90\x80\x80"), std::string(999, '\x80'),
          std::string(999, '\xe2'), QString(999, u'€').toStdString()}) {
      for (const Figure& figure : figures_with(text, 5))
        QVERIFY2(is_sound_svg(svg_of(figure)), QByteArray::fromStdString(text).toPercentEncoding());
    }
  }

  void lines_that_differ_only_at_a_jump_share_its_marks() {
    // Both rise from 0 to 1 at x = 50. There the first is 0, and the second 1.
    const Series low{.points = {{0, 0}, {50, 0}, {50, 0}, {50, 1}, {100, 1}}};
    const Series high{.points = {{0, 0}, {50, 0}, {50, 1}, {50, 1}, {100, 1}}};
    const JumpLayout layout = lay_out_jumps({&low, &high}, {{0, 100}, {0, 1}}, [](Point at) { return at; });
    QCOMPARE(layout.marks.size(), 2U);
    for (const JumpLayout::Mark& mark : layout.marks) {
      QCOMPARE(mark.sectors.size(), 2U);
      for (const JumpLayout::Sector& sector : mark.sectors)
        QCOMPARE(sector.is_filled, (sector.series == &high) == (mark.centre.y == 1));
    }
  }

  void any_number_gives_finite_coordinates() {
    for (const double number : {double{NAN}, HUGE_VAL, -HUGE_VAL, 1.7e308, -1.7e308, 5e-324, 0.0, -1.0}) {
      for (const Figure& figure : figures_with("a", number))
        QVERIFY2(is_sound_svg(svg_of(figure)), QByteArray::number(number));
    }
    for (const QString& svg :
         {drawn(XyPlot()), drawn(HeatMap()), drawn(StackedBars()), drawn(TradeOffPlot())})
      QVERIFY(is_sound_svg(svg.toStdString()));
  }
};

QTEST_GUILESS_MAIN(SvgTest)
#include "svg_test.moc"
