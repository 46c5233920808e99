// Does to a window whatever a user could, at random, and does not wait for any of it.
#pragma once

#include <random>

#include "tests/ui/window_driver.h"

class QDialog;

namespace quantscope::test {

class RandomUser {
 public:
  // It opens those sources, and saves into that folder.
  RandomUser(WindowDriver& app, unsigned seed, QStringList sources, QString folder)
      : app_(app), random_(seed), sources_(std::move(sources)), folder_(std::move(folder)) {}

  // Says what it did.
  QString act();
  void close_dialogs();

 private:
  int below(qsizetype bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }
  template <class List>
  auto any_of(const List& items) {
    return items[below(items.size())];
  }
  QPoint point_in(const QWidget& widget);
  QString answer(QDialog& dialog);
  QString use_menu();
  QString use_control(QWidget& scope);
  void gesture(QWidget& plot);

  WindowDriver& app_;
  std::mt19937 random_;
  QStringList sources_;
  QString folder_;
};

}  // namespace quantscope::test
