#pragma once

#include "ui/pages/tabbed_page.h"
#include "ui/state/engine_call.h"
#include "ui/state/services.h"

namespace quantscope::ui {

// A view whose work is long. It runs when it is first shown, and after that only when it is asked to.
class RunView : public View {
  Q_OBJECT

 public:
  RunView(const QString& name, std::string command, Services& services);

  [[nodiscard]] bool has_runs() const override { return true; }
  void show_run(const SavedResult* saved) override;
  void settings_changed() override;

 protected:
  struct Request {
    Invocation command;
    CommandCall call;
    // A change of the source or the backend outdates a run too. The source is null when the run reads none.
    std::shared_ptr<const TensorSource> source;
    std::string backend;
    Pace pace;
    bool runs_alone = false;
  };

  // Makes a request from the present settings. Throws when one of them is wrong.
  virtual Request request() = 0;
  // Draws result(), which may be null. It is a new run unless only the view of it has changed.
  virtual void draw(bool is_new_run) = 0;

  NumberControl* add_setting(NumberControl* control);
  void add_run_button();
  // Waits for the user instead of starting when it is shown, and says why.
  void hold(const QString& reason);
  virtual void run();
  void refresh() override { run(); }
  [[nodiscard]] JobSlot& slot() { return slot_; }
  [[nodiscard]] Services& services() const { return services_; }

 private:
  Services& services_;
  JobSlot slot_;
  Banner* outdated_;
  Request running_;
};

}  // namespace quantscope::ui
