#include "ui/shell/recovery.h"

#include <QAction>
#include <QDir>
#include <QUuid>

#include "engine/core/error.h"
#include "engine/workspace/workspace_file.h"
#include "ui/pages/page.h"

namespace quantscope::ui {
namespace {

constexpr int kCopyMilliseconds = 400;

}  // namespace

Recovery::Recovery(MainWindow& window, Services& services, const QString& folder)
    : window_(window),
      services_(services),
      folder_(folder),
      path_(folder + "/open-" + QUuid::createUuid().toString(QUuid::Id128) + ".quantscope"),
      lock_(path_ + ".lock"),
      writing_(services.jobs) {
  tick_.setSingleShot(true);
  tick_.callOnTimeout(this, &Recovery::copy_if_changed);
  connect(window.resume_action(), &QAction::triggered, this,
          [this] { window_.document().open(last_path(), Document::Kind::copy); });
}

void Recovery::start(const std::optional<std::string>& source) {
  const bool has_died = claim_abandoned();
  window_.resume_action()->setEnabled(QFile::exists(last_path()));
  tick_.start(kCopyMilliseconds);
  if (has_died && !source) {
    connect(
        &window_.document(), &Document::opened, this,
        [this] { window_.show_notice("QuantScope did not close properly. This is where you were."); },
        Qt::SingleShotConnection);
    return window_.resume_action()->trigger();
  }
  services_.workspace.open(source.value_or("sample"));
  if (has_died)
    window_.show_notice("QuantScope did not close properly, and has kept what you were doing.",
                        window_.resume_action());
}

// It becomes the last state, so a workspace that crashes the window comes back only when it is asked for.
bool Recovery::claim_abandoned() {
  for (const QFileInfo& file : QDir(folder_).entryInfoList({"open-*.quantscope"}, QDir::Files, QDir::Time)) {
    QLockFile lock(file.filePath() + ".lock");
    lock.setStaleLockTime(0);
    if (lock.tryLock() &&
        std::rename(QFile::encodeName(file.filePath()), QFile::encodeName(last_path())) == 0)
      return true;
  }
  return false;
}

SavedWorkspace Recovery::copy() const {
  SavedWorkspace workspace = window_.document().gather();
  workspace.copy_of = window_.document().path().toStdString();
  return workspace;
}

void Recovery::copy_if_changed() {
  const Document& document = window_.document();
  const Mark now{document.edits(), services_.results.revision(), window_.page().shown_view().command(),
                 document.path()};
  const bool holds_work = copied_ || document.is_modified() || !document.path().isEmpty();
  if (!services_.workspace.source() || !holds_work || now == copied_) return tick_.start(kCopyMilliseconds);
  if (!lock_.isLocked() && QDir().mkpath(folder_)) lock_.tryLock();

  const auto work = [this, now, workspace = copy(),
                     path = path_.toStdString()](const JobContext& job) -> Delivery {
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
  if (services_.workspace.source() && window_.document().is_modified()) {
    QDir().mkpath(folder_);
    write_workspace(copy(), last_path().toStdString(), {});
  }
  QFile::remove(path_);
}

}  // namespace quantscope::ui
