#include "ui/shell/link_banner.h"

#include <QPushButton>

#include "ui/models/qt_text.h"
#include "ui/widgets/file_dialogs.h"

namespace quantscope::ui {
namespace {

// One that is missing comes before one that has changed.
LinkRole troubled_role(const Workspace& workspace) {
  return std::ranges::max(kLinkRoles, {}, [&](LinkRole role) {
    return std::pair(workspace.troubles()[role].is_missing, !workspace.troubles()[role].message.empty());
  });
}

QString trouble_text(const Workspace& workspace) {
  constexpr std::array kNames = {"The source", "The checkpoint to compare with", "The importance"};
  QStringList sentences;
  for (const LinkRole role : kLinkRoles) {
    const auto& [message, is_missing, needs_text_options, expected] = workspace.troubles()[role];
    if (is_missing) sentences.append(QString("%1 does not open: %2.").arg(kNames[role], name_text(message)));
    if (!is_missing && !message.empty()) sentences.append(name_text(message));
  }
  return sentences.isEmpty() ? "" : sentences.join(' ') + " The Results page has what was saved.";
}

}  // namespace

Banner* make_link_banner(Workspace& workspace) {
  auto* banner = new Banner("warning", "Dismiss");
  banner->setObjectName("links");
  const auto add_relink = [banner, &workspace](const QString& text, auto ask) {
    QObject::connect(banner->add_button(text), &QPushButton::clicked, banner, [=, &workspace] {
      const LinkRole role = troubled_role(workspace);
      ask(banner, "Where is " + source_title(workspace.links()[role].spec) + " now?",
          [role, &workspace](const std::string& path) { workspace.relink(role, path); });
    });
  };
  add_relink("Relink a file…", ask_for_file);
  add_relink("Relink a folder…", ask_for_folder);
  QObject::connect(banner, &Banner::acted, &workspace, &Workspace::accept_troubles);
  QObject::connect(&workspace, &Workspace::links_changed, banner, [banner, &workspace] {
    banner->set_text(trouble_text(workspace));
    banner->set_action(workspace.lacks_source()                                    ? ""
                       : workspace.troubles()[troubled_role(workspace)].is_missing ? "Go on without it"
                                                                                   : "Dismiss");
  });
  return banner;
}

}  // namespace quantscope::ui
