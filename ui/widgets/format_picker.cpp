#include "ui/widgets/format_picker.h"

#include "ui/models/qt_text.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {

QComboBox* make_format_picker(Workspace& workspace) {
  auto* picker = new QComboBox;
  picker->setObjectName("format");
  picker->setAccessibleName("Format shown");
  picker->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  const auto follow = [picker, &workspace] {
    picker->setCurrentIndex(static_cast<int>(workspace.current_format()));
  };
  const auto refill = [picker, &workspace, follow] {
    picker->clear();
    for (const Candidate& candidate : workspace.candidates()) {
      picker->addItem(series_icon(workspace.colour_of(candidate)), qt_text(candidate.label()));
    }
    follow();
  };
  refill();
  QObject::connect(&workspace, &Workspace::formats_changed, picker, refill);
  QObject::connect(&workspace, &Workspace::current_format_changed, picker, follow);
  QObject::connect(picker, &QComboBox::activated, &workspace, [&workspace](int index) {
    workspace.set_current_format(static_cast<std::size_t>(index));
  });
  return picker;
}

}  // namespace quantscope::ui
