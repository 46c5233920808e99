#include "ui/pages/plan/plan_controls.h"

#include <QCheckBox>
#include <QPlainTextEdit>

#include "engine/analyses/plan/ties.h"
#include "engine/core/quantities.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/path_button.h"

namespace quantscope::ui {

PlanControls::PlanControls(const Workspace& workspace, Bindings& bindings, const PlanOptions& options)
    : workspace_(workspace),
      bits_(add(bindings.add_number(options.bits))),
      size_(add(bindings.add_number(options.size))),
      runtime_(add_choice("Formats", "Those of a runtime, or those in the bar above", {})) {
  for (const std::string& name : plan_runtime_names()) runtime_->addItem(qt_text(name));
  runtime_->addItem("those in the bar");
  add_calibration(bindings, options);
  rules_ = add_lines(bindings.field(options.fixed), "*embed*=q8_0", 3);
  ties_ = add_lines(bindings.field(options.ties), "*.q_proj.*, *.k_proj.*", 2);
  tie_embeddings_ = add(new QCheckBox("Tie the embeddings"));
  tie_experts_ = add(new QCheckBox("Tie each layer's experts"));

  for (const auto& [control, other] : {std::pair(bits_, size_), {size_, bits_}}) {
    connect(control, &NumberControl::edited, this, [this, other = other] {
      const QSignalBlocker quiet(other);
      other->set_text({});
      other->show_automatic(QString());
      Q_EMIT edited();
    });
  }
  connect(runtime_, &QComboBox::currentIndexChanged, this, &PlanControls::edited);
  for (QCheckBox* box : {tie_embeddings_, tie_experts_})
    connect(box, &QCheckBox::toggled, this, &PlanControls::edited);
  pause_.setSingleShot(true);
  pause_.setInterval(400);
  pause_.callOnTimeout(this, &PlanControls::edited);
  bind(bindings, options);
}

void PlanControls::add_calibration(Bindings& bindings, const PlanOptions& options) {
  calibration_ = add_paths(*this, bindings, bindings.field(options.method.calibration.text), "none");
  // These say how the text is used, so they appear with it.
  auto* details = add(new Settings);
  const OptionField& method = bindings.field(options.method.name);
  QComboBox* methods = details->add_choice(method);
  methods->setCurrentText(qt_text(name_of(kBestMethod)));
  bindings.add(method, methods).by_default({name_of(kBestMethod)});
  for (const Count* number : {&options.method.calibration.windows, &options.method.context})
    connect(details->add(bindings.add_number(*number)), &NumberControl::edited, this, &PlanControls::edited);
  auto* refine = details->add(new QCheckBox(title_of(bindings.field(options.refine))));
  refine->setToolTip(tooltip_of(bindings.field(options.refine)));
  bindings.add(bindings.field(options.refine), refine);
  details->hide();
  connect(calibration_, &PathButton::edited, this, [this, details] {
    details->setVisible(!calibration_->paths().empty());
    Q_EMIT edited();
  });
  connect(methods, &QComboBox::currentIndexChanged, this, &PlanControls::edited);
  connect(refine, &QCheckBox::toggled, this, &PlanControls::edited);
}

QPlainTextEdit* PlanControls::add_lines(const OptionField& option, const QString& example, int lines) {
  layout()->addItem(new QSpacerItem(0, 4));
  add(make_label(title_of(option), "title"));
  QPlainTextEdit* field = add(make_lines_field(title_of(option), example, lines));
  field->setToolTip(tooltip_of(option));
  connect(field, &QPlainTextEdit::textChanged, &pause_, qOverload<>(&QTimer::start));
  connect(field, &QPlainTextEdit::textChanged, this, &PlanControls::editing);
  return field;
}

void PlanControls::bind(Bindings& bindings, const PlanOptions& options) {
  Words choices = plan_runtime_names();
  choices.emplace_back("own");
  Binding& formats = bindings.add("formats", runtime_, choices);
  formats.initial = {};  // reset_for() has chosen
  formats.implied = [this, &own = bindings.field(options.formats).name,
                     &runtime = bindings.field(options.runtime).name](const PageSettings& settings) {
    if (settings.contains(own)) return Words{"own"};
    return settings.contains(runtime) ? settings.at(runtime)
                                      : Words{default_runtime(workspace_.source()->catalog())};
  };
  bindings.add(bindings.field(options.fixed), rules_);
  const auto set_ties = [this](Words ties) {
    tie_embeddings_->setChecked(std::erase(ties, kTieEmbeddings) > 0);
    tie_experts_->setChecked(std::erase(ties, kTieExperts) > 0);
    ties_->setPlainText(qt_text(join(ties, "\n")));
  };
  bindings.add(bindings.field(options.ties), [this] { return ties(); }, set_ties);
}

Words PlanControls::ties() const {
  Words all = lines_of(*ties_);
  if (tie_embeddings_->isChecked()) all.emplace_back(kTieEmbeddings);
  if (tie_experts_->isChecked()) all.emplace_back(kTieExperts);
  return all;
}

void PlanControls::reset_for(const Catalog& catalog) {
  const QSignalBlocker quiet(this);
  calibration_->set_paths({});
  rules_->clear();
  show_examples(catalog);
  ties_->clear();
  if (!size_->text().isEmpty()) size_->set_text({});
  runtime_->setCurrentText(qt_text(default_runtime(catalog)));
  pause_.stop();
}

void PlanControls::aim_at_runtime() {
  if (runtime_->currentIndex() == 0 && workspace_.source() &&
      run_obstacle(workspace_.source()->catalog()).empty())
    runtime_->setCurrentText(kLlamaCpp);
}

// The examples are made of this model's names, so that they match something.
void PlanControls::show_examples(const Catalog& catalog) {
  const auto first_found = [&](std::initializer_list<const char*> words) {
    for (const char* word : words) {
      if (std::ranges::any_of(catalog.tensors, [&](const TensorInfo& info) {
            return info.name.find(word) != std::string::npos;
          }))
        return QString("*%1*").arg(word);
    }
    return QString("*");
  };
  rules_->setPlaceholderText("such as " + first_found({"embed", "embd", "wte", "down"}) + "=q8_0");
  ties_->setPlaceholderText("such as " + first_found({"q_proj", "attn_q", "query", "c_attn"}) + ", " +
                            first_found({"k_proj", "attn_k", "key", "c_proj"}));
}

void PlanControls::set_size(Count bytes) {
  size_->set_text(QString::number(bytes));
}

void PlanControls::show_budget(Count bytes, double bits) {
  bits_->show_automatic(bits);
  size_->show_automatic(qt_text(short_bytes(bytes)));
}

PlanOptions PlanControls::completed(PlanOptions options) const {
  const std::string runtime = runtime_->currentText().toStdString();
  if (runtime_->currentIndex() == runtime_->count() - 1) {
    options.formats = OptionValue<std::vector<Format>>::text(workspace_.formats());
  } else if (const Catalog& catalog = workspace_.source()->catalog();
             runtime != default_runtime(catalog) || (catalog.is_gguf && run_obstacle(catalog).empty())) {
    options.runtime = runtime;
  }
  if (options.size) options.bits.reset();
  options.source = {workspace_.source_spec()};
  if (!options.method.calibration.text) {
    options.importance = workspace_.importance_spec();
    options.method = {};
    options.refine = false;
  }
  if (options.method.name == name_of(kBestMethod)) options.method.name.reset();
  options.rules = workspace_.rules();
  options.engine = workspace_.engine();
  return options;
}

}  // namespace quantscope::ui
