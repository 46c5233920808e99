#include "ui/widgets/number_control.h"

#include <QLineEdit>
#include <QRegularExpression>
#include <QSlider>
#include <algorithm>
#include <cmath>

#include "engine/core/error.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/parts.h"

namespace quantscope::ui {
namespace {

constexpr int kSliderStops = 400;

}  // namespace

std::optional<double> parse_typed_number(const QString& text) {
  static const QRegularExpression ambiguous("^[-+]?[1-9][0-9]{0,2},[0-9]{3}$");
  QString plain = text.normalized(QString::NormalizationForm_KC).trimmed().replace(QChar(0x2212), '-');
  if (ambiguous.match(plain).hasMatch()) return std::nullopt;
  return parse_finite(plain.replace(',', '.').toStdString());
}

NumberControl::NumberControl(const QString& title, const QString& help, const QString& text,
                             std::optional<Slide> slide)
    : field_(new QLineEdit(text)), slide_(slide) {
  setToolTip(help);
  field_->setObjectName(title);
  field_->setAccessibleName(title);
  if (text.isEmpty()) show_automatic(QString("auto"));
  QHBoxLayout* row = lay_out_setting(this, title);
  if (slide) add_slider(title);
  if (slide) field_->setFixedWidth(fontMetrics().horizontalAdvance("0.000000") + 14);
  row->addWidget(field_);
  connect(field_, &QLineEdit::returnPressed, this, &NumberControl::entered);
  connect(field_, &QLineEdit::textChanged, this, [this](const QString& typed) {
    if (const std::optional<double> number = parse_typed_number(typed)) place_slider(*number);
    Q_EMIT edited();
  });
}

void NumberControl::add_slider(const QString& title) {
  slider_ = new QSlider(Qt::Horizontal);
  slider_->setObjectName(title);
  slider_->setAccessibleName(title + " slider");
  const bool is_whole = slide_->scale == Slide::Scale::whole;
  slider_->setRange(0, is_whole ? static_cast<int>(slide_->high - slide_->low) : kSliderStops);
  slider_->setSingleStep(is_whole ? 1 : 4);
  slider_->setPageStep(is_whole ? 1 : 40);
  layout()->addWidget(slider_);
  place_slider(parse_typed_number(field_->text()).value_or(slide_->low));
  connect(slider_, &QSlider::valueChanged, this, [this](int stop) {
    const double along = static_cast<double>(stop) / slider_->maximum();
    const auto [low, high, scale] = *slide_;
    const double value = scale == Slide::Scale::logarithmic
                             ? low * std::pow(high / low, along)
                             : std::round(std::lerp(low, high, along) * 1e4) / 1e4;
    const QSignalBlocker stays_put(field_);
    field_->setText(QString::number(value, 'g', 3));
    Q_EMIT edited();
  });
}

void NumberControl::place_slider(double value) {
  if (slider_ == nullptr) return;
  const auto [low, high, scale] = *slide_;
  const double within = std::clamp(value, low, high);
  const double along = scale == Slide::Scale::logarithmic ? std::log(within / low) / std::log(high / low)
                                                          : (within - low) / (high - low);
  const QSignalBlocker quiet(slider_);
  slider_->setValue(qRound(along * slider_->maximum()));
}

void NumberControl::show_automatic(double value) {
  show_automatic(QString::number(value, 'g', 3));
  if (text().isEmpty()) place_slider(value);
}

void NumberControl::show_automatic(const QString& text) {
  field_->setPlaceholderText(text);
}

QString NumberControl::text() const {
  return field_->text().trimmed();
}

void NumberControl::set_text(const QString& text) {
  field_->setText(text);
}

double NumberControl::value() const {
  const std::optional<double> number = parse_typed_number(text());
  if (!number) reject("a finite number such as 0.5, with no thousands separator");
  return *number;
}

Count NumberControl::count() const {
  const std::optional<double> number = parse_typed_number(text());
  if (!number || *number < 0 || *number > 1e18 || *number != std::floor(*number) ||
      text().contains(QRegularExpression("\\.[0-9]{3}$")))
    reject("a whole number, with no thousands separator");
  return static_cast<Count>(*number);
}

void NumberControl::reject(const char* expected) const {
  throw Error(QString("%1 must be %2, not '%3'").arg(field_->objectName(), expected, text()).toStdString());
}

}  // namespace quantscope::ui
