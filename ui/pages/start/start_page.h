#pragma once

#include "ui/pages/page.h"
#include "ui/state/services.h"

class QListWidget;
class QMenu;
class QPushButton;

namespace quantscope::ui {

// Offers the usual questions, each with its steps, and the models that are at hand.
class StartPage : public Page {
  Q_OBJECT

 public:
  static constexpr const char* kCommand = "start";

  explicit StartPage(Services& services);

  void use_menus(QMenu* open, QMenu* compare);
  [[nodiscard]] TablePanel* main_table() const override { return nullptr; }
  // Enables the steps that lead to a view for which this is true.
  void offer_steps(const std::function<bool(const std::string& command)>& is_offered);

 Q_SIGNALS:
  // The command is that of a view, or `report`.
  void step_chosen(const std::string& command);

 protected:
  void refresh() override;
  void hideEvent(QHideEvent* event) override;

 private:
  QLayout* make_questions();
  void take_step(const std::string& command);
  QLayout* make_sources();
  QListWidget* make_source_list(const QString& name);

  Services& services_;
  JobSlot listing_;
  QLabel* model_;
  QLabel* about_model_;
  QPushButton* open_;
  QPushButton* compare_ = nullptr;
  QListWidget* recent_;
  QListWidget* cached_;
  std::vector<std::pair<std::string, QPushButton*>> steps_;
};

}  // namespace quantscope::ui
