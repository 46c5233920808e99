#pragma once

#include <QTimer>
#include <QWidget>

#include "ui/state/services.h"

class QLabel;
class QVBoxLayout;

namespace quantscope::ui {

class Banner;
class TablePanel;

// One question and its answer: a finding and any error on top, then the page's own content.
class Page : public QWidget {
  Q_OBJECT

 public:
  // As --page spells it.
  explicit Page(const QString& name);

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

 protected:
  // Calls refresh() once for any number of changes, and not before the page is seen.
  void invalidate();
  virtual void refresh() = 0;
  virtual void retry() { invalidate(); }

  void set_summary(const QString& summary);
  void set_failure(const std::optional<JobFailure>& failure);
  // Shows what `action` throws as the page's error, and says whether it went through.
  bool attempt(const std::function<void()>& action);
  [[nodiscard]] QVBoxLayout* body() const { return body_; }
  [[nodiscard]] QLabel* finding() const { return finding_; }

  void showEvent(QShowEvent* event) override;

 private:
  QVBoxLayout* body_;
  QLabel* finding_;
  Banner* error_;
  QTimer refresh_timer_;
  QString summary_;
  bool stale_ = true;
  bool needs_reload_ = false;
};

}  // namespace quantscope::ui
