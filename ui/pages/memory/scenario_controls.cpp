#include "ui/pages/memory/scenario_controls.h"

#include <QCheckBox>
#include <QLineEdit>

#include "ui/models/qt_text.h"
#include "ui/widgets/number_control.h"

namespace quantscope::ui {

ScenarioControls::ScenarioControls(Bindings& bindings, const MemoryOptions& options) {
  const OptionField& scenario = bindings.field(options.scenario);
  scenario_ = add_choice(title_of(scenario), tooltip_of(scenario),
                         {"Full training", "LoRA", "QLoRA", "Serving", "Weights and state"});
  Words names = kScenarioNames;
  names.emplace_back("none");
  bindings.add(scenario, scenario_, names).by_default({"none"}).for_field = [this] {
    return kind() ? Words{kScenarioNames[static_cast<std::size_t>(*kind())]} : Words();
  };
  lack_ = add(make_paragraph("fine"));

  details_ = add(new Settings);
  const auto add_number = [&](const std::optional<Count>& member, Count usual) {
    NumberControl* control = details_->add(bindings.add_number(member));
    control->show_automatic(QString::number(usual));
    connect(control, &NumberControl::edited, this, &ScenarioControls::edited);
    return control;
  };
  add_number(options.batch, 1);
  add_number(options.context, 0)
      ->show_automatic(QString("%1, or its limit").arg(MemoryOptions::kUsualContext));
  precision_ = details_->add_choice(bindings.field(options.precision));
  bindings.add(bindings.field(options.precision), precision_).by_default({"mixed"});
  rank_ = add_number(options.rank, MemoryOptions::kUsualRank);
  const OptionField& kv = bindings.field(options.kv);
  kv_ = details_->add_choice(title_of(kv), tooltip_of(kv), {"", "f16", "f32", "fp8-e4m3", "q8_0", "q4_0"});
  kv_->setEditable(true);
  kv_->setCompleter(nullptr);
  kv_->setInsertPolicy(QComboBox::NoInsert);
  kv_->lineEdit()->setPlaceholderText("The precision");
  bindings.add(kv, kv_).for_field = [this] {
    return kv_->currentText().trimmed().isEmpty() || kind() != Scenario::Kind::serve
               ? Words()
               : Words{kv_->currentText().toStdString()};
  };
  add_number(options.devices, 1);
  add_number(options.zero_stage, 0);
  const OptionField& checkpoints = bindings.field(options.has_checkpoints);
  checkpoints_ = details_->add(new QCheckBox(title_of(checkpoints)));
  checkpoints_->setToolTip(tooltip_of(checkpoints));
  bindings.add(checkpoints, checkpoints_);

  connect(scenario_, &QComboBox::currentIndexChanged, this, &ScenarioControls::show_used);
  for (const QComboBox* box : {scenario_, precision_, kv_})
    connect(box, &QComboBox::currentTextChanged, this, &ScenarioControls::edited);
  connect(checkpoints_, &QCheckBox::toggled, this, &ScenarioControls::edited);
  show_used();
}

void ScenarioControls::offer_scenarios(const Catalog* model) {
  has_config_ = false;
  lack_->setText("To count activations or the KV cache, open a language model or just its config.json.");
  try {
    has_config_ =
        model != nullptr && !architecture_name(*model).empty() && !model_shape(*model).layers.empty();
  } catch (const Error& failure) {
    lack_->setText("Activations and the KV cache are not counted, because " +
                   qt_text(printable(failure.what())) + ".");
  }
  show_used();
}

std::optional<Scenario::Kind> ScenarioControls::kind() const {
  if (!has_config_ || scenario_->currentIndex() >= std::ssize(kScenarioNames)) return std::nullopt;
  return static_cast<Scenario::Kind>(scenario_->currentIndex());
}

void ScenarioControls::show_used() {
  using enum Scenario::Kind;
  scenario_->parentWidget()->setVisible(has_config_);
  lack_->setVisible(!has_config_);
  details_->setVisible(kind().has_value());
  rank_->setVisible(kind() == lora || kind() == qlora);
  kv_->parentWidget()->setVisible(kind() == serve);
  checkpoints_->setVisible(kind() != serve);
}

void ScenarioControls::drop_unused(MemoryOptions& options) const {
  if (!kind() || options.precision == "mixed") options.precision.reset();
  if (!kind() || kind() == Scenario::Kind::serve) options.has_checkpoints = false;
  if (!kind())
    options.batch = options.context = options.rank = options.zero_stage = options.devices = std::nullopt;
}

}  // namespace quantscope::ui
