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

void Bindings::describe(OptionFields fields) {
  fields_ = std::move(fields);
  for (OptionField& field : fields_) {
    field.is_in_window = !field.title.empty();
    defaults_[field.name] = field.text();
  }
}

const OptionField& Bindings::field_at(const void* member) const {
  const auto found = std::ranges::find(fields_, member,
                                       [](const OptionField& field) -> const void* { return field.member; });
  if (found == fields_.end()) throw std::logic_error("a control is bound to a member that has no field");
  return *found;
}

NumberControl* Bindings::add_number_control(const OptionField& field) {
  NumberControl* control = make_number_control(field);
  add(field, control);
  return control;
}

void Bindings::read_options() const {
  for (const Binding& binding : all_) {
    if (binding.key.field != nullptr) binding.key.field->read(binding.for_field());
  }
}

Binding& Bindings::add(const SettingKey& key, std::function<Words()> get,
                       std::function<void(const Words&)> set) {
  const Words initial = get();
  Binding& added = all_.emplace_back(Binding{key, get, std::move(set), initial, {}, std::move(get)});
  if (key.field == nullptr) return added.by_default(initial);
  return added.by_default(key.field->kind == OptionField::Kind::flag ? Words{"off"} : defaults_[key.name]);
}

Binding& Bindings::add(const SettingKey& key, NumberControl* control) {
  Binding& added = add(
      key, [control] { return control->text().isEmpty() ? Words() : Words{control->text().toStdString()}; },
      [control](const Words& values) { control->set_text(qt_text(last_of(values))); });
  if (key.field == nullptr) return added;
  // The control reads a number as people type it, and hands it on as the command line spells it.
  added.for_field = [control, &field = *key.field, by_default = defaults_[key.name]]() -> Words {
    if (control->isHidden() || (control->text().isEmpty() && by_default.empty())) return by_default;
    if (field.count_parser != nullptr) return {control->text().toStdString()};
    return {field.type == OptionField::Type::whole ? value_text(control->count())
                                                   : value_text(control->value())};
  };
  return added;
}

Binding& Bindings::add(const SettingKey& key, QCheckBox* box) {
  return add(
      key, [box] { return Words{box->isChecked() ? "on" : "off"}; },
      [box](const Words& values) { box->setChecked(place_of(values, {"off", "on"}) == 1); });
}

Binding& Bindings::add(const SettingKey& key, QPlainTextEdit* lines) {
  return add(
      key, [lines] { return lines_of(*lines); },
      [lines](const Words& values) { lines->setPlainText(qt_text(join(values, "\n"))); });
}

Binding& Bindings::add(const SettingKey& key, ChoiceButton* button) {
  return add(
      key, [button] { return button->chosen(); }, [button](const Words& values) { button->choose(values); });
}

Binding& Bindings::add(const SettingKey& key, QComboBox* box, const Words& values) {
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
  return add(key, get, [box, choices](const Words& wanted) {
    if (box->isEditable()) return box->setEditText(qt_text(last_of(wanted)));
    if (wanted.empty() || box->count() == 0) return;
    box->setCurrentIndex(place_of(wanted, choices()));
    Q_EMIT box->activated(box->currentIndex());
  });
}

Binding& Bindings::add(const SettingKey& key, QTabBar* tabs, const Words& values) {
  return add(
      key, [tabs, values] { return Words{values[static_cast<std::size_t>(tabs->currentIndex())]}; },
      [tabs, values](const Words& wanted) { tabs->setCurrentIndex(place_of(wanted, values)); });
}

PageSettings Bindings::values() const {
  PageSettings settings;
  for (const Binding& binding : all_) settings[binding.key.name] = binding.get();
  return settings;
}

void Bindings::reset() const {
  PageSettings settings;
  for (const Binding& binding : all_) settings[binding.key.name] = binding.initial;
  apply(settings);
}

Words Bindings::apply(const PageSettings& settings) const {
  Words refused;
  for (const Binding& binding : all_) {
    const Words wanted =
        settings.contains(binding.key.name) ? settings.at(binding.key.name) : binding.implied(settings);
    try {
      if (wanted != binding.get()) binding.set(wanted);
    } catch (const Error&) {
      refused.push_back(binding.key.name + ' ' + join(wanted, " "));
    }
  }
  return refused;
}

void bind_scope(Bindings& bindings, QComboBox* scope, const OptionField& tensor) {
  bindings.add("scope", scope, {"model", "tensor"}).implied = [&tensor](const PageSettings& settings) {
    return Words{settings.contains(tensor.name) ? "tensor" : "model"};
  };
}

QString title_of(const OptionField& field) {
  return qt_text(field.title);
}

QString tooltip_of(const OptionField& field) {
  return qt_text(field.hint.empty() ? field.help : field.hint);
}

NumberControl* make_number_control(const OptionField& field) {
  return new NumberControl(title_of(field), tooltip_of(field), qt_text(last_of(field.text())), field.slide);
}

}  // namespace quantscope::ui
