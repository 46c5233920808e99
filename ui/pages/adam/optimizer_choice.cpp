#include "ui/pages/adam/optimizer_choice.h"

#include "engine/core/error.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/pick_list.h"

namespace quantscope::ui {

OptimizerChoice::OptimizerChoice() {
  std::vector<PickList::Entry> entries;
  for (const OptimizerEntry& entry : optimizer_registry())
    entries.push_back({entry.name, qt_text(entry.description), true});
  list_ = add(new PickList("Optimizers", entries));
  connect(list_, &PickList::edited, this, &OptimizerChoice::edited);
  for (const OptimizerEntry& entry : optimizer_registry()) {
    for (const OptionInfo& option : entry.options) {
      if (options_.contains(option.key)) continue;
      options_[option.key] =
          add(new NumberControl(qt_text(option.label), qt_text(option.help), qt_text(option.fallback)));
      connect(options_[option.key], &NumberControl::edited, this, &OptimizerChoice::edited);
    }
  }
}

void OptimizerChoice::bind(Bindings& bindings, const std::vector<Optimizer>& optimizers) const {
  for (const auto& [key, control] : options_) bindings.add(key.c_str(), control);
  // A command's specs have their options in them.
  const auto pick = [this](const Words& specs) {
    Words names;
    for (const std::string& spec : specs) {
      const Words parts = split(parse_optimizer(spec).canonical, ':');
      names.push_back(parts.front());
      for (std::size_t i = 1; i < parts.size(); ++i) {
        const Words option = split(parts[i], '=');
        options_.at(option.front())->set_text(qt_text(option.back()));
      }
    }
    list_->pick(names);
  };
  bindings.add(
              bindings.field(optimizers), [this] { return list_->picked(); }, pick)
      .for_field = [this] { return specs(); };
}

Words OptimizerChoice::specs() const {
  OptionValues values;
  for (const auto& [key, control] : options_) values[key] = std::to_string(control->count());
  std::vector<std::string> specs;
  for (const std::string& name : list_->picked())
    specs.push_back(compose_spec(
        name, values, std::ranges::find(optimizer_registry(), name, &OptimizerEntry::name)->options));
  if (specs.empty()) throw Error("Choose at least one optimizer.");
  return specs;
}

std::size_t optimizer_colour(const std::string& spec) {
  return static_cast<std::size_t>(std::ranges::find(optimizer_registry(),
                                                    lower_case(trim(split(spec, ':').front())),
                                                    &OptimizerEntry::name) -
                                  optimizer_registry().begin());
}

}  // namespace quantscope::ui
