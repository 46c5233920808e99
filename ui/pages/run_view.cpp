#include "ui/pages/run_view.h"

#include "engine/workspace/commands.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/parts.h"

namespace quantscope::ui {

RunView::RunView(const QString& name, std::string command, Services& services)
    : View(name, std::move(command)),
      services_(services),
      slot_(services.jobs),
      outdated_(new Banner("warning", "Run again")) {
  body()->addWidget(outdated_);
  connect(outdated_, &Banner::acted, this, &RunView::run);
}

void RunView::show_run(const SavedResult* saved) {
  slot_.clear();
  running_ = {};
  outdated_->set_text({});
  set_failure(std::nullopt);
  set_summary(saved != nullptr ? "A saved run · " + qt_text(saved->origin()) : "");
  set_result(nullptr);
  if (saved == nullptr) {
    draw(true);
    return invalidate();
  }
  bindings().apply(saved->command().arguments);
  attempt([this] { running_ = request(); });
  running_.command = saved->command();
  cancel_refresh();
  set_result(saved->result);
  draw(true);
  settings_changed();
}

void RunView::settings_changed() {
  set_failure(std::nullopt);
  if (running_.command.command.empty()) return;
  bool is_same = false;
  try {
    const Request next = request();
    is_same = ask_the_same(next.command, running_.command) && next.source == running_.source &&
              next.backend == running_.backend;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): Run will say what is wrong.
  }
  outdated_->set_action("Run again");
  outdated_->set_text(is_same ? "" : "The settings differ from those of this run.");
}

NumberControl* RunView::add_setting(NumberControl* control) {
  connect(control, &NumberControl::edited, this, &RunView::settings_changed);
  connect(control, &NumberControl::entered, this, &RunView::run);
  return settings()->add(control);
}

void RunView::add_run_button() {
  connect(settings()->add(make_button("Run", "primary")), &QPushButton::clicked, this, &RunView::run);
}

void RunView::hold(const QString& reason) {
  cancel_refresh();
  outdated_->set_action("Run");
  outdated_->set_text(reason);
}

void RunView::run() {
  outdated_->set_text({});
  const auto show = [this](const SharedResult& made, const QString& summary) {
    const bool is_new_run = !result() || result()->tables.front().command != made->tables.front().command;
    set_summary(summary);
    set_result(made);
    draw(is_new_run);
    announce_result();
  };
  attempt([&] {
    running_ = request();
    slot_.run({command_job(services_.workspace, running_.call, show, running_.pace),
               [this](const JobFailure& failure) { set_failure(failure); }, running_.runs_alone});
  });
}

}  // namespace quantscope::ui
