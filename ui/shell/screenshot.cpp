#include "ui/shell/screenshot.h"

#include <QBuffer>
#include <QEventLoop>
#include <QTimer>

#include "engine/core/error.h"
#include "ui/shell/main_window.h"

namespace quantscope::ui {

void save_screenshot(MainWindow& window, const QString& path, const Workspace& workspace) {
  check_writable(path.toStdString(), {});
  // A result can change the layout, and a new layout can ask for a new heat map.
  constexpr int kQuietChecks = 3;
  QEventLoop loop;
  QTimer check;
  int quiet = 0;
  check.callOnTimeout([&] {
    quiet = window.is_settled() ? quiet + 1 : 0;
    if (quiet == kQuietChecks) loop.quit();
  });
  check.start(10);
  loop.exec();
  if (!window.error().isEmpty()) throw Error(window.error().toStdString());

  QBuffer png;
  window.grab().save(&png, "PNG");
  save_file(png.data().toStdString(), path.toStdString(), workspace.source()->catalog().files);
}

}  // namespace quantscope::ui
