#include "ui/shell/importance_menu.h"

#include "ui/models/qt_text.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/settings_column.h"

namespace quantscope::ui {

QMenu* make_importance_menu(QWidget* window, Workspace& workspace) {
  auto* menu = new QMenu("&Importance", window);
  menu->addAction("&Load a file…", QKeySequence("Ctrl+I"), menu, [window, &workspace] {
    ask_for_file(window, "An imatrix, a dump of activations, or QuantScope's importance file",
                 [&workspace](const std::string& path) { workspace.load_importance(path); });
  });
  QAction* for_tensor =
      menu->addAction("Load the selected tensor's &activations…", menu, [window, &workspace] {
        const std::optional<std::size_t> tensor = workspace.tensor();
        if (!tensor) return;
        const std::string name = workspace.source()->catalog().tensors[*tensor].name;
        ask_for_file(
            window, "The input activations of " + name_text(name),
            [&workspace, name](const std::string& path) { workspace.load_importance(name + '=' + path); });
      });
  QAction* remove = menu->addAction("&Remove", &workspace, &Workspace::remove_importance);
  QObject::connect(menu, &QMenu::aboutToShow, menu, [=, &workspace] {
    for_tensor->setEnabled(workspace.tensor().has_value());
    remove->setEnabled(workspace.importance() != nullptr);
  });
  return menu;
}

}  // namespace quantscope::ui
