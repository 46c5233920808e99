#include "ui/pages/plan/plan_exports.h"

#include "engine/analyses/export/export_command.h"
#include "engine/analyses/plan/plan_report.h"
#include "ui/state/engine_call.h"

namespace quantscope::ui {

PlanExports::PlanExports(Services& services) : services_(services) {
  using enum ExportKind;
  layout()->addItem(new QSpacerItem(0, 8));
  add(make_label("Hand it on", "title"));
  for_runtime_ = add_button("Export for a runtime…", {}, [this] { export_as(restored, true); });
  for_runtime_->setObjectName("Export for a runtime");
  add_button("Save the plan…", "As JSON, which the export command reads", [this] {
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
  ExportOptions described;
  Bindings table;
  table.describe(described.fields());
  dtype_ = add_choice(table.field(described.dtype));
  offer(nullptr, {});
}

QPushButton* PlanExports::add_button(const QString& text, const QString& help,
                                     const std::function<void()>& action) {
  QPushButton* button = add(make_button(text));
  button->setToolTip(help);
  connect(button, &QPushButton::clicked, this, action);
  return button;
}

void PlanExports::offer(std::shared_ptr<const Plan> plan, Paths inputs, const MethodOptions& method) {
  method_ = method;
  plan_ = std::move(plan);
  inputs_ = std::move(inputs);
  setEnabled(plan_ != nullptr);
  const Runtime* runtime = plan_ ? plan_->runtime.get() : nullptr;
  for_runtime_->setEnabled(runtime != nullptr);
  if (plan_)
    for_runtime_->setText("Export for " + (runtime != nullptr ? qt_text(runtime->name()) : "a runtime") +
                          "…");
  for_runtime_->setToolTip(runtime != nullptr
                               ? "The quantized model, at the plan's size, as that runtime loads it"
                               : "Open a language model, and choose a runtime's formats above");
  const auto& source = services_.workspace.source();
  arguments_->setVisible(source && source->catalog().is_gguf);
}

void PlanExports::export_as(ExportKind kind, bool is_for_runtime) {
  ExportRequest asked{
      .recipe = plan_->recipe(), .kind = kind, .runtime = is_for_runtime ? plan_->runtime : nullptr};
  if (!is_for_runtime) asked.dtype = dtype_named(dtype_->currentText().toStdString());
  const auto write = [asked, source = plan_->source,
                      method = kind != ExportKind::llama_quantize ? method_ : MethodOptions(),
                      engine = services_.workspace.engine()](const auto& path, const Paths& inputs,
                                                             const JobControl& control) {
    EngineCall call({}, control);
    ExportRequest request = asked;
    request.output = path;
    request.inputs = inputs;
    Notices notes;
    add_calibration(request, source, method, call, notes, notes);
    Execution& execution = call.start(engine, export_work(source->catalog(), request));
    ExportOutcome outcome = export_model(*source, request, execution);
    append(outcome.notes, notes);
    append(outcome.notes, outcome.warnings);
    return name_text(join(texts_of(outcome.notes), " "));
  };
  services_.exporter.save(this, qt_text(suggested_export_name(plan_->source->catalog(), asked)), inputs_,
                          write);
}

}  // namespace quantscope::ui
