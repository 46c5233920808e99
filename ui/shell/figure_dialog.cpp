#include "ui/shell/figure_dialog.h"

#include <QCheckBox>

#include "engine/core/error.h"
#include "engine/io/output_file.h"
#include "engine/results/svg.h"
#include "ui/charts/figure_files.h"
#include "ui/models/qt_text.h"
#include "ui/shell/figure_form.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/settings_column.h"

namespace quantscope::ui {
namespace {

FigureStyle first_style(const FigureStyles& kept, const Figure& figure, const FigureStyle& seen) {
  constexpr std::size_t kTwoColumns = 2;
  FigureStyle style{.size = kTwoColumns};
  if (kept.contains(key_of(figure))) {
    style = kept.at(key_of(figure));
  } else if (!kept.empty()) {
    // The figures of one workspace usually go into one paper.
    style = {kept.begin()->second.size, kept.begin()->second.font};
  }
  if (!seen.hidden.empty()) style.hidden = seen.hidden;
  if (seen.x.from) std::tie(style.x.from, style.x.to) = std::pair(seen.x.from, seen.x.to);
  if (seen.y.from) std::tie(style.y.from, style.y.to) = std::pair(seen.y.from, seen.y.to);
  return style;
}

}  // namespace

FigureDialog::FigureDialog(QWidget* parent, Services& services, const Figure& figure, const FigureStyle& seen)
    : QDialog(parent),
      services_(services),
      drawing_(services.jobs),
      figure_(std::make_shared<const Figure>(figure)),
      style_(first_style(services.figure_styles, figure, seen)),
      form_(new FigureForm(figure, style_)),
      picture_(new QLabel),
      is_grey_(new QCheckBox("Preview in greyscale")),
      error_(new Banner("error")) {
  setWindowTitle("Save as a figure");
  setAttribute(Qt::WA_DeleteOnClose);
  resize(1100, 600);
  picture_->setObjectName("preview");
  picture_->setAccessibleName("Preview");
  picture_->setAlignment(Qt::AlignCenter);
  picture_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  picture_->setMinimumSize(320, 200);
  QWidget* side = make_side_card({form_});
  side->setFixedWidth(side->maximumWidth() * 5 / 4);
  auto* grid = new QGridLayout(this);
  grid->addWidget(picture_, 0, 0);
  grid->addWidget(error_, 1, 0);
  grid->addWidget(side, 0, 1, 2, 1);
  grid->addLayout(make_buttons(), 2, 0, 1, 2);
  grid->setRowStretch(0, 1);
  connect(form_, &FigureForm::edited, this, &FigureDialog::preview);
  connect(is_grey_, &QCheckBox::toggled, this, &FigureDialog::preview);
}

QLayout* FigureDialog::make_buttons() {
  auto* row = new QHBoxLayout;
  row->addWidget(is_grey_);
  row->addStretch();
  QPushButton* cancel = make_button("Cancel");
  connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
  actions_.push_back(make_button("Keep for reports"));
  actions_.back()->setToolTip(
      "Keeps these settings in the workspace without saving a file. Saving keeps them too.");
  connect(actions_.back(), &QPushButton::clicked, this, &FigureDialog::keep);
  for (const QString type : {"png", "svg", "pdf"}) {
    actions_.push_back(make_button("Save " + type.toUpper() + "…", type == "pdf" ? "primary" : ""));
    connect(actions_.back(), &QPushButton::clicked, this, [this, type] { save(type); });
  }
  if (services_.figure_styles.contains(key_of(*figure_))) {
    QPushButton* forget = make_button("Forget these settings", "quiet");
    row->addWidget(forget);
    connect(forget, &QPushButton::clicked, this, [this] {
      services_.figure_styles.erase(key_of(*figure_));
      reject();
    });
  }
  row->addWidget(cancel);
  for (QPushButton* action : actions_) row->addWidget(action);
  actions_.back()->setDefault(true);
  return row;
}

void FigureDialog::resizeEvent(QResizeEvent* /*event*/) {
  preview();
}

void FigureDialog::preview() {
  try {
    style_ = form_->chosen();
    error_->set_text({});
  } catch (const Error& failure) {
    error_->set_text(qt_text(failure.what()));
  }
  for (QPushButton* action : actions_) action->setEnabled(error_->text().isEmpty());
  const auto draw = [this, figure = figure_, style = style_, is_grey = is_grey_->isChecked(),
                     size = picture_->size(), ratio = devicePixelRatioF()](const JobContext&) -> Delivery {
    QImage image = image_of_svg(svg_of(*figure, style), size * ratio);
    if (is_grey) image.convertTo(QImage::Format_Grayscale8);
    image.setDevicePixelRatio(ratio);
    return [this, image] { picture_->setPixmap(QPixmap::fromImage(image)); };
  };
  drawing_.run({draw, [this](const JobFailure& failure) { picture_->setText(failure.message); }});
}

void FigureDialog::keep() {
  services_.figure_styles[key_of(*figure_)] = style_;
  accept();
}

void FigureDialog::save(const QString& type) {
  const auto write = [figure = figure_, style = style_, type](const auto& path, const Paths& inputs,
                                                              const JobControl&) {
    const std::string svg = svg_of(*figure, style);
    const double points = kFigureSizes[style.size].width;
    save_file(type == "pdf"   ? pdf_of_svg(svg, points)
              : type == "png" ? png_of_svg(svg, points)
                              : svg,
              path, inputs);
    return QString();
  };
  services_.exporter.ask(this, (figure_->name.empty() ? "figure" : figure_->name) + '.' + type.toStdString(),
                         [this, write](const std::string& path) {
                           services_.exporter.write(path, {}, write);
                           keep();
                         });
}

}  // namespace quantscope::ui
