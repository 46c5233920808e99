#pragma once

#include "ui/pages/page.h"
#include "ui/widgets/settings_column.h"

class QTabBar;
class QStackedWidget;

namespace quantscope::ui {

// A page within a page, with settings of its own that go into the outer page's side card.
class View : public Page {
  Q_OBJECT

 public:
  View(const QString& name, std::string command);

  [[nodiscard]] Settings* settings() const { return settings_; }
  // Called when a setting that it shares with the other views has changed.
  virtual void settings_changed() { invalidate(); }

 protected:
  // Adds the control for a number whose every change is measured at once.
  template <class T>
  NumberControl* add_live_number(const T& member) {
    return follow(bound().add_number(member));
  }

 private:
  NumberControl* follow(NumberControl* control);

  Settings* settings_ = new Settings;
};

class TabbedPage : public Page {
  Q_OBJECT

 public:
  // `above` and `below` are the settings that all views share, or null. `wide` is one that lies under the
  // views.
  TabbedPage(const QString& name, QWidget* above, QWidget* below, QWidget* wide = nullptr);

  void add_view(View* view, const QString& title);
  void settings_changed();

  [[nodiscard]] TablePanel* main_table() const override { return view().main_table(); }
  [[nodiscard]] QString error() const override { return view().error(); }
  [[nodiscard]] bool is_current() const override { return view().is_current(); }

  [[nodiscard]] bool uses_selection() const override { return true; }
  [[nodiscard]] std::vector<Page*> views() override { return {views_.begin(), views_.end()}; }
  [[nodiscard]] const Page& shown_view() const override { return view(); }
  void choose_view(const Page& view) override;

 protected:
  void refresh() override {}

 private:
  [[nodiscard]] View& view() const;
  void show_view(int index);

  QTabBar* tabs_;
  QStackedWidget* stack_;
  Settings* own_settings_;
  std::vector<View*> views_;
};

}  // namespace quantscope::ui
