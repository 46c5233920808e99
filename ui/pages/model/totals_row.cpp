#include "ui/pages/model/totals_row.h"

#include <QAbstractButton>
#include <QGridLayout>
#include <QPainter>
#include <algorithm>

#include "engine/analyses/model/findings.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {
namespace {

class TotalCard final : public QAbstractButton {
 public:
  TotalCard(Workspace& workspace, const Candidate& candidate) : workspace_(workspace), candidate_(candidate) {
    setObjectName("total");
    setFocusPolicy(Qt::TabFocus);
    setCursor(Qt::PointingHandCursor);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    connect(this, &QAbstractButton::clicked, this, [this] { workspace_.make_current(candidate_); });
    connect(&workspace, &Workspace::current_format_changed, this, qOverload<>(&QWidget::update));
  }

  void show_total(const Candidate& candidate, const Total& total) {
    candidate_ = candidate;
    figure_ = total.sqnr_db() ? QString::number(total.sqnr_db().value_or(0), 'f', 1) + " dB" : "–";
    size_ = total.bits() ? QString::number(total.bits().value_or(0), 'f', 2) + " bits · " +
                               qt_text(short_bytes(total.bytes))
                         : "";
    worst_ = total.worst != nullptr ? QString("worst %1 · %2")
                                          .arg(QString::number(total.worst_sqnr_db.value_or(0), 'f', 1),
                                               name_text(total.worst->info->name))
                                    : "";
    if (total.costliest != nullptr) worst_ = "costliest " + name_text(total.costliest->info->name);
    if (total.coverage.is_partial())
      size_ = "on " + qt_text(percent(total.coverage.share().value_or(0))) + " of the weights";
    if (total.weighted) worst_ = QString("weighted %1 · ").arg(total.weighted->sqnr_db(), 0, 'f', 1) + worst_;
    setAccessibleName(QStringList{qt_text(candidate.label()), figure_, size_, worst_}.join(", "));
    setToolTip(tooltip_text(accessibleName() +
                            "\nSQNR is over the quantized tensors; the size includes those that are kept.\n" +
                            kProxyCaveat));
    update();
  }

  [[nodiscard]] QSize sizeHint() const override { return {200, fontMetrics().height() * 7 / 2 + 14}; }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const QColor colour = theme().series_colour(workspace_.colour_of(candidate_));
    const bool is_current = candidate_.key() == workspace_.current_candidate().key();
    painter.setPen(QPen(hasFocus()   ? theme().text
                        : is_current ? colour
                                     : theme().border,
                        is_current ? 1.5 : 1));
    painter.setBrush(theme().surface);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.6, 0.6, -0.6, -0.6), 8, 8);

    const QRect box = rect().adjusted(12, 7, -10, -6);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawEllipse(QPointF(box.left() + 4, box.top() + fontMetrics().height() / 2.0), 4.5, 4.5);
    const auto write = [&](const QString& text, const QRect& where, int flags, double points, bool strong) {
      QFont style = font();
      style.setPointSizeF(style.pointSizeF() + points);
      style.setWeight(strong ? QFont::DemiBold : QFont::Normal);
      painter.setFont(style);
      painter.setPen(strong ? theme().text : theme().muted);
      const QString shown =
          QFontMetrics(style).elidedText(text, strong ? Qt::ElideMiddle : Qt::ElideRight, where.width());
      painter.drawText(where, flags, shown);
      return QFontMetrics(style).horizontalAdvance(shown);
    };
    write(qt_text(candidate_.label()), box.adjusted(15, 0, 0, 0), Qt::AlignTop, 0, true);
    const int used = write(figure_, box.adjusted(0, 1, 0, 0), Qt::AlignVCenter, 4.5, true);
    // A number that is cut short reads as another number, so the size moves down where it does not fit.
    const auto fits = [&](int room) { return fontMetrics().horizontalAdvance(size_) * 0.92 <= room; };
    if (fits(box.width() - used - 8)) {
      write(size_, box.adjusted(used + 8, 5, 20, 0), Qt::AlignVCenter, -1, false);
      write(worst_, box, Qt::AlignBottom, -1, false);
    } else {
      write(fits(box.width()) ? size_ : size_.section(" · ", 0, 0), box.adjusted(0, 0, 20, 0),
            Qt::AlignBottom, -1, false);
    }
  }

 private:
  Workspace& workspace_;
  Candidate candidate_;
  QString figure_;
  QString size_;
  QString worst_;
};

}  // namespace

TotalsRow::TotalsRow(Workspace& workspace) : workspace_(workspace) {
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins(0, 0, 0, 0);
  grid->setSpacing(8);
}

void TotalsRow::show_totals(const std::vector<Candidate>& candidates, const std::vector<Total>& totals) {
  constexpr int kMostInRow = 8;
  auto* grid = static_cast<QGridLayout*>(layout());

  const auto count = static_cast<int>(totals.size());
  while (grid->count() > count) delete grid->itemAt(grid->count() - 1)->widget();
  for (int i = 0; i < count; ++i) {
    const Total& total = totals[static_cast<std::size_t>(i)];
    const Candidate& candidate = candidates[total.format];
    if (i == grid->count())
      grid->addWidget(new TotalCard(workspace_, candidate), i / kMostInRow, i % kMostInRow);
    static_cast<TotalCard*>(grid->itemAt(i)->widget())->show_total(candidate, total);
  }
}

}  // namespace quantscope::ui
