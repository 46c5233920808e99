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

std::optional<SavedResult> Page::result() const {
  SavedResult shown = new_result(command_);
  for (const TablePanel* panel : findChildren<TablePanel*>()) {
    std::optional<SavedTable> table = panel->saved_table();
    if (!table) return std::nullopt;
    shown.tables.push_back(std::move(*table));
  }
  QString finding = finding_->text();
  if (const auto* warning = findChild<Banner*>("warning"); warning != nullptr && !has_runs())
    finding += '\n' + warning->text();
  shown.finding = finding.trimmed().toStdString();
  if (const auto* notes = findChild<QLabel*>("notes")) shown.notes = notes->text().toStdString();
  return shown;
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
