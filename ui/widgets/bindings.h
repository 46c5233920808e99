// Ties a page's controls to the fields of its options, and to the settings that a workspace stores.
#pragma once

#include <QString>
#include <deque>

#include "engine/workspace/saved_workspace.h"

class QCheckBox;
class QComboBox;
class QPlainTextEdit;
class QTabBar;

namespace quantscope::ui {

class ChoiceButton;
class NumberControl;

// What a control is stored under: a field of the page's options, or a word for what only the window has.
struct SettingKey {
  SettingKey(const OptionField& its_field) : name(its_field.name), field(&its_field) {}
  SettingKey(const char* word) : name(word) {}

  std::string name;
  const OptionField* field = nullptr;
};

struct Binding {
  SettingKey key;
  std::function<Words()> get;             // The control's state, even where it is half typed.
  std::function<void(const Words&)> set;  // Throws where the control cannot show that.
  Words initial;
  // Gives the state for settings that lack the key, as those of a command line do.
  std::function<Words(const PageSettings&)> implied;
  // Gives the state as the field reads it. Throws, naming the control, when it makes no sense.
  std::function<Words()> for_field;

  Binding& by_default(Words values);
};

class Bindings {
 public:
  // Takes the field table of the page's options, which must still have their defaults.
  void describe(OptionFields fields);
  // Returns the field of one of those options' members.
  template <class T>
  [[nodiscard]] const OptionField& field(const T& member) const {
    return field_at(&member);
  }

  // Makes and binds the control for a number, with its field's title, tooltip, slider and present value.
  template <class T>
  NumberControl* add_number(const T& member) {
    return add_number_control(field(member));
  }
  Binding& add(const SettingKey& key, std::function<Words()> get, std::function<void(const Words&)> set);
  Binding& add(const SettingKey& key, NumberControl* control);
  Binding& add(const SettingKey& key, QCheckBox* box);
  Binding& add(const SettingKey& key, QPlainTextEdit* lines);
  Binding& add(const SettingKey& key, ChoiceButton* button);
  // These take a value for each item or tab. Without any, items are stored as their data, or else their text.
  Binding& add(const SettingKey& key, QComboBox* box, const Words& values = {});
  Binding& add(const SettingKey& key, QTabBar* tabs, const Words& values);
  // Returns the binding that was added last.
  Binding& last() { return all_.back(); }

  // Sets the options from the controls. Throws when one of them holds something wrong.
  void read_options() const;
  [[nodiscard]] PageSettings values() const;
  void reset() const;
  // Returns the settings that no control could take.
  Words apply(const PageSettings& settings) const;  // NOLINT(modernize-use-nodiscard)

 private:
  [[nodiscard]] const OptionField& field_at(const void* member) const;
  NumberControl* add_number_control(const OptionField& field);

  OptionFields fields_;
  Arguments defaults_;
  std::deque<Binding> all_;
};

QString title_of(const OptionField& field);
QString tooltip_of(const OptionField& field);
// Makes the control for a number without binding it, for one that several views share.
NumberControl* make_number_control(const OptionField& field);

inline std::string last_of(const Words& values) {
  return values.empty() ? "" : values.back();
}
// Returns the place of the last value among the choices. Throws when it is not among them.
int place_of(const Words& values, const Words& choices);
// Binds a choice between the whole model and the selected tensor, which this field names.
void bind_scope(Bindings& bindings, QComboBox* scope, const OptionField& tensor);

}  // namespace quantscope::ui
