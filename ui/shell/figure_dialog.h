#pragma once

#include <QDialog>

#include "ui/state/services.h"

class QCheckBox;
class QLabel;
class QPushButton;

namespace quantscope::ui {

class Banner;
class FigureForm;

// Previews a figure in a style, saves it, and keeps that style in the workspace.
class FigureDialog : public QDialog {
  Q_OBJECT

 public:
  // `seen` has the zoom and the hidden series of the chart, which go before those of a kept style.
  FigureDialog(QWidget* parent, Services& services, const Figure& figure, const FigureStyle& seen);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  QLayout* make_buttons();
  void preview();
  void keep();
  void save(const QString& type);

  Services& services_;
  JobSlot drawing_;
  std::shared_ptr<const Figure> figure_;
  FigureStyle style_;
  FigureForm* form_;
  QLabel* picture_;
  QCheckBox* is_grey_;
  Banner* error_;
  std::vector<QPushButton*> actions_;
};

}  // namespace quantscope::ui
