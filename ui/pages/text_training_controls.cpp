#include "ui/pages/text_training_controls.h"

#include "ui/widgets/number_control.h"
#include "ui/widgets/path_button.h"

namespace quantscope::ui {

TextTrainingControls::TextTrainingControls(Bindings& bindings, const TextTrainingOptions& options)
    : text_(add_paths(*this, bindings, bindings.field(options.text), "Built in")),
      context_(add(bindings.add_number(options.context))),
      batch_(add(bindings.add_number(options.batch))),
      windows_(add(bindings.add_number(options.windows))),
      layers_(add(bindings.add_number(options.layers))),
      width_(add(bindings.add_number(options.width))) {
  connect(text_, &PathButton::edited, this, &TextTrainingControls::edited);
  for (const NumberControl* control : {context_, batch_, windows_, layers_, width_})
    connect(control, &NumberControl::edited, this, &TextTrainingControls::edited);
}

void TextTrainingControls::show_for(bool fine_tunes) {
  const TextTask usual = usual_text_training(fine_tunes).task;
  for (const auto& [control, value] : {std::pair(context_, usual.context),
                                       {batch_, usual.batch},
                                       {windows_, usual.windows},
                                       {layers_, usual.shape.layers},
                                       {width_, usual.shape.width}})
    control->show_automatic(QString::number(value));
  layers_->setVisible(!fine_tunes);
  width_->setVisible(!fine_tunes);
}

}  // namespace quantscope::ui
