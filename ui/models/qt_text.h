// Converts the engine's text for Qt. A name that a user gave is never read as markup or as a mnemonic.
#pragma once

#include <QString>
#include <string>
#include <string_view>

#include "engine/core/text.h"

namespace quantscope::ui {

inline QString qt_text(std::string_view text) {
  return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

inline QString name_text(std::string_view name) {
  return qt_text(printable(name));
}

inline QString tooltip_text(const QString& plain) {
  return plain.isEmpty() ? plain : "<p style='white-space:pre'>" + plain.toHtmlEscaped() + "</p>";
}

inline QString menu_text(QString plain) {
  return plain.replace('&', "&&");
}

}  // namespace quantscope::ui
