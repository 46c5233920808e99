#pragma once

#include "engine/formats/registry.h"
#include "ui/state/workspace.h"
#include "ui/widgets/parts.h"

class QComboBox;

namespace quantscope::ui {

class OptionForm;

// Edits one of the workspace's formats as the controls move or, without an index, adds one.
class FormatEditor : public Popup {
  Q_OBJECT

 public:
  FormatEditor(QWidget* parent, Workspace& workspace, std::optional<std::size_t> index);

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void show_entry(const std::string& spec);
  void check();
  void load_levels();
  [[nodiscard]] FormatSpec typed_spec() const;

  Workspace& workspace_;
  std::optional<std::size_t> index_;
  Format original_;               // It applies while the controls hold no valid format.
  std::optional<Format> format_;  // what the controls say, where that is valid and new
  QComboBox* entry_;
  QLabel* description_;
  OptionForm* options_;
  QLabel* problem_;
  QLabel* spec_;
  QPushButton* load_;
  QPushButton* button_;
};

}  // namespace quantscope::ui
