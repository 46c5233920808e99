#pragma once

#include <QWidget>

#include "engine/results/figure_style.h"

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;
class QFormLayout;
class QLineEdit;

namespace quantscope::ui {

// The controls for the style of one figure.
class FigureForm : public QWidget {
  Q_OBJECT

 public:
  FigureForm(const Figure& figure, const FigureStyle& style);

  // Throws, naming the axis, when a range makes no sense.
  [[nodiscard]] FigureStyle chosen() const;

 Q_SIGNALS:
  void edited();

 private:
  struct AxisControls {
    QString name;
    AxisChoices choices;
    QLineEdit* label;
    QLineEdit* from;
    QLineEdit* to;
    QCheckBox* is_logarithmic;

    [[nodiscard]] AxisStyle chosen() const;
  };

  QLineEdit* make_field(const QString& name, const QString& text);
  QCheckBox* make_box(const QString& text, bool is_checked);
  void add_axis(const QString& name, const AxisChoices& choices, const AxisStyle& style);

  QFormLayout* form_;
  std::string own_title_;
  QComboBox* size_;
  QDoubleSpinBox* font_;
  QLineEdit* title_;
  QCheckBox* caption_;
  std::vector<AxisControls> axes_;
  std::vector<std::pair<std::string, QCheckBox*>> series_;
};

}  // namespace quantscope::ui
