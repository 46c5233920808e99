#include "ui/pages/adam/optimizer_choice.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QLineEdit>
#include <QMenu>
#include <set>

#include "engine/core/error.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/pick_list.h"

namespace quantscope::ui {

OptimizerChoice::OptimizerChoice() : kept_(new QLineEdit) {
  std::vector<PickList::Entry> entries;
  for (const OptimizerEntry& entry : optimizer_registry())
    entries.push_back({entry.name, qt_text(entry.description), entry.is_usual});
  list_ = add(new PickList("Optimizers", entries));
  connect(list_, &PickList::edited, this, &OptimizerChoice::edited);
  for (const OptionInfo& option : parse_optimizer("adam8").entry().options) {
    const QString title = qt_text(option.label);
    if (option.number == OptionInfo::Number::whole) {
      NumberControl* number = numbers_[option.key] = add(new NumberControl(title, qt_text(option.help), {}));
      number->show_automatic(QString("each one's own"));
      connect(number, &NumberControl::edited, this, &OptimizerChoice::edited);
    } else if (option.key == "round") {
      rounding_ =
          add_choice(title, qt_text(option.help), {qt_text(option.words[0]), qt_text(option.words[1])});
    } else {
      kept_->setObjectName(title);
      kept_->setAccessibleName(title);
      kept_->setToolTip(qt_text(option.help));
      kept_->setPlaceholderText("such as *embed*");
      lay_out_setting(add(new QWidget), title)->addWidget(kept_, 1);
    }
  }
  connect(rounding_, &QComboBox::currentIndexChanged, this, &OptimizerChoice::edited);
  connect(kept_, &QLineEdit::textChanged, this, &OptimizerChoice::edited);
}

void OptimizerChoice::bind(Bindings& bindings, const std::vector<Optimizer>& optimizers) const {
  for (const auto& [key, control] : numbers_) bindings.add(key.c_str(), control);
  bindings.add("round", rounding_);
  bindings.add(
      "kept", [this] { return Words{kept_->text().toStdString()}; },
      [this](const Words& globs) { kept_->setText(qt_text(last_of(globs))); });
  bindings
      .add(
          bindings.field(optimizers), [this] { return list_->picked(); },
          [this](const Words& specs) { pick(specs); })
      .for_field = [this] { return specs(); };
}

// A command's specs have their options in them.
void OptimizerChoice::pick(const Words& specs) const {
  Words names;
  for (const std::string& spec : specs) {
    const Optimizer optimizer = parse_optimizer(spec);
    names.push_back(optimizer.entry().name);
    for (const std::string& part : split(optimizer.canonical, ':')) {
      const Words option = split(part, '=');
      if (numbers_.contains(option.front())) numbers_.at(option.front())->set_text(qt_text(option.back()));
    }
    if (optimizer.codecs.is_stochastic) rounding_->setCurrentText("stochastic");
    if (!optimizer.kept.empty()) kept_->setText(qt_text(join(optimizer.kept, ",")));
  }
  list_->pick(names);
}

Words OptimizerChoice::specs() const {
  OptionValues values = {{"round", rounding_->currentText().toStdString()}};
  for (const auto& [key, control] : numbers_) {
    if (!control->text().isEmpty()) values[key] = std::to_string(control->count());
  }
  values["keep"] = kept_->text().split(',', Qt::SkipEmptyParts).join(',').trimmed().toStdString();
  std::vector<std::string> specs;
  for (const std::string& name : list_->picked())
    specs.push_back(compose_spec(name, values, parse_optimizer(name).entry().options));
  if (specs.empty()) throw Error("Choose at least one optimizer.");
  return specs;
}

QPushButton* OptimizerChoice::make_rule_button() {
  QPushButton* button = make_button("Rule for 32 bits");
  button->setObjectName(button->text());
  button->setToolTip("The tensors that suffer most, as a rule that keeps their moments at 32 bits");
  button->setMenu(new QMenu(button));
  button->hide();
  return button;
}

void OptimizerChoice::offer_rules(QPushButton& button, const Table& table) const {
  button.menu()->clear();
  std::set<std::string> offered;
  for (std::size_t row = 0; row < table.rows; ++row) {
    const std::string spec = table.text(row, "suggested_spec");
    if (spec.empty() || !offered.insert(spec).second) continue;
    const Optimizer optimizer = parse_optimizer(spec);
    button.menu()->addAction(menu_text("Copy " + qt_text(spec)), this,
                             [spec] { QGuiApplication::clipboard()->setText(qt_text(spec)); });
    button.menu()->addAction("Use the rule of " + qt_text(optimizer.entry().name), this,
                             [this, globs = qt_text(join(optimizer.kept, ","))] { kept_->setText(globs); });
  }
  button.setVisible(!offered.empty());
}

std::size_t optimizer_colour(const std::string& spec) {
  return static_cast<std::size_t>(std::ranges::find(optimizer_registry(),
                                                    lower_case(trim(split(spec, ':').front())),
                                                    &OptimizerEntry::name) -
                                  optimizer_registry().begin());
}

}  // namespace quantscope::ui
