#include "ui/pages/plan/plan_exports.h"

#include "engine/analyses/plan/plan_report.h"
#include "ui/state/engine_call.h"

namespace quantscope::ui {

PlanExports::PlanExports(Services& services) : services_(services) {
  using enum ExportOptions::Kind;
  layout()->addItem(new QSpacerItem(0, 8));
  add(make_label("Hand it on", "title"));
  add_button("Save the plan…", "As JSON, for quantscope-cli export --plan", [this] {
    services_.exporter.save(this, "plan.json", inputs_,
                            [plan = plan_](const auto& path, const Paths& inputs, const JobControl&) {
                              save_file(plan_text(*plan), path, inputs);
                              return QString();
                            });
  });
  add_button("Export restored values…", "A checkpoint with the plan's errors in it, to evaluate",
             [this] { export_as(restored); });
  add_button("Export packed…", "Codes and scales at the plan's size, which QuantScope opens",
             [this] { export_as(packed); });
  arguments_ = add_button("Export for llama-quantize…", "That program's arguments",
                          [this] { export_as(llama_quantize); });
  dtype_ = add_choice("Type", "Of the restored values", {"source", "f32", "f16", "bf16"});
  offer(nullptr, {});
}

QPushButton* PlanExports::add_button(const QString& text, const QString& help,
                                     const std::function<void()>& action) {
  QPushButton* button = add(make_button(text));
  button->setToolTip(help);
  connect(button, &QPushButton::clicked, this, action);
  return button;
}

void PlanExports::offer(std::shared_ptr<const Plan> plan, Paths inputs) {
  plan_ = std::move(plan);
  inputs_ = std::move(inputs);
  setEnabled(plan_ != nullptr);
  const auto& source = services_.workspace.source();
  arguments_->setVisible(source && source->catalog().is_gguf);
}

void PlanExports::export_as(ExportOptions::Kind kind) {
  const auto write = [plan = plan_, kind, dtype = dtype_named(dtype_->currentText().toStdString()),
                      backend = services_.workspace.backend()](const auto& path, const Paths& inputs,
                                                               const JobControl& control) {
    const ExportOptions options{plan->assignment(), path, kind, dtype, inputs};
    EngineCall call(backend, export_work(plan->source->catalog(), options.assignment), control);
    return name_text(join(texts_of(export_model(*plan->source, options, call.execution())), " "));
  };
  const Catalog& catalog = plan_->source->catalog();
  QString name = kind == ExportOptions::Kind::packed ? "packed" : "restored";
  if (!catalog.is_folder)
    name += catalog.is_gguf && kind == ExportOptions::Kind::restored ? ".gguf" : ".safetensors";
  services_.exporter.save(this, kind == ExportOptions::Kind::llama_quantize ? "types.txt" : name, inputs_,
                          write);
}

}  // namespace quantscope::ui
