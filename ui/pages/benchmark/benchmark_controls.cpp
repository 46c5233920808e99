#include "ui/pages/benchmark/benchmark_controls.h"

#include <QComboBox>
#include <QLineEdit>
#include <QRegularExpression>
#include <QSpinBox>

#include <bit>
#include "engine/backends/execution.h"
#include "engine/core/error.h"
#include "engine/devices/backend_choice.h"
#include "engine/formats/estimators.h"
#include "engine/formats/optimizers.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/choice_button.h"

namespace quantscope::ui {
namespace {

QComboBox* make_size_box(int exponent) {
  auto* box = new QComboBox;
  for (int each = 10; each <= 36; ++each) {
    const std::array units = {"Ki", "Mi", "Gi"};
    box->addItem(QString("%1 %2").arg(1 << (each % 10)).arg(units[static_cast<std::size_t>(each / 10 - 1)]),
                 each);
  }
  box->setCurrentIndex(box->findData(exponent));
  box->setToolTip("Float32 values. The sizes between go up by a factor of four.");
  return box;
}

template <class Entry>
std::vector<std::string> names_in(const std::vector<Entry>& registry) {
  std::vector<std::string> names(registry.size());
  std::ranges::transform(registry, names.begin(), &Entry::name);
  return names;
}

QString default_thread_list() {
  QStringList counts;
  for (int threads = 1; threads < default_thread_count(); threads *= 2)
    counts.append(QString::number(threads));
  counts.append(QString::number(std::min(default_thread_count(), static_cast<int>(kMostThreads))));
  return counts.join(", ");
}

Words thread_counts(const QString& text) {
  Words counts;
  for (const QString& word :
       text.split(QRegularExpression("[,;\\s]+", QRegularExpression::UseUnicodePropertiesOption),
                  Qt::SkipEmptyParts))
    counts.push_back(word.toStdString());
  return counts;
}

}  // namespace

BenchmarkControls::BenchmarkControls(const Workspace& workspace, Bindings& bindings,
                                     const BenchmarkOptions& options)
    : kernels_(new ChoiceButton),
      formats_(new ChoiceButton),
      estimators_(new ChoiceButton),
      optimizers_(new ChoiceButton),
      packings_(new ChoiceButton),
      backends_(new ChoiceButton),
      smallest_(make_size_box(15)),
      largest_(make_size_box(25)),
      threads_(new QLineEdit(default_thread_list())),
      repeats_(new QSpinBox) {
  kernels_->set_choices(kernel_names(), with_defaults({}).kernels);
  backends_->set_choices({backend_names().begin() + 1, backend_names().end()}, {"cpu"});
  formats_->set_choices({"int8", "nf4"}, {"int8", "nf4"});
  list_formats(workspace);
  connect(&workspace, &Workspace::formats_changed, this, [this, &workspace] { list_formats(workspace); });
  repeats_->setRange(1, 9999);
  repeats_->setValue(static_cast<int>(BenchmarkRequest().repeats));
  estimators_->set_choices(names_in(parse_estimators({})), with_defaults({}).estimators);
  optimizers_->set_choices(names_in(optimizer_registry()), with_defaults({}).optimizers);
  packings_->set_choices(with_defaults({}).packings, with_defaults({}).packings);
  add_titled(bindings.field(options.kernels), kernels_);
  add_titled(bindings.field(options.formats), formats_);
  add_titled(bindings.field(options.estimators), estimators_);
  add_titled(bindings.field(options.optimizers), optimizers_);
  add_titled(bindings.field(options.packings), packings_);
  add_titled(bindings.field(options.backends), backends_);
  for (const auto& [title, box] : {std::pair("Smallest", smallest_), {"Largest", largest_}})
    add_titled(OptionField(bindings.field(options.elements)).shown_as(title, box->toolTip().toStdString()),
               box);
  add_titled(bindings.field(options.threads), threads_);
  add_titled(bindings.field(options.repeats), repeats_);
  connect(add(make_button("Run", "primary")), &QPushButton::clicked, this, &BenchmarkControls::run_requested);
  connect(kernels_, &ChoiceButton::edited, this, &BenchmarkControls::show_relevant);
  show_relevant();
  connect(threads_, &QLineEdit::returnPressed, this, &BenchmarkControls::run_requested);
  bind(bindings, options);
}

void BenchmarkControls::bind(Bindings& bindings, const BenchmarkOptions& options) {
  const BenchmarkRequest usual = with_defaults({});
  bindings.add(bindings.field(options.kernels), kernels_).by_default(usual.kernels);
  bindings.add(bindings.field(options.formats), formats_).by_default(usual.formats);
  bindings.add(bindings.field(options.estimators), estimators_).by_default(usual.estimators);
  bindings.add(bindings.field(options.optimizers), optimizers_).by_default(usual.optimizers);
  bindings.add(bindings.field(options.packings), packings_).by_default(usual.packings);
  bindings.add(bindings.field(options.backends), backends_).by_default(usual.backends).set =
      [this](Words names) {
        std::ranges::replace(names, std::string("auto"), std::string("cpu"));
        backends_->choose(names);
      };
  const auto size_in = [](const QComboBox* box) {
    return std::to_string(Count{1} << box->currentData().toUInt());
  };
  const auto set_sizes = [this](const Words& sizes) {
    if (sizes.empty()) return;
    for (const auto& [box, size] : {std::pair(smallest_, sizes.front()), {largest_, sizes.back()}}) {
      const int exponent = static_cast<int>(std::bit_width(parse_count(size).value_or(0))) - 1;
      box->setCurrentIndex(std::clamp(exponent - box->itemData(0).toInt(), 0, box->count() - 1));
    }
  };
  bindings
      .add(
          bindings.field(options.elements),
          [=, this] { return Words{size_in(smallest_), size_in(largest_)}; }, set_sizes)
      .by_default({std::to_string(usual.elements.front())})
      .for_field = [this] { return sizes(); };
  bindings
      .add(
          bindings.field(options.threads), [this] { return Words{threads_->text().toStdString()}; },
          [this](const Words& counts) { threads_->setText(QString::fromStdString(join(counts, ", "))); })
      .by_default({std::to_string(default_thread_count())})
      .for_field = [this] { return thread_counts(threads_->text()); };
  bindings.add(
      bindings.field(options.repeats), [this] { return Words{std::to_string(repeats_->value())}; },
      [this](const Words& count) { repeats_->setValue(QString::fromStdString(last_of(count)).toInt()); });
}

void BenchmarkControls::show_relevant() {
  const auto has = [chosen = kernels_->chosen()](const char* kernel) {
    return std::ranges::count(chosen, kernel) > 0;
  };
  formats_->setEnabled(has("quantize") || has("dequantize") || has("analyze"));
  estimators_->setEnabled(has("ste"));
  optimizers_->setEnabled(has("adam"));
  packings_->setEnabled(has("decode"));
}

void BenchmarkControls::list_formats(const Workspace& workspace) {
  std::vector<std::string> specs;
  for (const Format& format : workspace.formats()) specs.push_back(format.spec);
  formats_->set_choices(specs, formats_->chosen());
  if (formats_->chosen().empty()) formats_->set_choices(specs, specs);
}

void BenchmarkControls::offer_gpu() {
  std::vector<std::string> chosen = backends_->chosen();
  chosen.emplace_back("cuda");
  backends_->set_choices({backend_names().begin() + 1, backend_names().end()}, chosen);
}

Words BenchmarkControls::sizes() const {
  const auto [least, most] = std::minmax({smallest_->currentData().toInt(), largest_->currentData().toInt()});
  Words all;
  for (int exponent = least; exponent < most; exponent += 2) all.push_back(value_text(Count{1} << exponent));
  all.push_back(value_text(Count{1} << most));
  return all;
}

}  // namespace quantscope::ui
