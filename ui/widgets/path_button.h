#pragma once

#include <QPushButton>

#include "engine/core/option_fields.h"

namespace quantscope::ui {

class Bindings;
class Settings;

// Holds the paths of an option, and has a menu for choosing and removing them.
class PathButton : public QPushButton {
  Q_OBJECT

 public:
  // `without` is shown while there is no path.
  PathButton(const OptionField& field, QString without, bool takes_folders);

  [[nodiscard]] const Words& paths() const { return paths_; }
  void set_paths(Words paths);

 Q_SIGNALS:
  void edited();

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void show_paths();

  QString without_;
  Words paths_;
};

// Adds such a button to the settings, and binds it to its field.
PathButton* add_paths(Settings& settings, Bindings& bindings, const OptionField& field,
                      const QString& without, bool takes_folders = false);

}  // namespace quantscope::ui
