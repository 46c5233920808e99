#include "ui/shell/format_editor.h"

#include <QComboBox>
#include <QKeyEvent>

#include "engine/checkpoints/load_format.h"
#include "engine/core/error.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/option_form.h"

namespace quantscope::ui {

FormatEditor::FormatEditor(QWidget* parent, Workspace& workspace, std::optional<std::size_t> index)
    : Popup(parent),
      workspace_(workspace),
      index_(index),
      original_(workspace.formats()[index.value_or(workspace.current_format())]),
      entry_(new QComboBox),
      description_(make_paragraph("muted")),
      options_(new OptionForm),
      problem_(make_paragraph("problem")),
      spec_(make_label({}, "title")),
      load_(make_button("Load levels…")),
      button_(index ? make_button("Remove") : make_button("Add", "primary")) {
  entry_->setObjectName("entry");
  entry_->setAccessibleName("Format");
  problem_->setObjectName("problem");
  for (const FormatEntry& entry : format_registry()) entry_->addItem(qt_text(entry.name));
  auto* footer = new QHBoxLayout;
  footer->addWidget(spec_, 1);
  footer->addWidget(load_);
  footer->addWidget(button_);
  entry_->setMaxVisibleItems(32);
  connect(load_, &QPushButton::clicked, this, &FormatEditor::load_levels);
  auto* column = new QVBoxLayout(this);
  column->setSizeConstraint(QLayout::SetFixedSize);
  description_->setFixedWidth(fontMetrics().averageCharWidth() * 42);
  problem_->setFixedWidth(description_->width());
  for (QWidget* part : std::initializer_list<QWidget*>{entry_, description_, options_, problem_})
    column->addWidget(part);
  column->addLayout(footer);

  show_entry(original_.spec);
  connect(entry_, &QComboBox::textActivated, this,
          [this](const QString& name) { show_entry(name.toStdString()); });
  connect(options_, &OptionForm::edited, this, &FormatEditor::check);
  connect(button_, &QPushButton::clicked, this, [this] {
    if (index_) workspace_.remove_format(*index_);
    if (!index_ && format_) workspace_.add_format(*format_);
    close();
  });
}

void FormatEditor::show_entry(const std::string& spec) {
  const FormatSpec parsed = FormatSpec::parse(spec);
  entry_->setCurrentText(qt_text(parsed.entry->name));
  description_->setText(qt_text(parsed.entry->description));
  load_->setVisible(parsed.values.contains(kLevelsOption));
  options_->show_options(parsed.entry->options, parsed.values);
  check();
}

void FormatEditor::check() {
  QString problem;
  format_.reset();
  try {
    const Format format = parse_format(typed_spec().text());
    const std::optional<std::size_t> twin = workspace_.find_format(format);
    if (!twin) format_ = format;
    if (index_ && twin && twin != index_) problem = "That format is already in the list.";
    spec_->setText(spec_->fontMetrics().elidedText(qt_text(format.spec), Qt::ElideMiddle,
                                                   description_->width() * (load_->isHidden() ? 3 : 1) / 3) +
                   (twin && !index_ ? " is in the list" : ""));
  } catch (const Error& failure) {
    problem = qt_text(failure.what());
  }
  problem_->setText(problem);
  problem_->setVisible(!problem.isEmpty());
  button_->setEnabled(index_ ? workspace_.formats().size() > 1 : format_.has_value());
  if (index_ && (format_ || !problem.isEmpty()))
    workspace_.replace_format(*index_, format_.value_or(original_));
}

// The dialog closes this popup, so what it needs goes with it.
void FormatEditor::load_levels() {
  close();
  ask_for_file(
      parentWidget(), "Load a codebook's levels",
      [workspace = &workspace_, index = index_, spec = typed_spec()](const std::string& path) mutable {
        try {
          spec.values[kLevelsOption] = read_levels(path).levels;
          const Format format = parse_format(spec.text());
          index && *index < workspace->formats().size() ? workspace->replace_format(*index, format)
                                                        : workspace->add_format(format);
        } catch (const Error& failure) {
          Q_EMIT workspace->open_failed(qt_text(failure.what()));
        }
      });
}

FormatSpec FormatEditor::typed_spec() const {
  return {&format_registry()[static_cast<std::size_t>(entry_->currentIndex())], options_->values()};
}

void FormatEditor::keyPressEvent(QKeyEvent* event) {
  if (event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter) {
    Popup::keyPressEvent(event);
  } else if (!index_ || button_->hasFocus()) {
    button_->click();
  } else {
    close();
  }
}

}  // namespace quantscope::ui
