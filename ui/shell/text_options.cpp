#include "ui/shell/text_options.h"

#include <QClipboard>
#include <QCryptographicHash>
#include <QDir>
#include <QGuiApplication>
#include <QStandardPaths>

#include "engine/checkpoints/source_spec.h"
#include "engine/core/error.h"
#include "engine/io/output_file.h"
#include "engine/io/text/text_layout.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/option_form.h"

namespace quantscope::ui {

TextOptions::TextOptions(QWidget* parent, Workspace& workspace, const std::string& spec) : Popup(parent) {
  const PathSpec opened = PathSpec::parse(spec);
  auto* form = new OptionForm;
  form->show_options(text_options(), opened.text_options);
  QLabel* reading = make_paragraph("muted");
  reading->setObjectName("reading");
  reading->setFixedWidth(320);
  auto* column = new QVBoxLayout(this);
  column->setSizeConstraint(QLayout::SetFixedSize);
  column->addWidget(form);
  column->addWidget(reading);
  const auto describe = [reading, &workspace] {
    const Catalog& catalog = workspace.source()->catalog();
    reading->setText(name_text("Shape " + shape_text(catalog.tensors.at(0).shape) + ". " +
                               join(texts_of(catalog.notes), " ")));
  };
  if (spec == workspace.source_spec()) describe();
  connect(&workspace, &Workspace::source_changed, this, [this, describe, &workspace] {
    if (workspace.source()->catalog().is_text) describe();
    if (!workspace.source()->catalog().is_text) close();
  });
  connect(&workspace, &Workspace::open_failed, reading, &QLabel::setText);
  connect(form, &OptionForm::edited, this,
          [form, path = opened.path, &workspace] { workspace.open(PathSpec{path, form->values()}.text()); });
}

void open_clipboard_text(Workspace& workspace) {
  const QByteArray text = QGuiApplication::clipboard()->text().toUtf8();
  const QString folder = QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) +
                         "/QuantScope/pasted/" +
                         QCryptographicHash::hash(text, QCryptographicHash::Sha256).toHex().left(12);
  const std::string path = folder.toStdString() + "/clipboard.txt";
  try {
    if (text.trimmed().isEmpty()) throw Error("The clipboard holds no text. Copy a table of numbers first.");
    QDir().mkpath(folder);
    if (!QFile::exists(qt_text(path))) save_file(text.toStdString(), path, {});
    workspace.open(path);
  } catch (const Error& failure) {
    Q_EMIT workspace.open_failed(qt_text(failure.what()));
  }
}

}  // namespace quantscope::ui
