#pragma once

#include <QTimer>
#include <QWidget>
#include <set>

#include "ui/state/job_runner.h"
#include "ui/widgets/bindings.h"

class QLabel;
class QVBoxLayout;

namespace quantscope::ui {

class Banner;
class TablePanel;

// The controls around the pages. The window shows those that apply to the page in sight.
enum class Tool : std::uint8_t {
  source_name,
  tree,
  scores,
  compare,
  generate,
  rules,
  importance,
  formats,
  backend
};
using Tools = std::set<Tool>;

// One question and its answer: a finding and any error on top, and then the page's own content. A page holds
// the options of a command, and shows that command's Result.
class Page : public QWidget {
  Q_OBJECT

 public:
  // The name is the one that picks the page when the window starts. A workspace knows it by its command.
  explicit Page(const QString& name, std::string command = {});

  [[nodiscard]] const std::string& command() const { return command_; }
  [[nodiscard]] const Bindings& bindings() const { return bindings_; }
  // The result that it shows, which may be partial, or null.
  [[nodiscard]] const SharedResult& result() const { return result_; }
  // Such a page can show a saved run. Given none, it runs when it is next seen.
  [[nodiscard]] virtual bool has_runs() const { return false; }
  virtual void show_run(const SavedResult* /*saved*/) {}
  // The pages within it, or else itself.
  [[nodiscard]] virtual std::vector<Page*> views() { return {this}; }
  [[nodiscard]] virtual const Page& shown_view() const { return *this; }
  virtual void choose_view(const Page& /*view*/) {}
  // Sets its controls for the question that leads to it from the Start page.
  virtual void prepare_for_start() {}

  // The table that the File menu exports, or null.
  [[nodiscard]] virtual TablePanel* main_table() const = 0;
  // The line for the status bar.
  [[nodiscard]] const QString& summary() const { return summary_; }
  [[nodiscard]] virtual QString error() const;
  // Whether it shows the selected tensor in its own way, so that choosing one need not leave it.
  [[nodiscard]] virtual bool uses_selection() const { return false; }
  [[nodiscard]] const Tools& tools() const { return tools_; }
  void set_tools(Tools tools);
  // False while it is about to be redrawn.
  [[nodiscard]] virtual bool is_current() const { return !stale_; }

 Q_SIGNALS:
  void summary_changed();
  void tools_changed();
  void reload_requested();
  // It shows a new result that is whole. An abridged one lacks some figures of its command.
  void result_made(bool is_abridged);

 protected:
  // Calls refresh() once for any number of changes, and not before the page is seen.
  void invalidate();
  void cancel_refresh();
  virtual void refresh() = 0;
  virtual void retry() { invalidate(); }

  // Shows the result's finding, warnings and notes, or with null clears them. The page draws the rest.
  void set_result(SharedResult result);
  // Offers that result to the workspace, unless it is partial.
  void announce_result(bool is_abridged = false);
  void set_summary(const QString& summary);
  void set_failure(const std::optional<JobFailure>& failure);
  // Shows what `action` throws as the page's error, and says whether it went through.
  bool attempt(const std::function<void()>& action);

  // These add the places for a result's warnings and notes at the end of the body.
  Banner* add_warning(const QString& action);
  QLabel* add_notes();
  // Puts the settings beside all that the body holds, so that they stay in place when the finding grows.
  void add_side_card(std::initializer_list<QWidget*> settings);
  Bindings& bound() { return bindings_; }
  template <class T>
  [[nodiscard]] const OptionField& field(const T& member) const {
    return bindings_.field(member);
  }
  [[nodiscard]] QVBoxLayout* body() const { return body_; }
  [[nodiscard]] QLabel* finding() const { return finding_; }
  void showEvent(QShowEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  void reserve_finding(int least);

  std::string command_;
  Tools tools_;
  Bindings bindings_;
  SharedResult result_;
  QVBoxLayout* body_;
  QLabel* finding_;
  Banner* error_;
  Banner* warning_ = nullptr;
  QLabel* notes_ = nullptr;
  QTimer refresh_timer_;
  QString summary_;
  bool stale_ = true;
  bool needs_reload_ = false;
};

// Returns a result's notes as one paragraph. The note on the backend is left to the status bar.
QString notes_text(const Result& result);

}  // namespace quantscope::ui
