#pragma once

#include "engine/formats/optimizers.h"
#include "ui/state/command_line.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/settings_column.h"

namespace quantscope::ui {

class NumberControl;
class PickList;

// Which optimizers, and with which options.
class OptimizerChoice : public Settings {
  Q_OBJECT

 public:
  OptimizerChoice();

  void bind(Bindings& bindings) const;
  // Throws when a setting is wrong, or none is picked.
  [[nodiscard]] std::vector<Optimizer> optimizers() const;

 Q_SIGNALS:
  void edited();

 private:
  PickList* list_;
  std::map<std::string, NumberControl*> options_;
};

inline std::size_t optimizer_colour(const std::string& spec) {
  return parse_optimizer(spec).place_in_registry;
}

void add_optimizer_options(CommandArguments& arguments, const std::vector<Optimizer>& optimizers);

}  // namespace quantscope::ui
