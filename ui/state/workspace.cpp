#include "ui/state/workspace.h"

#include <algorithm>

#include "engine/analyses/checkpoint_comparison.h"
#include "engine/core/error.h"
#include "engine/formats/registry.h"
#include "engine/io/load_importance.h"
#include "engine/io/open_source.h"
#include "engine/io/source_spec.h"
#include "engine/io/text_file.h"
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

void Workspace::open(const std::string& spec) {
  opening_.run(
      {[this, spec, other = spec == spec_ ? compared_spec() : "",
        weighed = spec == spec_ && importance_ ? importance_->spec : ""](const JobContext& job) -> Delivery {
         const auto source = open_source(spec);
         std::optional<Format> counterpart;
         QString problem;
         try {
           if (!other.empty()) counterpart = counterpart_format(source->catalog(), open_source(other));
         } catch (const Error& failure) {
           problem = "The comparison has ended: " + qt_text(failure.what());
         }
         SharedImportance importance;
         try {
           if (!weighed.empty())
             importance = quantscope::load_importance(weighed, source->catalog(), job.control.stop);
         } catch (const Error& failure) {
           problem = "The importance is no longer used: " + qt_text(failure.what());
         }
         return [this, full = absolute_spec(spec), source, other, counterpart, importance, problem] {
           const bool was_comparing = comparison_.has_value();
           set_counterpart(other, counterpart);
           adopt(full, source, importance);
           if (was_comparing || counterpart) Q_EMIT formats_changed();
           if (!problem.isEmpty()) Q_EMIT open_failed(problem);
         };
       },
       [this, spec](const JobFailure& failure) {
         Q_EMIT open_failed(failure.message);
         if (failure.message.contains(kTextOverrideHint)) Q_EMIT text_refused(qt_text(spec));
       }});
}

void Workspace::compare_with(const std::string& spec) {
  if (!source_) return;
  opening_.run({[this, spec, source = source_](const JobContext&) -> Delivery {
                  return [this, full = absolute_spec(spec),
                          counterpart = counterpart_format(source->catalog(), open_source(spec))] {
                    set_counterpart(full, counterpart);
                    Q_EMIT formats_changed();
                  };
                },
                [this](const JobFailure& failure) { Q_EMIT open_failed(failure.message); }});
}

void Workspace::end_comparison() {
  if (!comparison_) return;
  set_counterpart({}, std::nullopt);
  Q_EMIT formats_changed();
}

void Workspace::set_counterpart(const std::string& spec, const std::optional<Format>& counterpart) {
  if (const std::optional<Comparison> ended = std::exchange(comparison_, std::nullopt)) {
    formats_ = ended->formats;
    colours_ = ended->colours;
    current_format_ = ended->current_format;
  }
  if (counterpart)
    comparison_ = {spec, std::exchange(formats_, {*counterpart}), std::exchange(colours_, {0}),
                   std::exchange(current_format_, 0)};
}

void Workspace::adopt(std::string spec, std::shared_ptr<const TensorSource> source,
                      SharedImportance importance) {
  const std::vector<TensorInfo>& tensors = source->catalog().tensors;
  const bool is_reload = spec == spec_;
  // Rules name the tensors of one model.
  if (!is_reload) {
    rules_ = {};
    history_ = {};
  }
  const auto same = std::find_if(tensors.begin(), tensors.end(), [&](const TensorInfo& info) {
    return is_reload && tensor_ && info.name == source_->catalog().tensors[*tensor_].name;
  });
  tensor_was_chosen_ = same != tensors.end() || tensors.size() == 1;
  tensor_.reset();
  if (tensor_was_chosen_) tensor_ = same != tensors.end() ? same - tensors.begin() : 0;
  spec_ = std::move(spec);
  source_ = std::move(source);
  weighing_.clear();
  const bool was_weighted = std::exchange(importance_, std::move(importance)) != nullptr;
  Q_EMIT source_changed();
  if (was_weighted || importance_) Q_EMIT importance_changed();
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
    comparison_.reset();
    formats_ = std::move(choices->formats);
    colours_ = std::move(choices->colours);
    current_format_ = choices->current_format;
    Q_EMIT formats_changed();
  }
  if (std::exchange(rules_, choices->rules) != choices->rules) Q_EMIT rules_changed();
}

void Workspace::load_importance(const std::string& spec) {
  if (!source_) return;
  weighing_.run({[this, spec, source = source_](const JobContext& job) -> Delivery {
                   return [this, loaded = quantscope::load_importance(
                                     spec, source->catalog(), job.control.stop)] { set_importance(loaded); };
                 },
                 [this](const JobFailure& failure) { Q_EMIT open_failed(failure.message); }});
}

void Workspace::set_importance(SharedImportance importance) {
  importance_ = std::move(importance);
  Q_EMIT importance_changed();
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
