#pragma once

#include <QWidget>
#include <optional>
#include <string>
#include <vector>

class QCheckBox;

namespace quantscope::ui {

// Picks any number of a registry's entries. Each has its series' colour, and says what it is while it is
// picked.
class PickList : public QWidget {
  Q_OBJECT

 public:
  struct Entry {
    std::string name;
    QString description;
    bool picked;
    std::optional<std::size_t> colour;  // By default, its place in the list.
  };

  PickList(const QString& title, const std::vector<Entry>& entries);
  [[nodiscard]] std::vector<std::string> picked() const;
  void pick(const std::vector<std::string>& names);

 Q_SIGNALS:
  void edited();

 private:
  std::vector<QCheckBox*> boxes_;
};

}  // namespace quantscope::ui
