#include "ui/pages/plan/plan_exports.h"

#include "engine/analyses/export/export_command.h"
#include "engine/analyses/plan/plan_report.h"
#include "ui/state/engine_call.h"

namespace quantscope::ui {

PlanExports::PlanExports(Services& services) : services_(services) {
  using enum ExportKind;
  layout()->addItem(new QSpacerItem(0, 8));
  add(make_label("Hand it on", "title"));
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

void PlanExports::offer(std::shared_ptr<const Plan> plan, Paths inputs) {
  plan_ = std::move(plan);
  inputs_ = std::move(inputs);
  setEnabled(plan_ != nullptr);
  const auto& source = services_.workspace.source();
  arguments_->setVisible(source && source->catalog().is_gguf);
}

void PlanExports::export_as(ExportKind kind) {
  const auto write = [plan = plan_, kind, dtype = dtype_named(dtype_->currentText().toStdString()),
                      engine = services_.workspace.engine()](const auto& path, const Paths& inputs,
                                                             const JobControl& control) {
    const ExportRequest request{plan->recipe(), path, kind, dtype, inputs};
    EngineCall call({}, control);
    Execution& execution = call.start(engine, export_work(plan->source->catalog(), request.recipe));
    ExportOutcome outcome = export_model(*plan->source, request, execution);
    append(outcome.notes, outcome.warnings);
    return name_text(join(texts_of(outcome.notes), " "));
  };
  services_.exporter.save(this, qt_text(suggested_export_name(plan_->source->catalog(), kind)), inputs_,
                          write);
}

}  // namespace quantscope::ui
