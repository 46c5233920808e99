#pragma once

#include "engine/analyses/watch/watch_command.h"
#include "ui/pages/tabbed_page.h"
#include "ui/state/services.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {

class ChartGroup;
class PathButton;

// Follows the log of a training run while it grows.
class WatchView : public View {
 public:
  explicit WatchView(Services& services);

  [[nodiscard]] TablePanel* main_table() const override { return table_; }
  void follow_log(const std::string& path);

 protected:
  void refresh() override;

 private:
  void clear(const std::string& placeholder);
  void choose_tensor(const std::optional<std::string>& name);
  void show_rows();

  Services& services_;
  JobSlot slot_;
  WatchOptions options_;
  std::optional<FileStamp> read_stamp_;
  bool is_reading_ = false;
  std::optional<std::string> tensor_;
  QLabel* title_;
  QPushButton* worst_;
  ChartGroup* charts_;
  QTabBar* rows_;
  TablePanel* table_;
  PathButton* log_;
};

}  // namespace quantscope::ui
