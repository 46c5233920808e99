#pragma once

#include <QWidget>

#include "ui/state/workspace.h"

class QComboBox;
class QSpinBox;

namespace quantscope::ui {

class OptionForm;

// Opens a new random tensor whenever one of its controls moves.
class GeneratePanel : public QWidget {
  Q_OBJECT

 public:
  explicit GeneratePanel(Workspace& workspace);

  void generate();

 private:
  void show_distribution();

  Workspace& workspace_;
  QComboBox* distribution_;
  QSpinBox* rows_;
  QSpinBox* columns_;
  QSpinBox* seed_;
  OptionForm* options_;
};

}  // namespace quantscope::ui
