#include "ui/shell/screenshot.h"

#include <QBuffer>
#include <QEventLoop>

#include "engine/core/error.h"
#include "ui/shell/main_window.h"
#include "ui/shell/settle_watch.h"

namespace quantscope::ui {

void save_screenshot(MainWindow& window, const QString& path, const Workspace& workspace) {
  check_writable(path.toStdString(), {});
  QEventLoop loop;
  const SettleWatch watch(window.pages());
  QObject::connect(&watch, &SettleWatch::settled, &loop, &QEventLoop::quit);
  loop.exec();
  if (!window.error().isEmpty()) throw Error(window.error().toStdString());

  QBuffer png;
  window.grab().save(&png, "PNG");
  save_file(png.data().toStdString(), path.toStdString(), workspace.source()->catalog().files);
}

}  // namespace quantscope::ui
