#include "ui/pages/gradients/formula_editor.h"

#include <QMenu>
#include <QRegularExpressionValidator>
#include <QScrollArea>
#include <QScrollBar>
#include <QStyle>

#include "ui/models/qt_text.h"
#include "ui/pages/gradients/formula_field.h"

namespace quantscope::ui {
namespace {

const char* const kSymbolHelp =
    "g: the upstream gradient\nx: the value\ns: the step\nu: x/s\nq: the level that u is rounded to\n"
    "lo, hi: the lowest and the highest level\ngap: the distance between the levels around u\n"
    "delta: the setting δ\nk: LSQ's factor for the step's gradient, 1/√(N·hi)\n\n"
    "+ - * / ^   < <= > >= == !=   && ||   a ? b : c\nabs sign min max sqrt exp log tanh";

std::pair<std::string, std::string> name_and_formula(const std::string& text) {
  const std::size_t equals = text.find('=');
  return {std::string(trim(text.substr(0, equals))),
          equals == std::string::npos ? "" : text.substr(equals + 1)};
}

}  // namespace

FormulaEditor::FormulaEditor()
    : scroller_(new QScrollArea), row_layout_(new QVBoxLayout), status_(make_label({}, "fine")) {
  status_->setObjectName("formula status");
  status_->setWordWrap(true);
  status_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  QPushButton* add = make_button("Add a formula");
  add->setMenu(new QMenu(add));
  for (const Estimator& estimator : estimator_registry())
    add->menu()->addAction(
        "Start from " + qt_text(estimator.name) + (estimator.learns_offset ? ", without its offset" : ""),
        this, [this, &estimator] { add_copy_of(estimator); });
  header()->addWidget(make_label("Your estimators", "title"));
  header()->addSpacing(8);
  header()->addWidget(status_, 1);
  header()->addWidget(add);
  row_layout_->setSpacing(4);
  row_layout_->setContentsMargins(0, 0, 0, 0);
  auto* rows = new QWidget;
  rows->setLayout(row_layout_);
  scroller_->setFrameShape(QFrame::NoFrame);
  scroller_->setFocusPolicy(Qt::NoFocus);
  scroller_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  scroller_->setWidgetResizable(true);
  scroller_->setWidget(rows);
  rows->setAutoFillBackground(false);
  scroller_->viewport()->setAutoFillBackground(false);
  body()->addWidget(scroller_);
  // The newest row is the last.
  QScrollBar* bar = scroller_->verticalScrollBar();
  connect(bar, &QScrollBar::rangeChanged, bar, [bar](int, int last) { bar->setValue(last); });
  check();
}

void FormulaEditor::add_copy_of(const Estimator& estimator) {
  std::string name = "mine";
  for (int number = 2; std::ranges::count(rows_, name, &Row::good_name) > 0; ++number)
    name = "mine-" + std::to_string(number);
  add_row(name, estimator.input.text(), estimator.learns_step() ? estimator.step.text() : "");
  rows_.back().input->setFocus();
  check();
}

void FormulaEditor::add_row(const std::string& name, const std::string& input, const std::string& step) {
  const Row row{new QWidget, new QLineEdit(qt_text(name)), new FormulaField("Formula for x", input, false),
                new FormulaField("Formula for the step", step, true)};
  rows_.push_back(row);
  row.name->setObjectName("Formula's name");
  row.name->setAccessibleName("Formula's name");
  row.name->setValidator(new QRegularExpressionValidator(QRegularExpression("[^=]*"), row.name));
  row.name->setFixedWidth(fontMetrics().horizontalAdvance('0') * 11);
  row.step->setPlaceholderText("none");
  QPushButton* remove = make_button("Remove");
  auto* line = new QHBoxLayout(row.widget);
  line->setContentsMargins(0, 0, 0, 0);
  line->addWidget(row.name);
  line->addWidget(make_label("for x", "muted"));
  line->addWidget(row.input, 3);
  line->addWidget(make_label("for s", "muted"));
  line->addWidget(row.step, 2);
  line->addWidget(remove);
  row_layout_->addWidget(row.widget);
  for (QLineEdit* field : std::initializer_list<QLineEdit*>{row.name, row.input, row.step}) {
    if (field != row.name) field->setToolTip(tooltip_text(kSymbolHelp));
    connect(field, &QLineEdit::textChanged, this, &FormulaEditor::check);
  }
  connect(remove, &QPushButton::clicked, this, [this, widget = row.widget] {
    remove_row(widget);
    check();
  });
}

void FormulaEditor::remove_row(const QWidget* widget) {
  const auto row = std::ranges::find(rows_, widget, &Row::widget);
  row->widget->hide();
  row->widget->deleteLater();
  rows_.erase(row);
}

void FormulaEditor::check() {
  mistake_.clear();
  const auto note = [&](const std::string& mistake) { mistake_ = mistake_.empty() ? mistake : mistake_; };
  for (Row& row : rows_) {
    const std::string name = row.name->text().trimmed().toStdString();
    try {
      check_formula_name(name);
      if (std::ranges::any_of(rows_, [&](const Row& other) {
            return &other != &row && lower_case(other.good_name) == lower_case(name);
          }))
        throw Error("two formulas are named " + name);
      row.good_name = name;
    } catch (const Error& mistake) {
      note("'" + name + "': " + mistake.what());
    }
    if (row.input->mistake()) note(name + ", for x: " + row.input->mistake()->what());
    if (row.step->mistake()) note(name + ", for s: " + row.step->mistake()->what());
  }
  status_->setText(!mistake_.empty() ? qt_text(mistake_)
                   : rows_.empty()
                       ? "Type a gradient of your own. It is drawn, probed and trained like the others."
                       : "g is the upstream gradient, u = x/s, and q is u rounded, from lo to hi.");
  status_->setToolTip(tooltip_text(mistake_.empty() ? kSymbolHelp : qt_text(mistake_)));
  status_->setProperty("role", mistake_.empty() ? "fine" : "problem");
  status_->style()->polish(status_);
  // More rows than these scroll, so that the charts keep their room.
  const int shown = std::min(static_cast<int>(rows_.size()), 2);
  scroller_->setVisible(shown > 0);
  if (shown > 0)
    scroller_->setFixedHeight(shown * rows_[0].widget->sizeHint().height() +
                              (shown - 1) * row_layout_->spacing());
  Q_EMIT edited();
}

Words FormulaEditor::typed(Part part) const {
  Words all;
  for (const Row& row : rows_) {
    if (part == &Row::input || !row.step->text().isEmpty())
      all.push_back((row.name->text() + '=' + (row.*part)->text()).toStdString());
  }
  return all;
}

Words FormulaEditor::last_good(Part part) const {
  Words all;
  for (const Row& row : rows_) {
    const std::string formula = (row.*part)->last_good().value_or("");
    if (!row.good_name.empty() && row.input->last_good() && !formula.empty())
      all.push_back(row.good_name + '=' + formula);
  }
  return all;
}

void FormulaEditor::set_inputs(const Words& formulas) {
  while (!rows_.empty()) remove_row(rows_.back().widget);
  for (const std::string& text : formulas) {
    const auto [name, formula] = name_and_formula(text);
    add_row(name, formula, "");
  }
  check();
}

void FormulaEditor::set_steps(const Words& formulas) {
  for (const Row& row : rows_) row.step->clear();
  for (const std::string& text : formulas) {
    const auto parts = name_and_formula(text);
    const auto row = std::ranges::find_if(rows_, [&](const Row& each) {
      return each.name->text().trimmed().compare(qt_text(parts.first), Qt::CaseInsensitive) == 0 &&
             each.step->text().isEmpty();
    });
    if (row == rows_.end()) throw Error("no such formula");
    row->step->setText(qt_text(parts.second));
    row->step->setCursorPosition(0);
  }
}

void FormulaEditor::bind(Bindings& bindings, const SteOptions& options, bool refuses_mistakes) {
  const auto add = [&](const Words& member, Part part, void (FormulaEditor::*set)(const Words&)) {
    bindings.add(
                bindings.field(member), [this, part] { return typed(part); }, std::bind_front(set, this))
        .for_field = [this, part, refuses_mistakes] {
      if (refuses_mistakes && !mistake_.empty()) throw Error(mistake_);
      return last_good(part);
    };
  };
  add(options.formulas, &Row::input, &FormulaEditor::set_inputs);
  add(options.step_formulas, &Row::step, &FormulaEditor::set_steps);
}

}  // namespace quantscope::ui
