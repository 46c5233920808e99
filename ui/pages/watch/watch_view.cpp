#include "ui/pages/watch/watch_view.h"

#include <QSplitter>
#include <QTabBar>

#include "ui/charts/chart_group.h"
#include "ui/models/qt_text.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/path_button.h"

namespace quantscope::ui {

WatchView::WatchView(Services& services)
    : View("log", WatchOptions::kCommand),
      services_(services),
      slot_(services.jobs),
      title_(make_label({}, "muted")),
      worst_(make_button("Show the worst")),
      charts_(new ChartGroup(services.exporter,
                             {{kWatchedMetrics[0], "SQNR over steps"},
                              {kWatchedMetrics[1], "Dead share over steps"},
                              {kWatchedMetrics[2], "Update error over steps"},
                              {kWatchedMetrics[3], "Lost v over steps"}},
                             2)),
      rows_(make_tabs("Rows of the table", {"Steps", "Tensors now"})),
      table_(new TablePanel(services, rows_, "Watch table")) {
  finding()->setProperty("role", "");
  title_->setMinimumWidth(1);
  Card* card = make_card(title_, charts_->make_menu_button(), charts_);
  card->header()->insertWidget(1, worst_);
  body()->addWidget(make_splitter(Qt::Vertical, {{card, 64}, {table_, 36}}), 1);
  add_warning({});
  add_notes();

  bound().describe(options_.fields());
  log_ = add_paths(*settings(), bound(), field(options_.log), "None");
  bound().add(
      field(options_.tensor), [this] { return tensor_ ? Words{*tensor_} : Words(); },
      [this](const Words& names) {
        choose_tensor(names.empty() ? std::nullopt : std::optional(names.back()));
      });
  bound().add(field(options_.summary), rows_, {"off", "on"});
  settings()
      ->add(make_paragraph("fine"))
      ->setText(
          "The charts follow the log as your training writes it. Choose a row of the table to follow its "
          "tensor.");
  connect(log_, &PathButton::edited, this, [this] { choose_tensor(std::nullopt); });
  connect(worst_, &QPushButton::clicked, this, [this] { choose_tensor(std::nullopt); });
  connect(rows_, &QTabBar::currentChanged, this, &WatchView::show_rows);
  connect(table_, &TablePanel::row_activated, this, [this](std::size_t row) {
    const Table& table = result()->table(rows_->currentIndex() == 1 ? "watch-summary" : "watch").table;
    const std::string name = table.text(row, table.find_column("tensor") ? "tensor" : "worst_tensor");
    if (!name.empty()) choose_tensor(name);
  });
  // A file system's own notices miss what another machine writes to a shared disk.
  auto* poll = new QTimer(this);
  poll->callOnTimeout(this, [this] {
    if (isVisible() && !is_reading_ && !log_->paths().empty() &&
        stamp_of(log_->paths().front()) != read_stamp_)
      invalidate();
  });
  poll->start(500);
}

void WatchView::follow_log(const std::string& path) {
  log_->set_paths({path});
}

void WatchView::choose_tensor(const std::optional<std::string>& name) {
  tensor_ = name;
  invalidate();
}

void WatchView::clear(const std::string& placeholder) {
  slot_.clear();
  is_reading_ = false;
  set_result(nullptr);
  set_summary({});
  title_->clear();
  charts_->show_placeholder(placeholder);
  table_->clear();
}

void WatchView::refresh() {
  worst_->setVisible(tensor_.has_value());
  if (!attempt([this] { bound().read_options(); }) || !options_.log) {
    return clear(
        "Add this line to your training, and choose its file under Log:\n"
        "quantscope.torch.watch(model, optimizer, \"run.jsonl\", every=50)");
  }
  read_stamp_ = stamp_of(*options_.log);
  is_reading_ = true;
  const auto show = [this](const SharedResult& made, const QString& summary) {
    is_reading_ = false;
    const bool is_same_log = result() && result()->inputs == made->inputs;
    set_summary(summary);
    set_result(made);
    title_->setText("Solid: all tensors. Dashed: " + (tensor_ ? name_text(*tensor_) : "the worst one now") +
                    '.');
    made->figures.empty() ? charts_->show_placeholder("Waiting for the first record…")
                          : charts_->show_figures(made->figures, is_same_log);
    show_rows();
    announce_result();
  };
  slot_.run({command_job(services_.workspace, std::bind_front(run_watch, options_), show),
             [this](const JobFailure& failure) {
               clear(" ");
               set_failure(failure);
             }});
}

void WatchView::show_rows() {
  if (result()) table_->show_table(*result(), rows_->currentIndex() == 1 ? "watch-summary" : "watch");
}

}  // namespace quantscope::ui
