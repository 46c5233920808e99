#pragma once

#include <QObject>

#include "engine/analyses/gradients/ste_command.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/settings_column.h"

namespace quantscope::ui {

class PickList;

// The controls that all views of the Gradients page share.
class EstimatorChoice : public QObject {
  Q_OBJECT

 public:
  EstimatorChoice();

  [[nodiscard]] QWidget* numbers() const { return numbers_; }
  [[nodiscard]] QWidget* list() const;
  // Ties the controls to one view's options, which its bindings describe.
  void bind(Bindings& bindings, const SteOptions& options, bool has_delta = true) const;

 Q_SIGNALS:
  void edited();

 private:
  Settings* numbers_;
  NumberControl* bits_;
  NumberControl* delta_;
  PickList* list_;
};

}  // namespace quantscope::ui
