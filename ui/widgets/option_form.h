#pragma once

#include <QWidget>

#include "engine/core/spec.h"

namespace quantscope::ui {

// A control for each option of a registry entry, so that nobody has to know the spec syntax.
class OptionForm : public QWidget {
  Q_OBJECT

 public:
  OptionForm();

  // An option with no value takes its fallback.
  void show_options(const std::vector<OptionInfo>& options, const OptionValues& values = {});
  [[nodiscard]] const OptionValues& values() const { return values_; }

 Q_SIGNALS:
  void edited();

 private:
  QWidget* make_choice(const OptionInfo& option);
  QWidget* make_real(const OptionInfo& option);
  void set_value(const std::string& key, const QString& value);

  OptionValues values_;
};

}  // namespace quantscope::ui
