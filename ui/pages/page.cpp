#include "ui/pages/page.h"

#include "engine/core/error.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {

Page::Page(const QString& name, std::string command)
    : command_(std::move(command)),
      body_(new QVBoxLayout(this)),
      finding_(make_paragraph("finding")),
      error_(new Banner("error")) {
  setObjectName(name);
  finding_->setObjectName("finding");
  body_->setContentsMargins(12, 8, 12, 10);
  body_->setSpacing(8);
  body_->addWidget(finding_);
  body_->addWidget(error_);
  connect(error_, &Banner::acted, this, [this] {
    if (needs_reload_) {
      Q_EMIT reload_requested();
    } else {
      retry();
    }
  });
  refresh_timer_.setSingleShot(true);
  connect(&refresh_timer_, &QTimer::timeout, this, [this] {
    stale_ = false;
    refresh();
  });
}

void Page::set_result(SharedResult result) {
  result_ = std::move(result);
  finding_->setText(result_ ? qt_text(result_->finding) : "");
  if (warning_ != nullptr)
    warning_->set_text(result_ ? qt_text(join(texts_of(result_->warnings), "\n")) : "");
  if (notes_ == nullptr) return;
  notes_->setText(result_ ? notes_text(*result_) : "");
  notes_->setVisible(!notes_->text().isEmpty());
}

void Page::announce_result(bool is_abridged) {
  if (result_ && !result_->is_partial && (is_current() || has_runs())) Q_EMIT result_made(is_abridged);
}

Banner* Page::add_warning(const QString& action) {
  body_->addWidget(warning_ = new Banner("warning", action));
  return warning_;
}

QLabel* Page::add_notes(const char* role) {
  body_->addWidget(notes_ = make_paragraph(role));
  notes_->setObjectName("notes");
  return notes_;
}

QString notes_text(const Result& result) {
  Notices notes = result.notes;
  std::erase_if(notes, [](const Notice& note) { return note.kind == NoticeKind::backend; });
  return name_text(join(texts_of(notes), " "));
}

void Page::cancel_refresh() {
  stale_ = false;
  refresh_timer_.stop();
}

QString Page::error() const {
  return error_->text();
}

void Page::invalidate() {
  stale_ = true;
  if (isVisible()) refresh_timer_.start(0);
}

void Page::set_summary(const QString& summary) {
  summary_ = summary;
  Q_EMIT summary_changed();
}

void Page::set_failure(const std::optional<JobFailure>& failure) {
  error_->set_text(failure ? failure->message : QString());
  if (!failure) return;
  using enum JobFailure::Kind;
  needs_reload_ = failure->kind == source_changed;
  error_->set_role(failure->kind == cancelled ? "warning" : "error");
  error_->set_action(needs_reload_ ? "Reload" : failure->kind == lasting ? "" : "Try again");
}

bool Page::attempt(const std::function<void()>& action) {
  try {
    action();
    set_failure(std::nullopt);
    return true;
  } catch (const Error& failure) {
    set_failure(JobFailure{qt_text(failure.what()), JobFailure::Kind::lasting});
    return false;
  }
}

void Page::showEvent(QShowEvent* /*event*/) {
  if (stale_) refresh_timer_.start(0);
}

}  // namespace quantscope::ui
