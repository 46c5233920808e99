#include "ui/state/recent.h"

#include <QSettings>

#include "ui/models/qt_text.h"

namespace quantscope::ui {

constexpr const char* kRecentKey = "recent";
constexpr qsizetype kMostRecent = 9;

// A spec is stored as text where it is UTF-8, and as bytes otherwise.
Words recent_specs() {
  Words specs;
  const QVariant stored = QSettings().value(kRecentKey);
  // The settings' file does not tell a list of one text from that text.
  for (const QVariant& spec : stored.typeId() == QMetaType::QString ? QVariantList{stored} : stored.toList())
    specs.push_back(spec.toByteArray().toStdString());
  return specs;
}

void add_recent_spec(const std::string& latest) {
  Words specs = recent_specs();
  std::erase(specs, latest);
  specs.insert(specs.begin(), latest);
  QVariantList stored;
  for (const std::string& spec : specs) {
    const QString text = qt_text(spec);
    stored.append(text.toStdString() == spec ? QVariant(text) : QVariant(QByteArray::fromStdString(spec)));
  }
  QSettings().setValue(kRecentKey, stored.mid(0, kMostRecent));
}

}  // namespace quantscope::ui
