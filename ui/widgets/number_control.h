#pragma once

#include <QWidget>
#include <optional>

#include "engine/core/count.h"

class QLineEdit;
class QSlider;

namespace quantscope::ui {

// A number that is typed or dragged. The slider covers the usual values; any other can be typed.
class NumberControl : public QWidget {
  Q_OBJECT

 public:
  struct Slide {
    enum class Scale : std::uint8_t { linear, whole, logarithmic };
    double low;
    double high;
    Scale scale = Scale::linear;
  };

  // With no text it is automatic.
  NumberControl(const QString& title, const QString& help, const QString& text,
                std::optional<Slide> slide = {});

  // What an empty field stands for now.
  void show_automatic(double value);
  void show_automatic(const QString& text);
  [[nodiscard]] QString text() const;
  void set_text(const QString& text);

  // These throw, naming the control, when the text is no such number.
  [[nodiscard]] std::optional<double> optional_value() const;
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
