#include "ui/state/workspace.h"

#include <algorithm>

#include "engine/checkpoints/source_spec.h"
#include "engine/formats/registry.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {
namespace {

template <class Item, class Key>
std::optional<std::size_t> place_in(const std::vector<Item>& items, const std::string& key, Key key_of) {
  const auto found = std::ranges::find(items, key, key_of);
  return found != items.end() ? std::optional<std::size_t>(found - items.begin()) : std::nullopt;
}

}  // namespace

Workspace::Workspace(JobRunner& jobs)
    : opening_(jobs), weighing_(jobs), formats_(parse_formats(default_format_specs())) {
  while (colours_.size() < formats_.size()) colours_.push_back(colours_.size());
}

SavedChoices Workspace::saved_choices() const {
  SavedChoices saved{links_, {}, colours_, current_format_, rules_, backend_, awaited_tensor_};
  for (const Format& format : formats_) saved.formats.push_back(format.spec);
  // A lone tensor needs no choosing.
  if (tensor_ && tensor_was_chosen_ && source()->catalog().tensors.size() > 1) saved.tensor = tensor_name();
  return saved;
}

std::optional<std::size_t> Workspace::find_format(const Format& format) const {
  return place_in(formats_, format.canonical, &Format::canonical);
}

std::size_t Workspace::colour_of(const Candidate& candidate) const {
  if (candidate.other() != nullptr) return 0;
  const std::optional<std::size_t> index = find_format(*candidate.format());
  return index ? colours_[*index] : colours_.size();
}

std::vector<Candidate> Workspace::candidates() const {
  return inputs_.other ? std::vector{*inputs_.other}
                       : std::vector<Candidate>(formats_.begin(), formats_.end());
}

SharedInputs Workspace::shared_inputs() const {
  SharedInputs shared{inputs_, cache_};
  for (std::size_t i = 0; i < formats_.size(); ++i) shared.colours[formats_[i].canonical] = colours_[i];
  if (inputs_.other) shared.colours[inputs_.other->key()] = 0;
  return shared;
}

std::optional<std::string> Workspace::tensor_name() const {
  return tensor_ ? std::optional(source()->catalog().tensors[*tensor_].name) : std::nullopt;
}

void Workspace::add_format(Format format) {
  end_comparison();
  if (const auto index = find_format(format)) {
    set_current_format(*index);
    return;
  }
  history_.record(choices());
  std::size_t colour = 0;
  while (std::find(colours_.begin(), colours_.end(), colour) != colours_.end()) ++colour;
  colours_.push_back(colour);
  formats_.push_back(std::move(format));
  current_format_ = formats_.size() - 1;
  Q_EMIT formats_changed();
}

void Workspace::replace_format(std::size_t index, Format format) {
  if (find_format(format)) return;
  history_.record(choices());
  formats_[index] = std::move(format);
  Q_EMIT formats_changed();
}

void Workspace::remove_format(std::size_t index) {
  if (formats_.size() == 1) return;
  history_.record(choices());
  formats_.erase(formats_.begin() + static_cast<std::ptrdiff_t>(index));
  colours_.erase(colours_.begin() + static_cast<std::ptrdiff_t>(index));
  if (current_format_ > index || current_format_ == formats_.size()) --current_format_;
  Q_EMIT formats_changed();
}

std::optional<std::size_t> Workspace::current_format_in(const std::vector<Candidate>& others) const {
  return place_in(others, current_candidate().key(), &Candidate::key);
}

void Workspace::make_current(const Candidate& candidate) {
  if (const auto index = place_in(formats_, candidate.key(), &Format::canonical)) set_current_format(*index);
}

void Workspace::set_current_format(std::size_t index) {
  if (inputs_.other || index == current_format_ || index >= formats_.size()) return;
  current_format_ = index;
  Q_EMIT current_format_changed();
}

void Workspace::set_rules(const Rules& rules) {
  if (rules == rules_) return;
  history_.record(choices());
  rules_ = rules;
  Q_EMIT rules_changed();
}

// A comparison goes on unless the formats behind it change.
void Workspace::restore(std::optional<Choices> choices) {
  if (!choices) return;
  if (!std::ranges::equal(choices->formats, formats_, {}, &Format::spec, &Format::spec)) {
    end_comparison();
    formats_ = std::move(choices->formats);
    colours_ = std::move(choices->colours);
    current_format_ = choices->current_format;
    Q_EMIT formats_changed();
  }
  if (std::exchange(rules_, choices->rules) != choices->rules) Q_EMIT rules_changed();
}

void Workspace::set_backend(const std::string& name) {
  if (name == backend_) return;
  backend_ = name;
  Q_EMIT backend_changed();
}

void Workspace::select_tensor(std::size_t index) {
  tensor_was_chosen_ = false;
  suggest_tensor(index);
  tensor_was_chosen_ = true;
}

void Workspace::suggest_tensor(std::size_t index) {
  if (tensor_was_chosen_ || tensor_ == index) return;
  tensor_ = index;
  Q_EMIT tensor_changed();
}

QString source_title(const std::string& spec) {
  return name_text(short_spec(spec));
}

}  // namespace quantscope::ui
