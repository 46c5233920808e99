#include "ui/pages/results/results_page.h"

#include <QListWidget>
#include <QPainter>
#include <QPushButton>
#include <QSplitter>
#include <QStyledItemDelegate>
#include <QTabBar>
#include <QVBoxLayout>

#include "engine/workspace/commands.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/table_panel.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {
namespace {

constexpr Count kNoResult = UINT64_MAX;

// An item's text is its title, its origin and its state, each on a line.
class ResultDelegate final : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option,
                               const QModelIndex& /*index*/) const override {
    return {100, 2 * option.fontMetrics.height() + 16};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const QStringList lines = index.data().toString().split('\n');
    const QRect box = option.rect.adjusted(8, 7, -8, -7);
    painter->save();
    if (option.state.testFlag(QStyle::State_Selected)) painter->fillRect(option.rect, theme().selection);
    painter->setPen(theme().accent);
    if (option.state.testFlag(QStyle::State_HasFocus)) painter->drawRect(option.rect.adjusted(0, 0, -1, -1));
    painter->setPen(theme().muted);
    painter->drawText(box, Qt::AlignBottom,
                      option.fontMetrics.elidedText(lines.value(1), Qt::ElideRight, box.width()));
    painter->drawText(box, Qt::AlignRight, lines.value(2));
    QFont strong = option.font;
    strong.setWeight(QFont::DemiBold);
    painter->setFont(strong);
    painter->setPen(theme().text);
    painter->drawText(box, Qt::AlignTop, lines.value(0));
    painter->restore();
  }
};

QString section_title(const SavedResult& saved) {
  return qt_text(find_command(saved.page())->title);
}

}  // namespace

ResultsPage::ResultsPage(Services& services)
    : Page("results", "results"),
      book_(services.results),
      workspace_(services.workspace),
      list_(new QListWidget),
      title_(make_label({}, "heading")),
      origin_(make_label({}, "muted")),
      caveat_(new Banner("warning")),
      notes_(make_paragraph("fine")),
      command_(make_paragraph("command")),
      show_(make_button("Show its charts")),
      keep_(make_button("Keep")),
      remove_(make_button("Remove")),
      put_back_(make_button("Undo removal", "quiet")),
      tables_(make_tabs("Tables")),
      table_(new TablePanel(services, tables_, "Saved table")) {
  body()->addWidget(make_splitter(Qt::Horizontal, {{make_list_card(), 26}, {make_details(), 74}}), 1);
  connect(&book_, &ResultBook::changed, this, &ResultsPage::invalidate);
  connect(list_, &QListWidget::currentRowChanged, this, &ResultsPage::show_chosen);
  connect(list_, &QListWidget::itemActivated, this, [this] {
    if (show_->isVisible()) show_->click();
  });
  connect(tables_, &QTabBar::currentChanged, this, &ResultsPage::show_table);
  connect(show_, &QPushButton::clicked, this, [this] { Q_EMIT run_chosen(chosen_id()); });
  connect(put_back_, &QPushButton::clicked, &book_, &ResultBook::put_back);
  list_->addAction("Remove", QKeySequence::Delete, remove_, &QPushButton::click)
      ->setShortcutContext(Qt::WidgetShortcut);
  connect(keep_, &QPushButton::clicked, this, [this] { book_.keep(chosen_id()); });
  connect(remove_, &QPushButton::clicked, this, [this] { book_.remove(chosen_id()); });
}

QWidget* ResultsPage::make_list_card() {
  list_->setAccessibleName("Results");
  list_->setItemDelegate(new ResultDelegate(this));
  list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  QPushButton* report = make_button("Export report…", "quiet");
  connect(report, &QPushButton::clicked, this, &ResultsPage::report_asked_for);
  return make_card(make_label("Newest first", "title"), report, list_);
}

QWidget* ResultsPage::make_details() {
  keep_->setToolTip("Its page's next result will not take its place");
  command_->setObjectName("command");
  notes_->setObjectName("notes");
  origin_->setMinimumWidth(1);
  auto* heading = new QHBoxLayout;
  heading->addWidget(title_);
  heading->addWidget(origin_, 1);
  for (QWidget* button : {put_back_, show_, keep_, remove_}) heading->addWidget(button);

  auto* details = new QWidget;
  auto* column = new QVBoxLayout(details);
  column->setContentsMargins(4, 0, 0, 0);
  column->setSpacing(8);
  column->addLayout(heading);
  column->addWidget(finding());
  column->addWidget(caveat_);
  column->addWidget(table_, 1);
  column->addWidget(command_);
  column->addWidget(notes_);
  return details;
}

Count ResultsPage::chosen_id() const {
  return list_->currentItem() != nullptr ? list_->currentItem()->data(Qt::UserRole).toULongLong() : kNoResult;
}

void ResultsPage::refresh() {
  const Count chosen = chosen_id();
  const int row = std::max(list_->currentRow(), 0);
  {
    const QSignalBlocker quiet(list_);
    list_->clear();
    for (const ResultBook::Entry& entry : book_.entries()) {
      const SavedResult& result = entry.saved;
      auto* item = new QListWidgetItem(section_title(result) + '\n' + qt_text(result.origin()) + '\n' +
                                       (!result.caveat(workspace_.links()).empty() ? "other data"
                                        : result.is_kept                           ? "kept"
                                                                                   : "latest"));
      item->setData(Qt::UserRole, qulonglong{entry.id});
      list_->insertItem(0, item);
      if (entry.id == chosen) list_->setCurrentItem(item);
    }
    if (book_.find(chosen) == nullptr) list_->setCurrentRow(std::min(row, list_->count() - 1));
  }
  put_back_->setVisible(book_.can_put_back());
  set_summary(qt_text(counted(book_.entries().size(), "result")));
  show_chosen();
}

void ResultsPage::show_chosen() {
  const SavedResult* saved = book_.find(chosen_id());
  const Result nothing{.finding = "Each page's latest result appears here, and so does every finished run."};
  const Result& shown = saved != nullptr ? *saved->result : nothing;
  title_->setText(saved != nullptr ? section_title(*saved) : "No results yet");
  origin_->setText(saved != nullptr ? qt_text(saved->origin()) + " · QuantScope " + name_text(saved->made_by)
                                    : "");
  finding()->setText(qt_text(shown.finding));
  finding()->setVisible(!shown.finding.empty());
  caveat_->set_text(saved != nullptr ? qt_text(trim(saved->caveat(workspace_.links()) + '\n' +
                                                    join(texts_of(shown.warnings), "\n")))
                                     : "");
  notes_->setText(notes_text(shown));
  notes_->setVisible(!notes_->text().isEmpty());
  show_->setVisible(saved != nullptr && saved->is_run());
  keep_->setVisible(saved != nullptr && !saved->is_kept);
  remove_->setVisible(saved != nullptr);
  {
    const QSignalBlocker quiet(tables_);
    while (tables_->count() > 0) tables_->removeTab(0);
    for (const NamedTable& table : shown.tables) tables_->addTab(menu_text(name_text(table.name)));
  }
  show_table();
}

void ResultsPage::show_table() {
  const SavedResult* result = book_.find(chosen_id());
  command_->setVisible(result != nullptr);
  if (result == nullptr) return table_->clear();
  const NamedTable& saved = result->result->tables[static_cast<std::size_t>(tables_->currentIndex())];
  command_->setText(qt_text(command_text(saved.command)).left(600));
  table_->show_table({.tables = {saved}});
}

}  // namespace quantscope::ui
