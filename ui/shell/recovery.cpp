#include "ui/shell/recovery.h"

#include <QDateTime>
#include <QDir>
#include <QElapsedTimer>
#include <QMenu>
#include <QUuid>

#include "engine/workspace/workspace_file.h"
#include "ui/pages/page.h"

namespace quantscope::ui {
namespace {

constexpr int kCopyMilliseconds = 400;
constexpr qsizetype kMostLeftCopies = 20;
constexpr const char* kOpenCopy = ".open.quantscope";
constexpr const char* kLeftCopy = ".left.quantscope";

}  // namespace

Recovery::Recovery(MainWindow& window, Services& services, const QString& folder)
    : window_(window),
      services_(services),
      folder_(folder),
      id_(QUuid::createUuid().toString(QUuid::Id128)),
      lock_(copy_path(kOpenCopy) + ".lock"),
      writing_(services.jobs) {
  tick_.setSingleShot(true);
  tick_.callOnTimeout(this, &Recovery::copy_if_changed);
}

QString Recovery::copy_path(const char* state) const {
  return folder_ + '/' + id_ + state;
}

QFileInfoList Recovery::copies(const char* state) const {
  return QDir(folder_).entryInfoList({'*' + QString(state)}, QDir::Files, QDir::Time);
}

void Recovery::start(const std::optional<std::string>& source) {
  const QString abandoned = claim_abandoned();
  QAction* restore = nullptr;
  qsizetype listed = 0;
  for (const QFileInfo& copy : copies(kLeftCopy)) {
    if (copy.filePath() == abandoned) {
      restore = offer(copy);
    } else if (++listed <= kMostLeftCopies) {
      offer(copy);
    } else {
      QFile::remove(copy.filePath());
    }
  }
  tick_.start(kCopyMilliseconds);
  if (restore != nullptr && !source) {
    connect(
        &window_.document(), &Document::opened, this,
        [this] { window_.show_notice("QuantScope did not close properly. This is where you were."); },
        Qt::SingleShotConnection);
    return restore->trigger();
  }
  services_.workspace.open(source.value_or("sample"));
  if (restore != nullptr)
    window_.show_notice("QuantScope did not close properly, and has kept what you were doing.", restore);
}

QAction* Recovery::offer(const QFileInfo& copy) {
  window_.unsaved_work_menu().setEnabled(true);
  return window_.unsaved_work_menu().addAction(
      copy.lastModified().toString("yyyy-MM-dd hh:mm:ss"), this,
      [this, path = copy.filePath().toStdString()] { window_.document().open(path, Document::Kind::copy); });
}

// They are renamed, so one that crashes the window comes back by itself only once.
QString Recovery::claim_abandoned() {
  QString newest;
  for (const QFileInfo& copy : copies(kOpenCopy)) {
    QLockFile lock(copy.filePath() + ".lock");
    lock.setStaleLockTime(0);
    const QString left = folder_ + '/' + copy.baseName() + kLeftCopy;
    if (lock.tryLock() && QFile::rename(copy.filePath(), left) && newest.isEmpty()) newest = left;
  }
  return newest;
}

SavedWorkspace Recovery::copy() const {
  const Document& document = window_.document();
  SavedWorkspace workspace = document.gather();
  if (!document.file_has_changed()) workspace.copy_of = document.path();
  return workspace;
}

void Recovery::copy_if_changed() {
  const Document& document = window_.document();
  const Mark now{document.edits(), services_.results.revision(), window_.page().shown_view().command(),
                 document.path()};
  const bool is_bare_sample = !copied_ && services_.workspace.source_spec() == "sample" &&
                              document.path().empty() && !document.holds_unsaved_work();
  if (!services_.workspace.source() || is_bare_sample || now == copied_)
    return tick_.start(kCopyMilliseconds);
  if (!lock_.isLocked() && QDir().mkpath(folder_)) lock_.tryLock();

  const auto work = [this, now, workspace = copy(),
                     path = copy_path(kOpenCopy).toStdString()](const JobContext& job) -> Delivery {
    QElapsedTimer clock;
    clock.start();
    write_workspace(workspace, path, {}, job.control.stop);
    // A large workspace is copied less often.
    return [this, now, pause = static_cast<int>(5 * clock.elapsed())] {
      copied_ = now;
      tick_.start(std::max(pause, kCopyMilliseconds));
    };
  };
  writing_.run({work, [this](const JobFailure& failure) {
                  const bool is_cancelled = failure.kind == JobFailure::Kind::cancelled;
                  tick_.start(is_cancelled ? kCopyMilliseconds : 20 * kCopyMilliseconds);
                  if (!is_cancelled && !std::exchange(has_warned_, true))
                    window_.show_notice("Your work would not come back after a crash: " + failure.message);
                }});
}

void Recovery::finish() {
  tick_.stop();
  services_.jobs.stop_and_wait();
  if (services_.workspace.source() && window_.document().holds_unsaved_work()) {
    QDir().mkpath(folder_);
    write_workspace(copy(), copy_path(kLeftCopy).toStdString(), {});
  }
  QFile::remove(copy_path(kOpenCopy));
}

}  // namespace quantscope::ui
