#include "ui/pages/run_view.h"

#include "engine/core/error.h"
#include "ui/state/result_text.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/number_control.h"

namespace quantscope::ui {

namespace {

// In what a saved run may have that the page's controls cannot be set to.
bool has_same_subject(const Words& saved, const Words& asked) {
  PageSettings ours = options_of(asked);
  PageSettings theirs = options_of(saved);
  return std::ranges::all_of(
      Words{"SOURCE", "--tensor", "--seed", "--scale", "--optimizer"}, [&](const std::string& option) {
        return theirs[option].empty() || std::ranges::is_permutation(theirs[option], ours[option]);
      });
}

}  // namespace

RunView::RunView(const QString& name, std::string command, JobRunner& jobs)
    : View(name, std::move(command)), slot_(jobs), outdated_(new Banner("warning", "Run again")) {
  body()->addWidget(outdated_);
  connect(outdated_, &Banner::acted, this, &RunView::run);
}

void RunView::show_run(const SavedResult* result) {
  slot_.clear();
  running_ = {};
  outdated_->set_text({});
  set_failure(std::nullopt);
  set_summary(result != nullptr ? "A saved run · " + origin_of(*result) : "");
  if (result == nullptr) {
    draw_saved(nullptr, {});
    return invalidate();
  }
  CommandArguments command = result->tables.front().command;
  bindings().apply(options_of(command));
  std::erase(command, "--summary");
  try {
    running_ = request();
    if (!has_same_subject(command, running_.command)) running_.command = command;
  } catch (const Error&) {
    running_.command = command;
  }
  cancel_refresh();
  draw_saved(result->run.get(), command);
  settings_changed();
}

void RunView::settings_changed() {
  if (running_.command.empty()) return;
  bool is_same = false;
  try {
    const Request next = request();
    is_same = next.command == running_.command && next.source == running_.source;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): Run will say what is wrong
  }
  set_failure(std::nullopt);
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

void RunView::run() {
  outdated_->set_text({});
  attempt([this] {
    running_ = request();
    slot_.run({running_.work, [this](const JobFailure& failure) { set_failure(failure); }});
  });
}

Series spread_series(const QString& name, std::optional<std::size_t> colour,
                     const std::vector<Spread>& spreads, double factor) {
  Series series{.name = name, .colour = colour};
  const bool has_band = std::ranges::any_of(spreads, [](const Spread& spread) { return spread.seeds > 1; });
  for (const Spread& spread : spreads) {
    const auto x = static_cast<double>(spread.step);
    series.points.emplace_back(x, spread.mean * factor);
    if (!has_band) continue;
    series.band_low.emplace_back(x, spread.low * factor);
    series.band_high.emplace_back(x, spread.high * factor);
  }
  return series;
}

}  // namespace quantscope::ui
