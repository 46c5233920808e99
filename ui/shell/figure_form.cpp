#include "ui/shell/figure_form.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QFormLayout>
#include <QLineEdit>

#include "engine/core/error.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/parts.h"

namespace quantscope::ui {
namespace {

// A text that the user has left alone is not stored, so that it still follows the figure.
std::optional<std::string> changed_text(const QLineEdit& field, const std::string& own) {
  return field.text() == qt_text(own) ? std::nullopt : std::optional(field.text().toStdString());
}

QString end_text(std::optional<double> end) {
  return end ? QString::number(*end, 'g', 7) : QString();
}

}  // namespace

FigureForm::FigureForm(const Figure& figure, const FigureStyle& style)
    : form_(new QFormLayout(this)),
      own_title_(figure.title),
      size_(new QComboBox),
      font_(new QDoubleSpinBox),
      title_(make_field("Title", qt_text(style.title.value_or(figure.title)))),
      caption_(make_box("Say what data it shows", style.has_caption)) {
  form_->setContentsMargins(0, 0, 0, 0);
  form_->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
  size_->setObjectName("Size");
  size_->setAccessibleName("Size");
  for (const FigureSize& size : kFigureSizes) size_->addItem(size.title);
  size_->setCurrentIndex(static_cast<int>(style.size));
  font_->setObjectName("Font");
  font_->setAccessibleName("Font size");
  font_->setRange(FigureStyle::kFontRange.low, FigureStyle::kFontRange.high);
  font_->setDecimals(1);
  font_->setSingleStep(0.5);
  font_->setSuffix(" pt");
  font_->setValue(style.font_points());
  form_->addRow("Size", size_);
  form_->addRow("Font", font_);
  form_->addRow("Title", title_);
  form_->addRow("", caption_);
  if (const std::vector<AxisChoices> axes = axis_choices(figure); !axes.empty()) {
    add_axis("Horizontal axis", axes[0], style.x);
    add_axis("Vertical axis", axes[1], style.y);
  }
  if (const Words names = series_names(figure); names.size() > 1) {
    form_->addRow(make_label("Series", "title"));
    for (const std::string& name : names) {
      QCheckBox* box = make_box(menu_text(name_text(name)), !style.hidden.contains(name));
      box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
      form_->addRow(series_.emplace_back(name, box).second);
    }
  }
  connect(size_, &QComboBox::currentIndexChanged, this, [this](int size) {
    font_->setValue(kFigureSizes[static_cast<std::size_t>(size)].font);
    Q_EMIT edited();
  });
  connect(font_, &QDoubleSpinBox::valueChanged, this, &FigureForm::edited);
}

QLineEdit* FigureForm::make_field(const QString& name, const QString& text) {
  auto* field = new QLineEdit(text);
  field->setObjectName(name);
  field->setAccessibleName(name);
  field->setCursorPosition(0);
  connect(field, &QLineEdit::textChanged, this, &FigureForm::edited);
  return field;
}

QCheckBox* FigureForm::make_box(const QString& text, bool is_checked) {
  auto* box = new QCheckBox(text);
  box->setChecked(is_checked);
  connect(box, &QCheckBox::toggled, this, &FigureForm::edited);
  return box;
}

void FigureForm::add_axis(const QString& name, const AxisChoices& choices, const AxisStyle& style) {
  const AxisControls& axis = axes_.emplace_back(AxisControls{
      name, choices, make_field(name + " label", qt_text(style.label.value_or(choices.axis.title))),
      make_field(name + " from", end_text(style.from)), make_field(name + " to", end_text(style.to)),
      make_box("Log", style.is_logarithmic.value_or(choices.axis.is_logarithmic()))});
  axis.from->setPlaceholderText("from");
  axis.to->setPlaceholderText("to");
  axis.is_logarithmic->setObjectName(name + " log");
  axis.is_logarithmic->setEnabled(choices.has_scale);
  if (!choices.has_scale)
    axis.is_logarithmic->setToolTip("An axis of names, of cells or of bars cannot be logarithmic.");
  auto* range = new QHBoxLayout;
  for (QLineEdit* end : {axis.from, axis.to}) {
    end->setEnabled(choices.has_range);
    range->addWidget(end);
  }
  range->addWidget(axis.is_logarithmic);
  form_->addRow(make_label(name, "title"));
  form_->addRow("Label", axis.label);
  form_->addRow("Range", range);
}

AxisStyle FigureForm::AxisControls::chosen() const {
  const auto end_in = [this](const QLineEdit* field) -> std::optional<double> {
    if (!choices.has_range || field->text().trimmed().isEmpty()) return std::nullopt;
    const std::optional<double> end = parse_typed_number(field->text());
    if (!end) throw Error((name + ": '" + field->text() + "' is not a number.").toStdString());
    if (is_logarithmic->isChecked() && *end <= 0)
      throw Error(name.toStdString() + ": a logarithmic range must lie above zero.");
    return end;
  };
  AxisStyle style{changed_text(*label, choices.axis.title), end_in(from), end_in(to),
                  is_logarithmic->isChecked()};
  if (style.from && style.to && *style.from >= *style.to)
    throw Error(name.toStdString() + ": the range must end above its start.");
  return style;
}

FigureStyle FigureForm::chosen() const {
  FigureStyle style{.size = static_cast<std::size_t>(size_->currentIndex()),
                    .font = font_->value(),
                    .title = changed_text(*title_, own_title_),
                    .has_caption = caption_->isChecked()};
  if (!axes_.empty()) std::tie(style.x, style.y) = std::pair(axes_[0].chosen(), axes_[1].chosen());
  for (const auto& [name, box] : series_) {
    if (!box->isChecked()) style.hidden.insert(name);
  }
  if (!series_.empty() && style.hidden.size() == series_.size()) throw Error("Choose at least one series.");
  return style;
}

}  // namespace quantscope::ui
