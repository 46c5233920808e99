#include "ui/shell/screenshot.h"

#include <QBuffer>
#include <QEventLoop>
#include <QTimer>

#include "engine/core/error.h"
#include "ui/shell/main_window.h"
#include "ui/shell/page_tabs.h"

namespace quantscope::ui {

void save_screenshot(MainWindow& window, const std::string& path, const Workspace& workspace) {
  check_writable(path, {});
  QEventLoop loop;
  // A result can change the layout, and a new layout can ask for a new heat map, so one quiet moment is not
  // enough.
  constexpr int kQuietTicks = 3;
  QTimer watch;
  watch.callOnTimeout(&loop, [&, quiet = 0]() mutable {
    quiet = window.pages().is_settled() ? quiet + 1 : 0;
    if (quiet == kQuietTicks) loop.quit();
  });
  watch.start(8);
  loop.exec();
  if (!window.error().isEmpty()) throw Error(window.error().toStdString());

  QBuffer png;
  window.grab().save(&png, "PNG");
  save_file(png.data().toStdString(), path, workspace.source()->catalog().files);
}

}  // namespace quantscope::ui
