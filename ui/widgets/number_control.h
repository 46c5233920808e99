#pragma once

#include <QWidget>
#include <optional>

#include "engine/core/option_fields.h"

class QLineEdit;
class QSlider;

namespace quantscope::ui {

// A number that is typed or dragged. The slider covers the usual values; any other can be typed.
class NumberControl : public QWidget {
  Q_OBJECT

 public:
  // An empty text leaves the value to the engine.
  NumberControl(const QString& title, const QString& help, const QString& text,
                std::optional<Slide> slide = {});

  // Shows the value that applies while the field is empty.
  void show_automatic(double value);
  void show_automatic(const QString& text);
  [[nodiscard]] QString text() const;
  void set_text(const QString& text);

  // These throw, naming the control, when the text is no such number.
  [[nodiscard]] double value() const;
  [[nodiscard]] Count count() const;

 Q_SIGNALS:
  void edited();
  void entered();

 private:
  void add_slider(const QString& title);
  void place_slider(double value);
  [[noreturn]] void reject(const char* expected) const;

  QLineEdit* field_;
  QSlider* slider_ = nullptr;
  std::optional<Slide> slide_;
};

// Takes a decimal point or a decimal comma, but not 1,500, which could be either.
std::optional<double> parse_typed_number(const QString& text);

}  // namespace quantscope::ui
