#include "ui/state/workspace.h"

#include <algorithm>

#include "engine/checkpoints/source_spec.h"
#include "engine/formats/registry.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {
namespace {

std::optional<std::size_t> place_in(const std::vector<Format>& formats, const Format& format) {
  const auto found = std::ranges::find(formats, format.canonical, &Format::canonical);
  return found != formats.end() ? std::optional<std::size_t>(found - formats.begin()) : std::nullopt;
}

}  // namespace

Workspace::Workspace(JobRunner& jobs)
    : opening_(jobs), weighing_(jobs), formats_(parse_formats(default_format_specs())) {
  while (colours_.size() < formats_.size()) colours_.push_back(colours_.size());
}

SavedChoices Workspace::saved_choices() const {
  const Choices own = choices();
  SavedChoices saved{links_, {}, own.colours, own.current_format, rules_, backend_, awaited_tensor_};
  for (const Format& format : own.formats) saved.formats.push_back(format.spec);
  // A lone tensor needs no choosing.
  if (tensor_ && tensor_was_chosen_ && source_->catalog().tensors.size() > 1)
    saved.tensor = tensor_name(*tensor_);
  return saved;
}

std::optional<std::size_t> Workspace::find_format(const Format& format) const {
  return place_in(formats_, format);
}

std::size_t Workspace::colour_of(const Format& format) const {
  const std::optional<std::size_t> index = find_format(format);
  return index ? colours_[*index] : colours_.size();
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

std::optional<std::size_t> Workspace::current_format_in(const std::vector<Format>& formats) const {
  return place_in(formats, formats_[current_format_]);
}

void Workspace::set_current_format(std::size_t index) {
  if (index == current_format_ || index >= formats_.size()) return;
  current_format_ = index;
  Q_EMIT current_format_changed();
}

void Workspace::set_rules(const Rules& rules) {
  if (rules == rules_) return;
  history_.record(choices());
  rules_ = rules;
  Q_EMIT rules_changed();
}

Workspace::Choices Workspace::choices() const {
  if (comparison_) return {comparison_->formats, comparison_->colours, comparison_->current_format, rules_};
  return {formats_, colours_, current_format_, rules_};
}

// A comparison goes on unless the formats behind it change.
void Workspace::restore(std::optional<Choices> choices) {
  if (!choices) return;
  if (!std::ranges::equal(choices->formats, own_formats(), {}, &Format::spec, &Format::spec)) {
    if (std::exchange(comparison_, std::nullopt)) set_link(kComparedLink, {});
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
