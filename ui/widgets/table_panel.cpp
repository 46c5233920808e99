#include "ui/widgets/table_panel.h"

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QLineEdit>
#include <QMenu>
#include <QPainter>
#include <QScrollBar>
#include <QSplitter>
#include <QStyledItemDelegate>
#include <QTableView>
#include <algorithm>
#include <numeric>

#include "engine/core/text.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {
namespace {

constexpr int kCellPadding = 8;

class BarDelegate final : public QStyledItemDelegate {
 public:
  BarDelegate(QObject* parent, std::function<std::size_t(int row)> colour)
      : QStyledItemDelegate(parent), colour_(std::move(colour)) {}

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    if (option.state.testFlag(QStyle::State_Selected)) painter->fillRect(option.rect, theme().selection);
    painter->fillRect(option.rect.adjusted(0, option.rect.height() - 1, 0, 0), theme().grid);
    if (const double share = index.data(TableModel::kBarRole).toDouble(); share > 0) {
      QRectF bar = option.rect.adjusted(4, 4, -4, -5);
      bar.setWidth(bar.width() * share);
      painter->fillRect(bar,
                        with_alpha(theme().series_colour(colour_(index.row())), theme().dark ? 0.36 : 0.24));
    }
    painter->setPen(theme().accent);
    if (option.state.testFlag(QStyle::State_HasFocus)) painter->drawRect(option.rect.adjusted(0, 0, -1, -1));
    const QRect box = option.rect.adjusted(kCellPadding, 0, -kCellPadding, -1);
    painter->setPen(theme().text);
    painter->drawText(box, index.data(Qt::TextAlignmentRole).toInt(),
                      option.fontMetrics.elidedText(index.data().toString(), Qt::ElideMiddle, box.width()));
  }

 private:
  std::function<std::size_t(int)> colour_;
};

}  // namespace

TablePanel::TablePanel(Services& services, QWidget* heading, const QString& name)
    : exporter_(services.exporter),
      arranging_(services.jobs),
      model_(new TableModel(this)),
      view_(new QTableView),
      all_columns_(new QAction("Show all columns", this)) {
  setObjectName(name);
  view_->setAccessibleName(name);
  auto* filter = new QLineEdit;
  filter->setPlaceholderText("Filter");
  filter->setAccessibleName("Filter " + name);
  filter->setClearButtonEnabled(true);
  filter->setMaximumWidth(200);
  connect(filter, &QLineEdit::textChanged, this, [this](const QString& text) {
    arrangement_.words = split(text.simplified().toStdString(), ' ');
    std::erase(arrangement_.words, "");
    arrange_rows();
  });
  header()->addWidget(heading);
  header()->addStretch(1);
  header()->addWidget(filter, 2);
  body()->addWidget(view_, 1);
  set_up_view();
  add_actions();
  clear();
}

void TablePanel::set_up_view() {
  view_->setModel(model_);
  view_->setItemDelegate(new BarDelegate(
      this, [this](int row) { return row_colour_ ? row_colour_(model_->table_row(row)) : 0; }));
  view_->setSelectionBehavior(QAbstractItemView::SelectRows);
  view_->setShowGrid(false);
  view_->setTabKeyNavigation(false);
  view_->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
  view_->verticalHeader()->hide();
  view_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
  // The titles, five rows and a scroll bar.
  view_->setMinimumHeight(6 * view_->verticalHeader()->defaultSectionSize() + 14);
  QHeaderView* titles = view_->horizontalHeader();
  titles->setHighlightSections(false);

  titles->setSortIndicator(-1, Qt::AscendingOrder);
  titles->setSortIndicatorClearable(true);
  view_->setSortingEnabled(true);
  connect(titles, &QHeaderView::sortIndicatorChanged, this, [this](int column, Qt::SortOrder order) {
    arrangement_.sort_column = column;
    arrangement_.descending = order == Qt::DescendingOrder;
    arrange_rows();
  });
  const auto activate = [this](const QModelIndex& index) {
    // With a modifier, the click is selecting rows.
    if (QGuiApplication::keyboardModifiers() == Qt::NoModifier) {
      Q_EMIT row_activated(model_->table_row(index.row()));
    }
  };
  connect(view_, &QTableView::clicked, this, activate);
  connect(view_, &QTableView::activated, this, activate);
}

void TablePanel::add_actions() {
  QAction* copy = view_->addAction("Copy rows", QKeySequence::Copy, this, &TablePanel::copy_rows);
  copy->setShortcutContext(Qt::WidgetShortcut);
  QAction* sort = view_->addAction("Sort by this column", Qt::Key_S, this, [this] {
    const QHeaderView* titles = view_->horizontalHeader();
    const int column = view_->currentIndex().column();
    const bool reverses =
        titles->sortIndicatorSection() == column && titles->sortIndicatorOrder() == Qt::AscendingOrder;
    view_->sortByColumn(column, reverses ? Qt::DescendingOrder : Qt::AscendingOrder);
    view_->setCurrentIndex(model_->index(0, column));
  });
  sort->setShortcutContext(Qt::WidgetShortcut);
  all_columns_->setCheckable(true);
  connect(all_columns_, &QAction::toggled, this, &TablePanel::fit_columns);
  view_->addAction(all_columns_);
  QAction* command = view_->addAction("Copy as command line", this, &TablePanel::copy_command);
  view_->setContextMenuPolicy(Qt::ActionsContextMenu);

  QPushButton* save = make_button("Export CSV", "quiet");
  connect(save, &QPushButton::clicked, this, &TablePanel::export_csv);
  QPushButton* more = make_button("More", "menu");
  more->setMenu(new QMenu(more));
  more->menu()->addActions({command, copy, all_columns_});
  needs_rows_ = {save, more};
  for (QWidget* button : needs_rows_) header()->addWidget(button);
  QAction* enlarge = more->menu()->addAction("Hide the charts");
  enlarge->setCheckable(true);
  connect(enlarge, &QAction::toggled, this, &TablePanel::hide_charts);
}

