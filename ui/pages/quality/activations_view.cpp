#include "ui/pages/quality/activations_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QSplitter>

#include "engine/analyses/quality/calibrate_command.h"
#include "engine/model/language_model.h"
#include "ui/charts/chart.h"
#include "ui/charts/heat_map_view.h"
#include "ui/widgets/choice_button.h"

namespace quantscope::ui {

ActivationsView::ActivationsView(Services& services)
    : ModelRunView("activations view", ActivationsOptions::kCommand, services),
      outliers_(new HeatMapView(services.exporter, "Outliers by layer and role")),
      channels_(new HeatMapView(services.exporter, "Channels by layer")),
      role_(new QComboBox),
      errors_(new Chart(services.exporter, "SQNR of each input")),
      table_(new TablePanel(services, make_label("Inputs", "title"), "Activations table")) {
  role_->setObjectName("role");
  role_->setAccessibleName("Matrix whose input channels are shown");
  role_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  Card* channels = make_card(make_label("Channels", "title"), channels_->make_menu_button(), channels_);
  channels->header()->insertWidget(channels->header()->count() - 1, role_);
  QWidget* maps = make_splitter(Qt::Horizontal, {{make_card(make_label("Outliers by layer and role", "title"),
                                                            outliers_->make_menu_button(), outliers_),
                                                  52},
                                                 {channels, 48}});
  QWidget* errors = make_splitter(
      Qt::Horizontal,
      {{make_card(make_label("SQNR of each input", "title"), errors_->make_menu_button(), errors_), 36},
       {table_, 64}});
  body()->addWidget(make_splitter(Qt::Vertical, {{maps, 50}, {errors, 50}}), 1);
  add_notes();

  bound().describe(options_.fields());
  add_settings();
  connect(role_, &QComboBox::activated, this, &ActivationsView::draw_channels);
  connect(outliers_, &HeatMapView::cell_clicked, this, [this](Count row, Count column) {
    const int role = role_->findText(qt_text(outliers_->data().y.names[row]));
    if (role >= 0 && column < outliers_->data().columns) role_->setCurrentIndex(role);
    draw_channels();
  });
  connect(table_, &TablePanel::row_activated, this, [this](std::size_t row) {
    if (shows_open_model())
      attempt([&] {
        open_tensor(model()->catalog().index_of(result()->tables.front().table.text(row, "tensor")));
      });
  });
}

void ActivationsView::add_settings() {
  auto* formats = add_titled(field(options_.formats), new ChoiceButton);
  formats->set_choices(
      {"int8:block=row", "int8", "fp8-e4m3:block=row", "fp8-e4m3", "mxfp8", "nvfp4", "mxfp4", "q8_0"},
      {"int8:block=row", "int8", "fp8-e4m3"});
  bound().add(field(options_.formats), formats);
  connect(formats, &ChoiceButton::edited, this, &ActivationsView::settings_changed);
  add_text(options_.text);
  add_calibration(options_.calibration);
  add_run_controls();
  QPushButton* save = settings()->add(make_button("Save importance…"));
  save->setToolTip(
      "Measures importance on the calibration text, or else on the text above, and loads it for all pages.\n"
      "A name that ends in .gguf gives an imatrix for llama.cpp.");
  connect(save, &QPushButton::clicked, this, [this] { attempt([this] { save_importance(); }); });
}

ActivationsOptions ActivationsView::asked() {
  bound().read_options();
  ActivationsOptions options = options_;
  options.model = {services().workspace.source_spec()};
  options.engine = services().workspace.engine();
  if (options.text.tokens) options.text.text.reset();
  return options;
}

RunView::Request ActivationsView::request() {
  const ActivationsOptions options = asked();
  return {invocation_of(options), std::bind_front(run_activations, options), model(), options.engine.backend};
}

void ActivationsView::draw(bool is_new_run) {
  const Result nothing{.tables = {{}}};
  const Result& shown = result() ? *result() : nothing;
  if (is_new_run) {
    const QString before = role_->currentText();
    role_->clear();
    for (const Figure& figure : shown.figures) {
      if (figure.name == "channels") role_->addItem(qt_text(figure.group));
    }
    role_->setCurrentIndex(role_->findText(before) >= 0 ? role_->findText(before) : role_->count() - 1);
    role_->setVisible(role_->count() > 0);
  }
  outliers_->show_figure(shown.figure("outliers"), !is_new_run);
  result() ? errors_->show_figure(shown.figure("errors"), !is_new_run)
           : errors_->show_data({.placeholder = " "});
  table_->show_table(shown);
  draw_channels();
}

void ActivationsView::draw_channels() {
  channels_->show_figure(result() ? result()->figure("channels", role_->currentText().toStdString())
                                  : Figure());
}

void ActivationsView::save_importance() {
  const ActivationsOptions shown = asked();
  CalibrateOptions options{.model = shown.model, .engine = shown.engine};
  options.text = shown.calibration.text ? shown.calibration.as_text(shown.text.context) : shown.text;
  options.calibration.windows = options.text.windows;
  load_language_model(model(), shown.text.context);  // It throws if the model cannot be run.
  Workspace& workspace = services().workspace;
  services().exporter.ask(
      this, "importance.safetensors", [=, this, &workspace](const std::string& path) mutable {
        options.output = path;
        const auto write = [options, inputs = workspace.shared_inputs()](
                               const std::filesystem::path&, const Paths&, const JobControl& job) {
          EngineCall call(inputs, job);
          const Result made = run_calibrate(options, call);
          return qt_text(join(texts_of(made.notes), " ") + ' ' + join(texts_of(made.warnings), " "));
        };
        services().exporter.write(path, {}, write, [&workspace, path, source = workspace.source()] {
          if (workspace.source() == source) workspace.load_importance(path);
        });
      });
}

}  // namespace quantscope::ui
