#include "ui/pages/quality/model_run_view.h"

#include <QBoxLayout>
#include <QLabel>

#include "engine/checkpoints/synthetic/sample_lm.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/path_button.h"

namespace quantscope::ui {
namespace {

QString rough_duration(double seconds) {
  if (seconds < 5) return "a few seconds";
  if (seconds < 100) return QString("about %1 seconds").arg(5 * qRound(seconds / 5));
  if (seconds < 6000) return QString("about %1 minutes").arg(qRound(seconds / 60));
  return QString("about %1 hours").arg(seconds / 3600, 0, 'f', 0);
}

bool is_no_language_model(const Workspace& workspace) {
  return workspace.source() && architecture_name(workspace.source()->catalog()).empty();
}

}  // namespace

ModelRunView::ModelRunView(const QString& name, std::string command, Services& services)
    : RunView(name, std::move(command), services),
      offer_(new Banner("warning", "Run")),
      estimate_(make_paragraph("fine")) {
  offer_->setObjectName("offer");
  estimate_->setObjectName("estimate");
  body()->addWidget(offer_);
  add_warning({});
  Workspace* workspace = &services.workspace;
  connect(offer_, &Banner::acted, this,
          [this, workspace] { is_no_language_model(*workspace) ? workspace->open(kSampleLm) : run(); });
  connect(workspace, &Workspace::model_replaced, this, [this] { show_run(nullptr); });
  for (const auto change : {&Workspace::source_changed, &Workspace::backend_changed})
    connect(workspace, change, this, &ModelRunView::settings_changed);
}

void ModelRunView::show_run(const SavedResult* saved) {
  offer_->set_text({});
  RunView::show_run(saved);
}

void ModelRunView::settings_changed() {
  RunView::settings_changed();
  // An estimate reads the model's settings, which a page that is out of sight need not do.
  if (!isVisible()) return;
  try {
    const QString time = rough_duration(seconds());
    estimate_->setText("A run takes " + time + " on this processor.");
    if (!offer_->text().isEmpty())
      offer_->set_text("This runs the model, which takes " + time + " on this processor.");
  } catch (const Error&) {
    estimate_->clear();  // Run will say what is wrong.
  }
}

void ModelRunView::refresh() {
  if (!services().workspace.source()) return;
  if (is_no_language_model(services().workspace)) {
    offer_->set_action("Open sample-lm");
    return offer_->set_text(
        "This page runs a language model, and the open source has no config.json or GGUF header that names "
        "one.");
  }
  bool is_quick = false;
  if (!attempt([&] { is_quick = seconds() <= kQuickSeconds; })) return;
  offer_->set_action("Run");
  offer_->set_text(is_quick ? "" : "…");
  settings_changed();
  if (is_quick) run();
}

void ModelRunView::run() {
  offer_->set_text({});
  RunView::run();
}

void ModelRunView::showEvent(QShowEvent* event) {
  RunView::showEvent(event);
  if (error().isEmpty()) settings_changed();
}

PathButton* ModelRunView::add_paths(const OptionField& field, const QString& without, bool takes_folders) {
  PathButton* button = ui::add_paths(*settings(), bound(), field, without, takes_folders);
  connect(button, &PathButton::edited, this, &ModelRunView::settings_changed);
  return button;
}

PathButton* ModelRunView::forget_with_model(PathButton* button) {
  connect(&services().workspace, &Workspace::model_replaced, button, [button] { button->set_paths({}); });
  return button;
}

void ModelRunView::add_text(const TextOptions& text) {
  add_paths(field(text.text), "built-in");
  forget_with_model(add_paths(field(text.tokens), "from the text"));
  add_setting(bound().add_number(text.windows));
  add_setting(bound().add_number(text.context));
}

void ModelRunView::add_calibration(const CalibrationOptions& calibration) {
  add_paths(field(calibration.text), "none");
  add_setting(bound().add_number(calibration.windows));
}

void ModelRunView::add_run_controls() {
  add_run_button();
  settings()->add(estimate_);
}

const std::shared_ptr<const TensorSource>& ModelRunView::model() const {
  if (!services().workspace.source()) throw Error("No model is open.");
  return services().workspace.source();
}

bool ModelRunView::shows_open_model() const {
  return result() &&
         result()->tables.front().command.arguments.at("model") == Words{services().workspace.source_spec()};
}

void ModelRunView::open_tensor(std::size_t tensor) {
  if (!shows_open_model() || tensor >= model()->catalog().tensors.size()) return;
  services().workspace.select_tensor(tensor);
  Q_EMIT tensor_opened();
}

}  // namespace quantscope::ui
