#include "ui/shell/generate_panel.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QSpinBox>
#include <limits>

#include "engine/checkpoints/synthetic/distributions.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/option_form.h"

namespace quantscope::ui {
namespace {

QSpinBox* make_spin_box(const char* name, int least, int value) {
  auto* box = new QSpinBox;
  box->setObjectName(name);
  box->setRange(least, std::numeric_limits<int>::max());
  box->setValue(value);
  return box;
}

}  // namespace

GeneratePanel::GeneratePanel(Workspace& workspace)
    : workspace_(workspace),
      distribution_(new QComboBox),
      rows_(make_spin_box("rows", 1, 1024)),
      columns_(make_spin_box("columns", 1, 1024)),
      seed_(make_spin_box("seed", 0, 0)),
      options_(new OptionForm) {
  distribution_->setObjectName("distribution");
  for (const Distribution& distribution : distributions()) distribution_->addItem(qt_text(distribution.name));
  auto* form = new QFormLayout(this);
  form->setContentsMargins(0, 0, 0, 8);
  form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
  for (const auto& [title, control] : std::initializer_list<std::pair<const char*, QWidget*>>{
           {"Distribution", distribution_}, {"Rows", rows_}, {"Columns", columns_}, {"Seed", seed_}}) {
    control->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    control->setMinimumWidth(72);
    form->addRow(title, control);
  }
  form->addRow(options_);
  setFocusProxy(distribution_);

  rows_->setSingleStep(256);
  columns_->setSingleStep(256);
  show_distribution();

  connect(distribution_, &QComboBox::currentIndexChanged, this, [this] {
    show_distribution();
    generate();
  });
  connect(options_, &OptionForm::edited, this, &GeneratePanel::generate);
  for (const QSpinBox* box : {rows_, columns_, seed_})
    connect(box, &QSpinBox::valueChanged, this, &GeneratePanel::generate);
}

void GeneratePanel::show_distribution() {
  options_->show_options(distributions()[static_cast<std::size_t>(distribution_->currentIndex())].options);
  // The options have a form of their own, whose controls line up with ours only if all titles are equally
  // wide.
  const QList<QLabel*> titles = findChildren<QLabel*>();
  int widest = 0;
  for (const QLabel* title : titles)
    widest = std::max(widest, title->fontMetrics().horizontalAdvance(title->text()) + 2);
  for (QLabel* title : titles) title->setFixedWidth(widest);
}

void GeneratePanel::generate() {
  const Distribution& distribution = distributions()[static_cast<std::size_t>(distribution_->currentIndex())];
  const QString head =
      QString("random:%1:%2x%3").arg(qt_text(distribution.name)).arg(rows_->value()).arg(columns_->value());
  const std::string seed = seed_->value() != 0 ? ":seed=" + std::to_string(seed_->value()) : "";
  workspace_.open(compose_spec(head.toStdString(), options_->values(), distribution.options) + seed);
}

}  // namespace quantscope::ui
