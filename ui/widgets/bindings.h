// A page's controls by the names under which a workspace stores them. Where a control stands for an option of
// the page's command, that is its name, so the options of a command can set the page.
#pragma once

#include <optional>

#include "engine/workspace/command_words.h"

class QCheckBox;
class QComboBox;
class QPlainTextEdit;
class QTabBar;

namespace quantscope::ui {

class ChoiceButton;
class NumberControl;

struct Binding {
  std::string key;
  std::function<Words()> get;
  std::function<void(const Words&)> set;  // throws where the control cannot show that
  Words initial;
  std::function<Words(const PageSettings&)> implied;  // by settings that lack the key
  std::function<Words()> alternatives;                // each shows other charts or tables

  // Where the command's default is not the page's.
  Binding& by_default(Words values);
  // A report goes through these, or with none given through all.
  Binding& reported(const Words& values = {});

  std::function<Words()> choices;
};

class Bindings {
 public:
  // The reference lasts until the next is added.
  Binding& add(const std::string& key, std::function<Words()> get, std::function<void(const Words&)> set);
  Binding& add(const std::string& key, NumberControl* control);
  Binding& add(const std::string& key, QCheckBox* box);
  Binding& add(const std::string& key, QPlainTextEdit* field);
  Binding& add(const std::string& key, ChoiceButton* button);
  // A value for each item or tab. Without any, items are stored as their data, or else their text.
  Binding& add(const std::string& key, QComboBox* box, const Words& values = {});
  Binding& add(const std::string& key, QTabBar* tabs, const Words& values);

  [[nodiscard]] const std::vector<Binding>& all() const { return all_; }
  [[nodiscard]] PageSettings values() const;
  void reset() const;
  // Gives the options and values that no control could take.
  Words apply(const PageSettings& settings) const;  // NOLINT(modernize-use-nodiscard)

 private:
  std::vector<Binding> all_;
};

inline std::string last_of(const Words& values) {
  return values.empty() ? "" : values.back();
}

// Throws where it is not among them.
int place_of(const Words& values, const Words& choices);

// A choice between the whole model and the selected tensor.
void bind_scope(Bindings& bindings, QComboBox* scope);

// Two tabs: a summary, and every row.
void bind_summary(Bindings& bindings, QTabBar* rows);

}  // namespace quantscope::ui
