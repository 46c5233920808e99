#include "ui/pages/quality/quality_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>
#include <algorithm>
#include <cmath>

#include "engine/checkpoints/source_spec.h"
#include "ui/charts/chart.h"
#include "ui/charts/heat_map_view.h"
#include "ui/charts/shaded_text_view.h"
#include "ui/charts/stacked_bars_view.h"
#include "ui/charts/trade_off_chart.h"
#include "ui/pages/quality/blamed_tensor.h"
#include "ui/widgets/choice_button.h"
#include "ui/widgets/path_button.h"

namespace quantscope::ui {
namespace {

// These stand in a workspace for "the formats that all pages share", and for "by tensor if that is quick".
constexpr const char* kAllFormats = "all";
constexpr const char* kSplitIfQuick = "auto";
constexpr int kTextTab = 1;
constexpr int kMethodsTab = 2;

}  // namespace

QualityView::QualityView(Services& services)
    : ModelRunView("quality view", EvaluateOptions::kCommand, services),
      formats_(new ChoiceButton),
      chart_(new TradeOffChart(services.exporter, "KL against size")),
      detail_tabs_(make_tabs("Detail", {"Where the KL comes from", "Text", "Methods"})),
      candidate_(new QComboBox),
      details_(new QStackedWidget),
      save_buttons_(new QStackedWidget),
      map_(new HeatMapView(services.exporter, "KL by layer and role")),
      layers_(new Chart(services.exporter, "KL by layer")),
      roles_(new StackedBarsView(services.exporter, "KL by role")),
      text_(new ShadedTextView(services.exporter, "Text shaded by KL")),
      methods_(new StackedBarsView(services.exporter, "KL by method")),
      rows_(make_tabs("Rows of the table", {"Candidates", "Groups"})),
      table_(new TablePanel(services, rows_, "Quality table")) {
  QWidget* sizes = make_card(make_label("KL against size", "title"), chart_->make_menu_button(), chart_);
  QWidget* figures = make_splitter(Qt::Horizontal, {{sizes, 38}, {make_detail_card(), 62}});
  body()->addWidget(make_splitter(Qt::Vertical, {{figures, 56}, {table_, 44}}), 1);
  add_notes();

  bound().describe(options_.fields());
  add_settings();
  bound().add("detail", detail_tabs_, {"blame", "text", "methods"});
  detail_tabs_->setTabVisible(kMethodsTab, false);
  bound().add("table", rows_, {"candidates", "groups"});
  connect(rows_, &QTabBar::currentChanged, this, [this] { draw(false); });
  connect(&services.workspace, &Workspace::rules_changed, this, &QualityView::settings_changed);
  connect(chart_, &TradeOffChart::point_clicked, this, [this](std::size_t key) {
    if (key < candidates_.size()) choose_candidate(candidates_[key]);
  });
  connect(table_, &TablePanel::row_activated, this, [this](std::size_t row) {
    const Table& table = result()->table(rows_->currentIndex() == 0 ? "quality" : "blame").table;
    choose_candidate(table.text(row, "candidate"));
    open_group(table.text(row, "group"));
  });
}

void QualityView::add_settings() {
  add_formats();
  add_choices(options_.mixtures, "none");
  add_files();
  add_runtime();
  add_activation_format(options_.activations,
                        {"int8:block=row", "int8", "fp8-e4m3:block=row", "fp8-e4m3", "nvfp4", "mxfp4"});
  add_activation_format(options_.kv, {"fp8-e4m3", "q8_0", "q4_0", "int4:block=row:zero=on"});
  const OptionField& by = field(options_.by);
  split_ = settings()->add_choice(title_of(by), tooltip_of(by),
                                  {"both, if quick", "nothing", "layer", "role", "layer and role"});
  Binding& split =
      bound().add(by, split_, {kSplitIfQuick, "none", "layer", "role", "tensor"}).by_default({"none"});
  split.for_field = [this, get = split.get] { return split_->currentIndex() < 2 ? Words() : get(); };
  connect(split_, &QComboBox::currentIndexChanged, this, &QualityView::settings_changed);
  add_text(options_.text);
  add_calibration(options_.calibration);
  add_choices(options_.methods, "the best");
  add_run_controls();
}

void QualityView::add_choices(const Words& member, const QString& without) {
  ChoiceButton* button = add_titled(field(member), new ChoiceButton(without));
  button->set_choices(field(member).choices, {});
  bound().add(field(member), button).by_default({});
  connect(button, &ChoiceButton::edited, this, &QualityView::settings_changed);
}

void QualityView::add_runtime() {
  const OptionField& runtime = field(options_.runtime);
  Words names = runtime.choices;
  names.insert(names.begin(), "none");
  QComboBox* box = settings()->add_choice(title_of(runtime), tooltip_of(runtime), {});
  for (const std::string& name : names) box->addItem(qt_text(name));
  Binding& binding = bound().add(runtime, box, names).by_default({names.front()});
  binding.for_field = [box, get = binding.get] { return box->currentIndex() == 0 ? Words() : get(); };
  connect(box, &QComboBox::currentIndexChanged, this, &QualityView::settings_changed);
}

void QualityView::add_files() {
  forget_with_model(add_paths(field(options_.plans), "none"));
  PathButton* others = forget_with_model(add_paths(field(options_.others), "none", true));
  const Workspace* workspace = &services().workspace;
  // A checkpoint that the user begins to compare with is one that they want to run too.
  connect(workspace, &Workspace::formats_changed, this, [workspace, others] {
    Words paths = others->paths();
    const std::optional<SourceSpec> compared = workspace->compared_spec();
    if (!compared || std::ranges::count(paths, compared->text) > 0) return;
    paths.push_back(compared->text);
    others->set_paths(std::move(paths));
  });
}

void QualityView::add_formats() {
  add_titled(field(options_.formats), formats_);
  list_formats(true);
  const auto get = [this] { return formats_->chosen() == listed_ ? Words{kAllFormats} : formats_->chosen(); };
  const auto set = [this](const Words& specs) {
    specs == Words{kAllFormats} ? list_formats(true) : formats_->choose(specs);
  };
  bound().add(field(options_.formats), get, set).for_field = [this] { return formats_->chosen(); };
  connect(formats_, &ChoiceButton::edited, this, &QualityView::settings_changed);
  connect(&services().workspace, &Workspace::formats_changed, this, [this] { list_formats(false); });
}

// A format that is added to the workspace is one that the user wants to see.
void QualityView::list_formats(bool chooses_all) {
  Words specs;
  Words chosen = formats_->chosen();
  for (const Format& format : services().workspace.formats()) {
    specs.push_back(value_text(format));
    if (chooses_all || std::ranges::count(listed_, specs.back()) == 0) chosen.push_back(specs.back());
  }
  formats_->set_choices(listed_ = specs, chosen);
  settings_changed();
}

void QualityView::add_activation_format(const std::optional<Format>& member, const QStringList& examples) {
  QComboBox* box =
      settings()->add_choice(title_of(field(member)), tooltip_of(field(member)), QStringList{""} + examples);
  box->setEditable(true);
  box->setCompleter(nullptr);
  box->setInsertPolicy(QComboBox::NoInsert);
  box->lineEdit()->setPlaceholderText("not quantized");
  const auto get = [box] {
    return box->currentText().trimmed().isEmpty() ? Words()
                                                  : Words{box->currentText().trimmed().toStdString()};
  };
  bound().add(field(member), get, [box](const Words& specs) { box->setEditText(qt_text(last_of(specs))); });
  connect(box, &QComboBox::currentTextChanged, this, &QualityView::settings_changed);
}

QWidget* QualityView::make_detail_card() {
  candidate_->setObjectName("candidate");
  candidate_->setAccessibleName("Candidate that is shown in detail");
  candidate_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  candidate_->setMinimumContentsLength(7);
  for (const auto& [view, button] : {std::pair<QWidget*, QWidget*>(map_, map_->make_menu_button()),
                                     {layers_, layers_->make_menu_button()},
                                     {roles_, roles_->make_menu_button()},
                                     {text_, text_->make_menu_button()},
                                     {methods_, methods_->make_menu_button()}}) {
    details_->addWidget(view);
    save_buttons_->addWidget(button);
  }
  save_buttons_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  Card* card = make_card(detail_tabs_, save_buttons_, details_);
  card->header()->insertWidget(card->header()->count() - 1, candidate_);
  connect(detail_tabs_, &QTabBar::currentChanged, this, &QualityView::draw_details);
  connect(candidate_, &QComboBox::activated, this, &QualityView::draw_details);
  connect(map_, &HeatMapView::cell_clicked, this, [this](Count row, Count column) {
    const HeatMap& map = map_->data();
    if (row >= map.y.names.size() || column >= map.x.names.size()) return;
    open_blamed(GroupBy::tensor,
                [role = map.y.names[row], layer = parse_count(map.x.names[column])](const NamedGroup& group) {
                  return printable(group.role) == role && group.layer == layer;
                });
  });
  connect(layers_, &Chart::point_clicked, this, [this](std::size_t, double x) {
    const Words& names = layers_->data().x.names;
    if (x < 0 || x >= static_cast<double>(names.size())) return;
    open_blamed(GroupBy::layer, [name = names[static_cast<std::size_t>(x)]](const NamedGroup& group) {
      return printable(split(group.name, '.').back()) == name;
    });
  });
  connect(roles_, &StackedBarsView::bar_clicked, this,
          [this](std::size_t bar) { open_group(roles_->data().bars[bar]); });
  return card;
}

void QualityView::prepare_for_start() {
  services().workspace.compared_spec() ? formats_->choose({}) : list_formats(true);
  settings_changed();
}

EvaluateOptions QualityView::asked() {
  const Workspace& workspace = services().workspace;
  bound().read_options();
  EvaluateOptions options = options_;
  options.model = {workspace.source_spec()};
  options.rules = workspace.rules();
  options.engine = workspace.engine();
  if (options.text.tokens) options.text.text.reset();
  // Another checkpoint may have other shapes, and under awq and gptq one matrix makes up for another.
  if (split_->currentIndex() == 0 && options.others.empty() &&
      std::ranges::none_of(options.chosen_methods(),
                           [](Method method) { return method == Method::awq || method == Method::gptq; }) &&
      options.formats.size() + options.plans.size() + options.mixtures.size() > 0) {
    options.by = "tensor";
    if (evaluation_seconds(options, model()) > kQuickSeconds) options.by.reset();
  }
  return options;
}

RunView::Request QualityView::request() {
  const EvaluateOptions options = asked();
  return {invocation_of(options), std::bind_front(run_evaluate, options), model(), options.engine.backend};
}

void QualityView::draw(bool is_new_run) {
  const Result nothing{.tables = {{}}};
  const Result& shown = result() ? *result() : nothing;
  const Table& table = shown.table("quality").table;
  const int before = candidate_->currentIndex();
  candidates_.clear();
  candidate_->clear();
  double highest = -1;
  for (std::size_t row = 1; row < table.rows; ++row) {
    candidate_->addItem(name_text(short_spec(candidates_.emplace_back(table.text(row, "candidate")))));
    if (table.number(row, "kl") > highest) candidate_->setCurrentIndex(candidate_->count() - 1);
    highest = std::fmax(highest, table.number(row, "kl"));
  }
  if (!is_new_run && before >= 0 && before < candidate_->count()) candidate_->setCurrentIndex(before);
  const Figure by_method = shown.figure("methods");
  methods_->show_figure(by_method);
  if (!by_method.has_data() && result() && detail_tabs_->currentIndex() == kMethodsTab)
    detail_tabs_->setCurrentIndex(0);
  detail_tabs_->setTabVisible(kMethodsTab, by_method.has_data());
  if (is_new_run && by_method.has_data() && shown.table("blame").table.rows == 0)
    detail_tabs_->setCurrentIndex(kMethodsTab);
  rows_->setTabEnabled(1, shown.table("blame").table.rows > 0);
  result() ? chart_->show_figure(shown.figure("quality"), !is_new_run) : chart_->show_data({});
  table_->show_table(shown, result() == nullptr ? "" : rows_->currentIndex() == 0 ? "quality" : "blame");
  draw_details();
}

void QualityView::draw_details() {
  const auto figure = [this](const char* name) {
    return result() && !candidates_.empty()
               ? result()->figure(name, candidates_[static_cast<std::size_t>(candidate_->currentIndex())])
               : Figure();
  };
  const Figure blame = figure("blame");
  map_->show_figure(blame);
  roles_->show_figure(blame);
  if (blame.has_data()) {
    layers_->show_figure(blame);
  } else {
    layers_->show_data({.placeholder = candidates_.empty()
                                           ? " "
                                           : "This run was not split, which takes longer. Set “Split KL by” "
                                             "to layer or role, and run again."});
  }
  const bool shows_text = detail_tabs_->currentIndex() == kTextTab;
  const bool shows_methods = detail_tabs_->currentIndex() == kMethodsTab;
  candidate_->setVisible(!candidates_.empty() && !shows_methods);
  const int shown =
      details_->indexOf(shows_text                                        ? static_cast<QWidget*>(text_)
                        : shows_methods                                   ? static_cast<QWidget*>(methods_)
                        : std::holds_alternative<HeatMap>(blame.plot)     ? static_cast<QWidget*>(map_)
                        : std::holds_alternative<StackedBars>(blame.plot) ? static_cast<QWidget*>(roles_)
                                                                          : layers_);
  text_->show_figure(shows_text ? figure("text") : Figure());
  details_->setCurrentIndex(shown);
  save_buttons_->setCurrentIndex(shown);
}

void QualityView::choose_candidate(const std::string& label) {
  const auto found = std::ranges::find(candidates_, label);
  if (found == candidates_.end()) return;
  candidate_->setCurrentIndex(static_cast<int>(found - candidates_.begin()));
  draw_details();
}

void QualityView::open_group(const std::string& name) {
  const Arguments& arguments = result()->table("blame").command.arguments;
  if (name.empty() || !arguments.contains("by")) return;
  open_blamed(EvaluateOptions{.by = arguments.at("by").back()}.group_by(), [name](const NamedGroup& group) {
    return group.name == name || printable(group.name) == name;
  });
}

void QualityView::open_blamed(GroupBy by, const std::function<bool(const NamedGroup&)>& is_wanted) {
  if (!shows_open_model() || candidates_.empty()) return;
  const Invocation command = result()->tables.front().command;
  attempt([&] {
    if (const auto tensor = turn_to_blamed_tensor(services(), command,
                                                  candidates_[candidate_->currentIndex()], by, is_wanted))
      open_tensor(*tensor);
  });
}

}  // namespace quantscope::ui
