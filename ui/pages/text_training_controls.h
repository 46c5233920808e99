#pragma once

#include "engine/analyses/training/text_training.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/settings_column.h"

namespace quantscope::ui {

class PathButton;

// The settings of training on a text, either from scratch or with the open model.
class TextTrainingControls : public Settings {
  Q_OBJECT

 public:
  // The bindings describe the options of which these are a part.
  TextTrainingControls(Bindings& bindings, const TextTrainingOptions& options);

  // Shows the controls and the defaults of one of the two.
  void show_for(bool fine_tunes);

 Q_SIGNALS:
  void edited();

 private:
  PathButton* text_;
  NumberControl* context_;
  NumberControl* batch_;
  NumberControl* windows_;
  NumberControl* layers_;
  NumberControl* width_;
};

}  // namespace quantscope::ui
