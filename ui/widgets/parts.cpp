#include "ui/widgets/parts.h"

#include <QMenu>
#include <QPlainTextEdit>
#include <QScreen>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>
#include <algorithm>

namespace quantscope::ui {
namespace {

// Any change to a layout asks the paragraphs of every page for their height, several times, and QLabel
// would shape its text again for each answer.
class Paragraph final : public QLabel {
 public:
  [[nodiscard]] int heightForWidth(int width) const override {
    constexpr qsizetype kMostWidths = 16;
    ensurePolished();
    if (auto now = std::tuple(text(), font(), contentsMargins());
        now != measured_ || heights_.size() > kMostWidths) {
      measured_ = std::move(now);
      heights_.clear();
    }
    if (!heights_.contains(width)) heights_[width] = QLabel::heightForWidth(width);
    return heights_[width];
  }

 private:
  mutable std::tuple<QString, QFont, QMargins> measured_;
  mutable QHash<int, int> heights_;
};

QLabel* as_plain_text(QLabel* label, const QString& text, const char* role) {
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  label->setProperty("role", role);
  return label;
}

}  // namespace

QLabel* make_label(const QString& text, const char* role) {
  return as_plain_text(new QLabel, text, role);
}

QLabel* make_paragraph(const char* role) {
  QLabel* label = as_plain_text(new Paragraph, {}, role);
  label->setWordWrap(true);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  label->setMinimumWidth(1);
  return label;
}

QPushButton* make_button(const QString& text, const char* role) {
  auto* button = new QPushButton(text);
  button->setProperty("role", role);
  button->setFocusPolicy(Qt::TabFocus);
  return button;
}

QSplitter* make_splitter(Qt::Orientation orientation, std::initializer_list<std::pair<QWidget*, int>> parts) {
  auto* splitter = new QSplitter(orientation);
  splitter->setHandleWidth(8);
  splitter->setChildrenCollapsible(false);
  QList<int> sizes;
  for (const auto& [part, weight] : parts) {
    splitter->addWidget(part);
    sizes.append(weight * 100);  // larger than any screen, so they are taken as proportions
  }
  splitter->setSizes(sizes);
  return splitter;
}

QTabBar* make_tabs(const QString& name, const QStringList& titles) {
  auto* tabs = new QTabBar;
  tabs->setAccessibleName(name);
  tabs->setExpanding(false);
  for (const QString& title : titles) tabs->addTab(title);
  return tabs;
}

QPlainTextEdit* make_lines_field(const QString& name, const QString& example, int lines) {
  auto* field = new QPlainTextEdit;
  field->setObjectName(name);
  field->setAccessibleName(name);
  field->setPlaceholderText("such as " + example);
  field->setTabChangesFocus(true);
  field->setFixedHeight(lines * field->fontMetrics().lineSpacing() + 20);
  return field;
}

std::vector<std::string> lines_of(const QPlainTextEdit& field) {
  std::vector<std::string> lines;
  for (const QString& line : field.toPlainText().split('\n')) {
    if (!line.trimmed().isEmpty()) lines.push_back(line.trimmed().toStdString());
  }
  return lines;
}

QPushButton* make_save_button(const QString& subject) {
  QPushButton* button = make_button("Save", "menu");
  button->setAccessibleName("Save " + subject);
  button->setToolTip(
      "Copy the chart, or save it as a figure.\nWheel or drag to zoom, Shift-drag to pan, Escape to reset.");
  button->setMenu(new QMenu(button));
  return button;
}

QHBoxLayout* lay_out_setting(QWidget* setting, const QString& title) {
  auto* row = new QHBoxLayout(setting);
  row->setContentsMargins(0, 0, 0, 0);
  row->setSpacing(6);
  QLabel* label = make_label(title, "muted");
  // The controls line up after the longest title.
  label->setFixedWidth(label->fontMetrics().horizontalAdvance("Its windows"));
  row->addWidget(label);
  return row;
}

Card* make_card(QWidget* heading, QWidget* action, QWidget* content) {
  auto* card = new Card;
  card->header()->addWidget(heading, 1);
  card->header()->addWidget(action);
  card->body()->addWidget(content, 1);
  return card;
}

Card::Card(const QString& title) : body_(new QVBoxLayout(this)), header_(new QHBoxLayout) {
  setProperty("role", "card");
  body_->setContentsMargins(10, 6, 10, 6);
  body_->setSpacing(4);
  header_->setSpacing(6);
  body_->addLayout(header_);
  if (title.isEmpty()) return;
  header_->addWidget(make_label(title, "title"));
  header_->addStretch();
}

void Card::add_tabbed(const QTabBar* bar, const std::vector<Tab>& tabs) {
  auto* stack = new QStackedWidget;
  body_->addWidget(stack, 1);
  for (const Tab& tab : tabs) {
    const int own = stack->addWidget(tab.content);
    header_->addWidget(tab.action);
    tab.action->setVisible(own == 0);
    connect(bar, &QTabBar::currentChanged, tab.action,
            [action = tab.action, own](int current) { action->setVisible(current == own); });
  }
  connect(bar, &QTabBar::currentChanged, stack, &QStackedWidget::setCurrentIndex);
}

Popup::Popup(QWidget* parent) : QFrame(parent, Qt::Popup) {
  setProperty("role", "popup");
  setAttribute(Qt::WA_DeleteOnClose);
}

void Popup::show_below(const QWidget* anchor) {
  adjustSize();
  const QPoint corner = anchor->mapToGlobal(QPoint(0, anchor->height() + 4));
  move(std::min(corner.x(), anchor->screen()->availableGeometry().right() - width()), corner.y());
  show();
  focusNextChild();
}

}  // namespace quantscope::ui
