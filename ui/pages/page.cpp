#include "ui/pages/page.h"

#include <QResizeEvent>

#include "engine/core/error.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/settings_column.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {

Page::Page(const QString& name, std::string command)
    : command_(std::move(command)),
      body_(new QVBoxLayout(this)),
      finding_(make_paragraph("finding")),
      error_(new Banner("error")) {
  setObjectName(name);
  finding_->setObjectName("finding");
  finding_->setAlignment(Qt::AlignLeft | Qt::AlignTop);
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
  if (result_ && !result_->is_partial) reserve_finding(finding_->minimumHeight());
  if (warning_ != nullptr)
    warning_->set_text(result_ ? qt_text(join(texts_of(result_->warnings), "\n")) : "");
  if (notes_ == nullptr) return;
  notes_->setText(result_ ? notes_text(*result_) : "");
  notes_->setVisible(!notes_->text().isEmpty());
}

// The finding keeps the greatest height that it has needed, so that what lies below does not move to and fro.
void Page::reserve_finding(int least) {
  finding_->setMinimumHeight(0);
  const int needed = isVisible() ? finding_->heightForWidth(finding_->width()) : 0;
  finding_->setMinimumHeight(std::max({least, needed, 2 * finding_->fontMetrics().lineSpacing()}));
}

void Page::resizeEvent(QResizeEvent* event) {
  if (event->size().width() != event->oldSize().width()) reserve_finding(0);
}

void Page::set_tools(Tools tools) {
  tools_ = std::move(tools);
  Q_EMIT tools_changed();
}

void Page::add_side_card(std::initializer_list<QWidget*> settings) {
  auto* left = new QVBoxLayout;
  left->setSpacing(body_->spacing());
  while (body_->count() > 0) {
    const int stretch = body_->stretch(0);
    const std::unique_ptr<QLayoutItem> item(body_->takeAt(0));
    left->addWidget(item->widget(), stretch);
  }
  auto* row = new QHBoxLayout;
  row->setSpacing(8);
  row->addLayout(left, 1);
  row->addWidget(make_side_card(settings));
  body_->addLayout(row, 1);
}

void Page::announce_result(bool is_abridged) {
  if (result_ && !result_->is_partial && (is_current() || has_runs())) Q_EMIT result_made(is_abridged);
}

Banner* Page::add_warning(const QString& action) {
  body_->addWidget(warning_ = new Banner("warning", action));
  return warning_;
}

QLabel* Page::add_notes() {
  body_->addWidget(notes_ = make_paragraph("fine"));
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
