#include "ui/shell/job_status.h"

#include <QProgressBar>
#include <cmath>

#include "ui/widgets/parts.h"

namespace quantscope::ui {
namespace {

QString time_left_text(double seconds) {
  return seconds < 100 ? QString("%1 s left").arg(std::ceil(seconds))
                       : QString("%1 min left").arg(std::round(seconds / 60));
}

}  // namespace

JobStatus::JobStatus(JobRunner& jobs) : jobs_(jobs), bar_(new QProgressBar), text_(make_label({}, "muted")) {
  bar_->setTextVisible(false);
  bar_->setFixedWidth(160);
  QPushButton* cancel = make_button("Cancel", "quiet");
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(0, 0, 6, 0);
  row->addWidget(bar_);
  row->addWidget(text_);
  row->addWidget(cancel);
  QSizePolicy policy = sizePolicy();
  policy.setRetainSizeWhenHidden(true);
  setSizePolicy(policy);
  hide();

  connect(cancel, &QPushButton::clicked, &jobs, &JobRunner::cancel_all);
  tick_.setInterval(150);
  tick_.callOnTimeout(this, &JobStatus::show_progress);
  connect(&jobs, &JobRunner::activity_changed, this, [this] {
    if (!jobs_.is_busy()) {
      tick_.stop();
      hide();
    } else if (!tick_.isActive()) {
      tick_.start();
    }
  });
}

void JobStatus::show_progress() {
  const JobRunner::Progress progress = jobs_.progress();
  bar_->setValue(static_cast<int>(progress.share * 100));
  text_->setText(QString("%1 %").arg(bar_->value()) +
                 (progress.seconds_left ? " · " + time_left_text(*progress.seconds_left) : ""));
  show();
}

}  // namespace quantscope::ui
