#pragma once

#include <QPushButton>
#include <string>
#include <vector>

namespace quantscope::ui {

// Picks any number of names from a menu, and shows those that are picked.
class ChoiceButton : public QPushButton {
  Q_OBJECT

 public:
  // `without` is shown while none is picked.
  explicit ChoiceButton(QString without = "none");

  void set_choices(const std::vector<std::string>& names, const std::vector<std::string>& chosen);
  // Picks these names, and adds any that the menu lacks.
  void choose(const std::vector<std::string>& chosen);
  [[nodiscard]] std::vector<std::string> chosen() const;

 Q_SIGNALS:
  void edited();

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void show_chosen();

  QString without_;
};

}  // namespace quantscope::ui
