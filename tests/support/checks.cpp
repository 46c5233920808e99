#include "tests/support/checks.h"

#include <QRegularExpression>
#include <QXmlStreamReader>

#include "engine/core/error.h"

namespace quantscope::test {

QString error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& failure) {
    return failure.what();
  }
  return "no error";
}

bool is_sound_svg(const std::string& svg) {
  static const QRegularExpression drawing("^(svg|title|clipPath|rect|g|text|path|polyline|polygon|circle)$");
  const QByteArray bytes = QByteArray::fromStdString(svg);
  QXmlStreamReader reader(bytes);
  while (!reader.atEnd()) {
    if (reader.readNext() != QXmlStreamReader::StartElement) continue;
    if (!reader.name().toString().contains(drawing)) return false;
    for (const QXmlStreamAttribute& attribute : reader.attributes()) {
      if (attribute.value().contains(u"nan") || attribute.value().contains(u"inf")) return false;
    }
  }
  return !reader.hasError() && bytes.isValidUtf8();
}

}  // namespace quantscope::test
