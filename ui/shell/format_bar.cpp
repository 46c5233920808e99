#include "ui/shell/format_bar.h"

#include <QToolButton>

#include "ui/models/qt_text.h"
#include "ui/shell/format_editor.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {

FormatBar::FormatBar(Workspace& workspace) : workspace_(workspace), add_(addAction("&Add format…")) {
  setObjectName("formats");
  setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  setIconSize({14, 14});
  setFixedHeight(fontMetrics().height() + 22);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  add_->setIconText("+ Format");
  widgetForAction(add_)->setFocusPolicy(Qt::TabFocus);
  connect(add_, &QAction::triggered, this, [this] { edit(std::nullopt, add_); });
  connect(&workspace, &Workspace::formats_changed, this, &FormatBar::follow_formats);
  follow_formats();
}

void FormatBar::follow_formats() {
  const std::vector<Candidate> formats = workspace_.candidates();
  while (chips_.size() > std::ssize(formats)) delete chips_.takeLast();
  for (std::size_t i = 0; i < formats.size(); ++i) {
    if (static_cast<qsizetype>(i) == chips_.size()) {
      QAction* chip = chips_.emplace_back(new QAction(this));

      insertAction(add_, chip);
      widgetForAction(chip)->setFocusPolicy(Qt::TabFocus);
      connect(chip, &QAction::triggered, this, [this, i, chip] { edit(i, chip); });
    }
    QAction& chip = *chips_[static_cast<qsizetype>(i)];
    const QString spec = qt_text(formats[i].label());
    chip.setText(formats[i].other() != nullptr
                     ? "Comparing with " + menu_text(fontMetrics().elidedText(spec, Qt::ElideMiddle, 400)) +
                           "  ✕"
                     : fontMetrics().elidedText(spec, Qt::ElideMiddle, 260));
    widgetForAction(&chip)->setProperty("text", chip.text());
    chip.setToolTip(formats[i].other() != nullptr ? "End the comparison, and return to the formats"
                                                  : "Edit or remove this format");
    chip.setIcon(series_icon(workspace_.colour_of(formats[i])));
  }
  add_->setVisible(formats.front().other() == nullptr);
}

void FormatBar::edit(std::optional<std::size_t> index, QAction* chip) {
  if (workspace_.compared_spec()) return workspace_.end_comparison();
  if (index) workspace_.set_current_format(*index);
  const QWidget* button = widgetForAction(chip);
  (new FormatEditor(window(), workspace_, index))->show_below(button->isVisible() ? button : this);
}

}  // namespace quantscope::ui
