#pragma once

#include "engine/analyses/memory/memory_command.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/settings_column.h"

namespace quantscope::ui {

// The settings of a scenario. Each is shown only in the scenarios that use it.
class ScenarioControls : public Settings {
  Q_OBJECT

 public:
  // The bindings describe these options.
  ScenarioControls(Bindings& bindings, const MemoryOptions& options);

  // A scenario needs a model with a config. Without one, only weights and state are counted.
  void offer_scenarios(const Catalog* model);
  [[nodiscard]] std::optional<Scenario::Kind> kind() const;
  // Removes from the options, which must have been read, what the scenario does not use.
  void drop_unused(MemoryOptions& options) const;

 Q_SIGNALS:
  void edited();

 private:
  void show_used();

  bool has_config_ = false;
  QComboBox* scenario_;
  QLabel* lack_;
  Settings* details_;
  QComboBox* precision_;
  NumberControl* rank_;
  QComboBox* kv_;
  QCheckBox* checkpoints_;
};

}  // namespace quantscope::ui
