// The small pieces that pages are laid out from. A role picks a rule of resources/style.qss.
#pragma once

#include <QBoxLayout>
#include <QFrame>
#include <QLabel>
#include <QPushButton>
#include <initializer_list>

class QPlainTextEdit;
class QSplitter;
class QTabBar;

namespace quantscope::ui {

// Makes a label that never reads its text as markup.
QLabel* make_label(const QString& text, const char* role = "");
// Makes a label that wraps, can be selected, and never widens its parent.
QLabel* make_paragraph(const char* role = "");
QPushButton* make_button(const QString& text, const char* role = "");
QSplitter* make_splitter(Qt::Orientation orientation, std::initializer_list<std::pair<QWidget*, int>> parts);

QTabBar* make_tabs(const QString& name, const QStringList& titles = {});
// Makes a text box for one entry on each line.
QPlainTextEdit* make_lines_field(const QString& name, const QString& example, int lines);
std::vector<std::string> lines_of(const QPlainTextEdit& field);
// Makes the button for saving a table or a figure. Its menu starts empty.
QPushButton* make_save_button(const QString& subject);
// Gives the widget a row that begins with the title, as wide as that of every other setting.
QHBoxLayout* lay_out_setting(QWidget* setting, const QString& title);

// A raised panel with a line of controls above its content.
class Card : public QFrame {
 public:
  explicit Card(const QString& title = {});

  [[nodiscard]] QHBoxLayout* header() const { return header_; }
  [[nodiscard]] QVBoxLayout* body() const { return body_; }

  struct Tab {
    QWidget* content;
    QWidget* action;  // It is in the header while its content is shown.
  };
  // Shows the content that belongs to the current one of these tabs.
  void add_tabbed(const QTabBar* bar, const std::vector<Tab>& tabs);

 private:
  QVBoxLayout* body_;
  QHBoxLayout* header_;
};

Card* make_card(QWidget* heading, QWidget* action, QWidget* content);

// A small form that drops from a button, and goes when the user clicks elsewhere.
class Popup : public QFrame {
 public:
  explicit Popup(QWidget* parent);
  void show_below(const QWidget* anchor);
};

}  // namespace quantscope::ui
