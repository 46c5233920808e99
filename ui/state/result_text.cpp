#include "ui/state/result_text.h"

#include <QDateTime>

#include "ui/models/qt_text.h"
#include "ui/state/workspace.h"

namespace quantscope::ui {

QString origin_of(const SavedResult& result) {
  PageSettings options = options_of(result.tables.front().command);
  QStringList parts;
  for (const std::string& spec : options["SOURCE"]) parts.append(source_title(spec));
  for (const char* option : {"--tensor", "--problem"}) {
    for (const std::string& name : options[option]) parts.append(name_text(name));
  }
  for (const std::string& bits : options["--bits"]) parts.append(name_text(bits) + " bits");
  parts.append(
      QDateTime::fromString(qt_text(result.made), Qt::ISODate).toLocalTime().toString("yyyy-MM-dd hh:mm"));
  return parts.join(" · ");
}

QString caveat_of(const SavedResult& result, const Links& open) {
  QStringList sentences;
  for (const LinkRole role : kLinkRoles) {
    const Link& used = result.inputs[role];
    if (used.spec.empty() || used == open[role]) continue;
    sentences.append(used.spec == open[role].spec
                         ? name_text(difference_between(used, open[role], "this result was made"))
                         : "This is of " + name_text(used.spec) + ", which is not open now.");
  }
  return sentences.join(' ').trimmed();
}

}  // namespace quantscope::ui
