#pragma once

#include "engine/analyses/quality/model_text.h"
#include "ui/pages/run_view.h"

namespace quantscope::ui {

class PathButton;

// A view that runs the open model on a text. It starts by itself where that takes seconds, and otherwise
// offers to run, with an estimate of the time.
class ModelRunView : public RunView {
  Q_OBJECT

 public:
  ModelRunView(const QString& name, std::string command, Services& services);

  void show_run(const SavedResult* saved) override;
  void settings_changed() override;

 Q_SIGNALS:
  // Emitted after the tensor has been selected in the workspace.
  void tensor_opened();

 protected:
  static constexpr double kQuickSeconds = 10;

  // Returns a rough time for a run with the present settings. Throws when one of them is wrong.
  virtual double seconds() = 0;

  void refresh() override;
  void run() override;
  void retry() override { run(); }
  void showEvent(QShowEvent* event) override;

  // These add settings.
  template <class Widget>
  Widget* add_titled(const OptionField& field, Widget* control) {
    settings()->add_titled(field, control);
    return control;
  }
  PathButton* add_paths(const OptionField& field, const QString& without, bool takes_folders = false);
  // Clears the button when another model opens.
  PathButton* forget_with_model(PathButton* button);
  void add_text(const TextOptions& text);
  void add_calibration(const CalibrationOptions& calibration);
  void add_run_controls();

  // Returns the open source. Throws if there is none.
  [[nodiscard]] const std::shared_ptr<const TensorSource>& model() const;
  // Returns whether the result that is shown is of the open source, so that its tensors can be opened.
  [[nodiscard]] bool shows_open_model() const;
  void open_tensor(std::size_t tensor);

 private:
  Banner* offer_;
  QLabel* estimate_;
};

}  // namespace quantscope::ui
