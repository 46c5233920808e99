#pragma once

#include <QFrame>

class QLabel;
class QPushButton;

namespace quantscope::ui {

// A warning or an error in the page, with one thing to do about it. It is hidden while it has no text.
class Banner : public QFrame {
  Q_OBJECT

 public:
  // The role is "warning" or "error". Without an action there is no button.
  explicit Banner(const char* role, const QString& action = {});

  // Adds a button before the banner's action.
  QPushButton* add_button(const QString& text);
  void set_text(const QString& text);
  void set_action(const QString& action);
  void set_role(const char* role);
  [[nodiscard]] QString text() const;

 Q_SIGNALS:
  void acted();

 private:
  QLabel* label_;
  QPushButton* button_;
};

}  // namespace quantscope::ui