// The charts are what lies above the table in its splitter.
void TablePanel::hide_charts(bool are_hidden) {
  for (QWidget* part = this; part != nullptr; part = part->parentWidget()) {
    const auto* splitter = qobject_cast<QSplitter*>(part->parentWidget());
    if (splitter == nullptr || splitter->orientation() != Qt::Vertical) continue;
    if (splitter->widget(0) != part) splitter->widget(0)->setHidden(are_hidden);
    return;
  }
}

void TablePanel::show_table(const Result& result, const std::string& name) {
  NamedTable content = name.empty() ? result.tables.front() : result.table(name);
  inputs_ = result.inputs;
  is_partial_ = result.is_partial;
  const auto same_name = [](const Column& a, const Column& b) { return a.name == b.name; };
  const bool same_columns =
      std::equal(content.table.columns.begin(), content.table.columns.end(), content_.table.columns.begin(),
                 content_.table.columns.end(), same_name);
  const int scrolled = view_->verticalScrollBar()->value();
  content_ = std::move(content);
  model_->set_table(content_.table);
  fit_columns();
  if (!same_columns) view_->sortByColumn(-1, Qt::AscendingOrder);
  arrange_rows();
  view_->verticalScrollBar()->setValue(same_columns ? scrolled : 0);
  for (QWidget* button : needs_rows_) button->setEnabled(is_whole());
}

void TablePanel::colour_rows_by(const std::string& column,
                                std::function<std::size_t(const std::string&)> colour) {
  row_colour_ = [this, column, colour = std::move(colour)](std::size_t row) {
    return colour(content_.table.text(row, column));
  };
}

void TablePanel::sort_by(std::string_view column) {
  const std::optional<std::size_t> place = content_.table.find_column(column);
  view_->horizontalHeader()->setSortIndicator(place ? static_cast<int>(*place) : -1, Qt::DescendingOrder);
}

void TablePanel::arrange_rows() {
  constexpr std::size_t kMostWithoutAJob = 10'000;
  arranging_.clear();
  if (content_.table.rows <= kMostWithoutAJob || arrangement_.changes_nothing()) {
    model_->set_order(row_order(content_.table, arrangement_));
    return;
  }
  arranging_.run({[this, table = content_.table, arrangement = arrangement_](const JobContext&) -> Delivery {
                    return [this, order = row_order(table, arrangement)] { model_->set_order(order); };
                  },
                  [](const JobFailure&) {}});
}

// From a sample of the rows: measuring them all would stall the window.
void TablePanel::fit_columns() {
  constexpr int kSampledRows = 24;
  constexpr int kWidest = 420;
  const QFontMetrics metrics = view_->fontMetrics();
  const int rows = model_->rowCount();
  std::vector<std::pair<int, int>> widths;
  int spare = view_->width() - view_->verticalScrollBar()->sizeHint().width() - 2;
  for (int at = 0; at < model_->columnCount(); ++at) {
    const Column& column = content_.table.columns[static_cast<std::size_t>(at)];
    view_->setColumnHidden(at, column.detail && !all_columns_->isChecked());
    if (view_->isColumnHidden(at)) continue;
    QString longest;
    for (int row = 0; row < rows; row += row < kSampledRows ? 1 : (rows / kSampledRows) | 1) {
      const QString text = model_->index(row, at).data().toString();
      if (text.size() > longest.size()) longest = text;
    }
    const int title = metrics.horizontalAdvance(QString::fromStdString(column.title));
    widths.emplace_back(
        at, std::min(std::max(metrics.horizontalAdvance(longest), title) + 2 * kCellPadding + 8, kWidest));
    spare -= widths.back().second;
  }
  for (const auto& [at, width] : widths) {
    view_->setColumnWidth(at, width + std::max(spare, 0) / static_cast<int>(widths.size()));
  }
}

void TablePanel::resizeEvent(QResizeEvent* /*event*/) {
  fit_columns();
}

void TablePanel::copy_rows() {
  std::vector<int> rows;
  for (const QItemSelectionRange& range : view_->selectionModel()->selection()) {
    for (int row = range.top(); row <= range.bottom(); ++row) rows.push_back(row);
  }
  std::sort(rows.begin(), rows.end());
  if (rows.empty()) {
    rows.resize(static_cast<std::size_t>(model_->rowCount()));
    std::iota(rows.begin(), rows.end(), 0);
  }
  std::vector<int> columns;
  for (int column = 0; column < model_->columnCount(); ++column) {
    if (!view_->isColumnHidden(column)) columns.push_back(column);
  }
  QGuiApplication::clipboard()->setText(model_->tab_separated(rows, columns));
}

void TablePanel::export_csv() {
  if (!is_whole()) return;
  exporter_.save_table(this, qt_text(content_.name) + ".csv", content_.table, inputs_);
}

void TablePanel::copy_command() {
  if (is_whole()) exporter_.copy_command(content_.command);
}

}  // namespace quantscope::ui
