#include "ui/shell/source_dock.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QStyledItemDelegate>
#include <QTreeView>

#include <map>
#include "ui/models/qt_text.h"
#include "ui/models/tensor_tree_model.h"
#include "ui/shell/generate_panel.h"
#include "ui/shell/text_options.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

namespace quantscope::ui {
namespace {

class ScoreDelegate final : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

 protected:
  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    QStyledItemDelegate::initStyleOption(option, index);
    if (static_cast<const QTreeView*>(parent())->isColumnHidden(1)) return;
    if (index.data(TensorTreeModel::kDamagedRole).toBool()) {
      option->palette.setColor(QPalette::Text, theme().warning);
      option->font.setWeight(QFont::DemiBold);
    } else if (index.data(TensorTreeModel::kUncountedRole).toBool()) {
      option->palette.setColor(QPalette::Text, theme().muted);
    }
  }
};

}  // namespace

SourceDock::SourceDock(Services& services)
    : services_(services),
      generator_(new GeneratePanel(services.workspace)),
      name_(make_paragraph("title")),
      facts_(make_paragraph("muted")),
      text_options_(make_button("Text options…")),
      scores_title_(make_label({}, "muted")),
      filter_(new QLineEdit),
      model_(new TensorTreeModel(this)),
      tree_(new QTreeView) {
  setProperty("role", "side");
  setMinimumWidth(170);
  filter_->setObjectName("find");
  filter_->setAccessibleName("Find a tensor");
  filter_->setPlaceholderText("Find a tensor");
  filter_->setClearButtonEnabled(true);
  scores_title_->setAlignment(Qt::AlignRight);
  scores_title_->setMinimumWidth(1);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(12, 10, 8, 4);
  for (QWidget* part : std::initializer_list<QWidget*>{generator_, name_, facts_, text_options_, filter_,
                                                       scores_title_, tree_}) {
    column->addWidget(part);
  }
  generator_->hide();
  text_options_->hide();
  connect(text_options_, &QPushButton::clicked, this, [this] {
    (new TextOptions(window(), services_.workspace, services_.workspace.source_spec()))
        ->show_below(text_options_);
  });
  set_up_tree();

  connect(&services.workspace, &Workspace::source_changed, this, &SourceDock::show_source);
  connect(&services.workspace, &Workspace::tensor_changed, this, &SourceDock::show_selection);
  connect(&services.workspace, &Workspace::current_format_changed, this, &SourceDock::show_scores);
  connect(&services.model, &ModelRun::changed, this, &SourceDock::show_scores);
  connect(filter_, &QLineEdit::textChanged, this, &SourceDock::fill_tree);
  connect(filter_, &QLineEdit::returnPressed, this, [this] {
    const QModelIndex first = model_->index(0, 0);
    if (select(first) || select(model_->index(0, 0, first))) Q_EMIT tensor_opened();
  });
}

void SourceDock::set_up_tree() {
  tree_->setAccessibleName("Tensors");
  tree_->setModel(model_);
  tree_->setItemDelegate(new ScoreDelegate(tree_));
  tree_->setHeaderHidden(true);
  tree_->setUniformRowHeights(true);
  tree_->setIndentation(14);
  tree_->setTextElideMode(Qt::ElideMiddle);
  tree_->setExpandsOnDoubleClick(false);
  tree_->header()->setStretchLastSection(false);
  tree_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  tree_->header()->resizeSection(1, fontMetrics().horizontalAdvance("unread") + 8);
  const auto open = [this](const QModelIndex& index) {
    if (select(index)) {
      Q_EMIT tensor_opened();
    } else {
      tree_->setExpanded(index.siblingAtColumn(0), !tree_->isExpanded(index.siblingAtColumn(0)));
    }
  };
  connect(tree_, &QTreeView::clicked, this, open);
  connect(tree_, &QTreeView::activated, this, [this](const QModelIndex& index) {
    if (select(index)) Q_EMIT tensor_opened();
  });
  connect(tree_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this](const QItemSelection& now) {
            if (!now.isEmpty() && model_->tensor_at(now.front().topLeft()) != services_.workspace.tensor()) {
              select(now.front().topLeft());
            }
          });
}

bool SourceDock::select(const QModelIndex& index) {
  const std::optional<std::size_t> tensor = model_->tensor_at(index);
  if (tensor) services_.workspace.select_tensor(*tensor);
  return tensor.has_value();
}

void SourceDock::show_generator(bool shown) {
  generator_->setVisible(shown);
  if (!shown) return;
  generator_->generate();
  generator_->setFocus();
}

void SourceDock::offer_scores(bool is_offered) {
  if (tree_->isColumnHidden(1) != is_offered) return;
  tree_->setColumnHidden(1, !is_offered);
  show_scores();
}

void SourceDock::focus_filter() {
  filter_->setFocus();
  filter_->selectAll();
}

void SourceDock::show_source() {
  const Catalog& catalog = services_.workspace.source()->catalog();
  text_options_->setVisible(catalog.is_text);
  std::map<TensorKind, Count> values;
  Count bytes = 0;
  for (const TensorInfo& info : catalog.tensors) {
    values[info.kind()] += info.elements;
    bytes += info.bytes;
  }
  Words facts = {counted(catalog.tensors.size(), "tensor"),
                 short_count(values[TensorKind::weight] + values[TensorKind::unread]) + " weights · " +
                     short_bytes(bytes)};
  if (const Count unread = values[TensorKind::unread]; unread > 0)
    facts.push_back(short_count(unread) + " of them unread");
  if (const Count state = values[TensorKind::optimizer]; state > 0)
    facts.push_back(short_count(state) + " values of optimizer state");
  name_->setText(source_title(services_.workspace.source_spec()) + (catalog.synthetic ? " (synthetic)"
                                                                    : services_.workspace.lacks_source()
                                                                        ? " (missing)"
                                                                        : ""));
  name_->setToolTip(tooltip_text(name_text(services_.workspace.source_spec())));
  facts_->setText(qt_text(join(facts, "\n")));
  if (std::exchange(shown_spec_, services_.workspace.source_spec()) != services_.workspace.source_spec())
    filter_->clear();
  fill_tree();
}

void SourceDock::fill_tree() {
  constexpr int kFewLayers = 200;
  if (!services_.workspace.source()) return;
  model_->set_source(services_.workspace.source(), filter_->text());
  if (!filter_->text().isEmpty() && model_->rowCount() < kFewLayers) tree_->expandAll();
  show_scores();
  show_selection();
}

void SourceDock::show_scores() {
  const Workspace& workspace = services_.workspace;
  model_->set_scores(services_.model.result(),
                     workspace.current_format_in(services_.model.result().candidates));
  const QString title = (model_->shows_cost() ? "% of the cost of " : "SQNR in dB of ") +
                        qt_text(workspace.current_candidate().label());
  scores_title_->setText(workspace.lacks_source()  ? ""
                         : model_->rowCount() == 0 ? "No tensor matches"
                         : tree_->isColumnHidden(1)
                             ? "Choose a tensor"
                             : fontMetrics().elidedText(title, Qt::ElideRight, width() - 20));
  scores_title_->setToolTip(tooltip_text(title));
}

void SourceDock::show_selection() {
  const std::optional<std::size_t> tensor = services_.workspace.tensor();
  const QModelIndex index = tensor ? model_->index_of(*tensor) : QModelIndex();
  tree_->setCurrentIndex(index);
  if (index.isValid()) tree_->scrollTo(index);
}

}  // namespace quantscope::ui
