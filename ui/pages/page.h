#pragma once

#include <QTimer>
#include <QWidget>

#include "engine/workspace/saved_workspace.h"
#include "ui/state/services.h"
#include "ui/widgets/bindings.h"

class QLabel;
class QVBoxLayout;

namespace quantscope::ui {

class Banner;
class TablePanel;

// One question and its answer: a finding and any error on top, then the page's own content.
class Page : public QWidget {
  Q_OBJECT

 public:
  // The name is as --page spells it. A workspace knows the page by the words of its command.
  explicit Page(const QString& name, std::string command = {});

  [[nodiscard]] const std::string& command() const { return command_; }
  [[nodiscard]] const Bindings& bindings() const { return bindings_; }
  // What it shows, if that is whole.
  [[nodiscard]] std::optional<SavedResult> result() const;
  // Such a page emits run_finished, and can show a saved run. Without one, it runs when it is next seen.
  [[nodiscard]] virtual bool has_runs() const { return false; }
  virtual void show_run(const SavedResult* /*result*/) {}

  // The pages within it, or else itself.
  [[nodiscard]] virtual std::vector<Page*> views() { return {this}; }
  [[nodiscard]] virtual const Page& shown_view() const { return *this; }
  virtual void choose_view(const Page& /*view*/) {}

  // What the File menu exports.
  [[nodiscard]] virtual TablePanel& main_table() const = 0;
  // For the status bar.
  [[nodiscard]] const QString& summary() const { return summary_; }
  [[nodiscard]] virtual QString error() const;
  // Whether it shows the selected tensor in its own way, so that choosing one need not leave it.
  [[nodiscard]] virtual bool uses_selection() const { return false; }
  // False while it is about to be redrawn.
  [[nodiscard]] virtual bool is_current() const { return !stale_; }

 Q_SIGNALS:
  void summary_changed();
  void reload_requested();
  void run_finished(const std::shared_ptr<const quantscope::SavedRun>& run);

 protected:
  // Calls refresh() once for any number of changes, and not before the page is seen.
  void invalidate();
  void cancel_refresh();
  virtual void refresh() = 0;
  virtual void retry() { invalidate(); }

  void set_summary(const QString& summary);
  void set_failure(const std::optional<JobFailure>& failure);
  // Shows what `action` throws as the page's error, and says whether it went through.
  bool attempt(const std::function<void()>& action);
  Bindings& bound() { return bindings_; }
  [[nodiscard]] QVBoxLayout* body() const { return body_; }
  [[nodiscard]] QLabel* finding() const { return finding_; }

  void showEvent(QShowEvent* event) override;

 private:
  std::string command_;
  Bindings bindings_;
  QVBoxLayout* body_;
  QLabel* finding_;
  Banner* error_;
  QTimer refresh_timer_;
  QString summary_;
  bool stale_ = true;
  bool needs_reload_ = false;
};

}  // namespace quantscope::ui
