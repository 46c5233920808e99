#pragma once

#include <QTimer>

#include "ui/state/workspace.h"
#include "ui/widgets/parts.h"

class QCheckBox;
class QPlainTextEdit;

namespace quantscope::ui {

// The include, exclude, keep and axis rules, applied when typing pauses.
class RulesEditor : public Popup {
  Q_OBJECT

 public:
  RulesEditor(QWidget* parent, Workspace& workspace);

 protected:
  void hideEvent(QHideEvent* event) override;

 private:
  QPlainTextEdit* add_field(const QString& title, const QString& example,
                            const std::vector<std::string>& lines);
  void apply();

  Workspace& workspace_;
  QVBoxLayout* column_;
  QPlainTextEdit* include_;
  QPlainTextEdit* exclude_;
  QPlainTextEdit* keep_;
  QPlainTextEdit* axes_;
  QCheckBox* presets_;
  QLabel* problem_;
  QTimer pause_;
};

}  // namespace quantscope::ui
