#include "ui/widgets/path_button.h"

#include <QMenu>
#include <algorithm>

#include "engine/checkpoints/source_spec.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/bindings.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/settings_column.h"

namespace quantscope::ui {

PathButton::PathButton(const OptionField& field, QString without, bool takes_folders)
    : without_(std::move(without)) {
  setProperty("role", "menu");
  setObjectName(title_of(field));
  setAccessibleName(title_of(field));
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  setMenu(new QMenu(this));
  const bool takes_many = field.kind == OptionField::Kind::repeated;
  const PathChosen take = [this, takes_many](const std::string& path) {
    Words paths = takes_many ? paths_ : Words();
    if (std::ranges::count(paths, path) == 0) paths.push_back(path);
    set_paths(std::move(paths));
  };
  const QString title = tooltip_of(field);
  menu()->addAction(takes_many ? "Add a file…" : "Choose a file…", this,
                    [=, this] { ask_for_file(window(), title, take); });
  if (takes_folders)
    menu()->addAction("Add a folder…", this, [=, this] { ask_for_folder(window(), title, take); });
  menu()->addAction("Clear", this, [this] { set_paths({}); });
  show_paths();
}

void PathButton::set_paths(Words paths) {
  paths_ = std::move(paths);
  show_paths();
  Q_EMIT edited();
}

void PathButton::resizeEvent(QResizeEvent* /*event*/) {
  show_paths();
}

void PathButton::show_paths() {
  Words names(paths_.size());
  std::ranges::transform(paths_, names.begin(), short_spec);
  const QString all = names.empty() ? without_ : name_text(join(names, ", "));
  setText(menu_text(fontMetrics().elidedText(all, Qt::ElideMiddle, width() - 38)));
  setToolTip(tooltip_text(qt_text(join(paths_, "\n"))));
}

PathButton* add_paths(Settings& settings, Bindings& bindings, const OptionField& field,
                      const QString& without, bool takes_folders) {
  auto* button = new PathButton(field, without, takes_folders);
  settings.add_titled(field, button);
  bindings.add(
      field, [button] { return button->paths(); },
      [button](const Words& paths) { button->set_paths(paths); });
  return button;
}

}  // namespace quantscope::ui
