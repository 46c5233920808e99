// Says, again and again, that the page has come to rest.
#pragma once

#include <QTimer>

#include "ui/shell/page_tabs.h"

namespace quantscope::ui {

class SettleWatch : public QTimer {
  Q_OBJECT

 public:
  explicit SettleWatch(const PageTabs& pages) {
    // A result can change the layout, and a new layout can ask for a new heat map.
    constexpr int kQuietTicks = 3;
    callOnTimeout(this, [this, &pages, quiet = 0]() mutable {
      quiet = pages.is_settled() ? quiet % kQuietTicks + 1 : 0;
      if (quiet == kQuietTicks) Q_EMIT settled();
    });
    start(8);
  }

 Q_SIGNALS:
  void settled();
};

}  // namespace quantscope::ui
