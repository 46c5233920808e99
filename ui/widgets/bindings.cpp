#include "ui/widgets/bindings.h"

#include <QCheckBox>
#include <QComboBox>
#include <QPlainTextEdit>
#include <QTabBar>
#include <algorithm>

#include "engine/core/error.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/choice_button.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/parts.h"

namespace quantscope::ui {

int place_of(const Words& values, const Words& choices) {
  const auto found = std::ranges::find(choices, last_of(values));
  if (found == choices.end()) throw Error("no such choice");
  return static_cast<int>(found - choices.begin());
}

Binding& Binding::by_default(Words values) {
  implied = [values = std::move(values)](const PageSettings&) { return values; };
  return *this;
}

Binding& Binding::reported(const Words& values) {
  alternatives = choices;
  if (!values.empty()) alternatives = [values] { return values; };
  return *this;
}

Binding& Bindings::add(const std::string& key, std::function<Words()> get,
                       std::function<void(const Words&)> set) {
  const Words initial = get();
  return all_.emplace_back(Binding{key, std::move(get), std::move(set), initial}).by_default(initial);
}

Binding& Bindings::add(const std::string& key, NumberControl* control) {
  return add(
      key, [control] { return control->text().isEmpty() ? Words() : Words{control->text().toStdString()}; },
      [control](const Words& values) { control->set_text(qt_text(last_of(values))); });
}

Binding& Bindings::add(const std::string& key, QCheckBox* box) {
  return add(
      key, [box] { return Words{box->isChecked() ? "on" : "off"}; },
      [box](const Words& values) { box->setChecked(place_of(values, {"off", "on"}) == 1); });
}

Binding& Bindings::add(const std::string& key, QPlainTextEdit* field) {
  return add(
      key, [field] { return lines_of(*field); },
      [field](const Words& values) { field->setPlainText(qt_text(join(values, "\n"))); });
}

Binding& Bindings::add(const std::string& key, ChoiceButton* button) {
  return add(
      key, [button] { return button->chosen(); }, [button](const Words& values) { button->choose(values); });
}

Binding& Bindings::add(const std::string& key, QComboBox* box, const Words& values) {
  const auto choices = [box, values] {
    Words items = values;
    for (int i = 0; values.empty() && i < box->count(); ++i)
      items.push_back(
          (box->itemData(i).isValid() ? box->itemData(i).toString() : box->itemText(i)).toStdString());
    return items;
  };
  const auto get = [box, choices] {
    if (box->isEditable()) return Words{box->currentText().toStdString()};
    return box->count() == 0 ? Words() : Words{choices()[static_cast<std::size_t>(box->currentIndex())]};
  };
  Binding& added = add(key, get, [box, choices](const Words& wanted) {
    if (box->isEditable()) return box->setEditText(qt_text(last_of(wanted)));
    if (wanted.empty() || box->count() == 0) return;
    box->setCurrentIndex(place_of(wanted, choices()));
    Q_EMIT box->activated(box->currentIndex());
  });
  added.choices = choices;
  return added;
}

Binding& Bindings::add(const std::string& key, QTabBar* tabs, const Words& values) {
  Binding& added = add(
      key, [tabs, values] { return Words{values[static_cast<std::size_t>(tabs->currentIndex())]}; },
      [tabs, values](const Words& wanted) { tabs->setCurrentIndex(place_of(wanted, values)); });
  added.choices = [tabs, values] {
    Words enabled;
    for (int i = 0; i < tabs->count(); ++i) {
      if (tabs->isTabEnabled(i)) enabled.push_back(values[static_cast<std::size_t>(i)]);
    }
    return enabled;
  };
  return added;
}

PageSettings Bindings::values() const {
  PageSettings settings;
  for (const Binding& binding : all_) settings[binding.key] = binding.get();
  return settings;
}

void Bindings::reset() const {
  PageSettings settings;
  for (const Binding& binding : all_) settings[binding.key] = binding.initial;
  apply(settings);
}

Words Bindings::apply(const PageSettings& settings) const {
  Words refused;
  for (const Binding& binding : all_) {
    const Words wanted =
        settings.contains(binding.key) ? settings.at(binding.key) : binding.implied(settings);
    try {
      if (wanted != binding.get()) binding.set(wanted);
    } catch (const Error&) {
      refused.push_back(binding.key + ' ' + join(wanted, " "));
    }
  }
  return refused;
}

void bind_scope(Bindings& bindings, QComboBox* scope) {
  bindings.add("scope", scope, {"model", "tensor"}).implied = [](const PageSettings& settings) {
    return Words{settings.contains("--tensor") ? "tensor" : "model"};
  };
}

void bind_summary(Bindings& bindings, QTabBar* rows) {
  bindings.add("--summary", rows, {"on", "off"}).by_default({"off"}).reported();
}

}  // namespace quantscope::ui
