// The part of the workspace that opens its source, the checkpoint to compare with, and the importance.
#include <algorithm>

#include "engine/analyses/model/checkpoint_comparison.h"
#include "engine/calibration/load_importance.h"
#include "engine/checkpoints/open_source.h"
#include "engine/checkpoints/source_spec.h"
#include "engine/core/error.h"
#include "engine/formats/registry.h"
#include "engine/io/file_kind.h"
#include "engine/io/text/text_file.h"
#include "ui/models/qt_text.h"
#include "ui/state/workspace.h"

namespace quantscope::ui {
namespace {

// Stands in for a saved source that does not open.
class MissingSource final : public TensorSource {
 public:
  explicit MissingSource(const std::string& spec) : catalog_{spec} {}
  [[nodiscard]] const Catalog& catalog() const override { return catalog_; }
  void read(std::size_t /*tensor*/, Range /*values*/, void* /*out*/) const override {}

 private:
  Catalog catalog_;
};

std::string path_in(LinkRole role, const std::string& spec) {
  std::string found;
  with_path(option_of(role), spec, [&](const std::string& path) { return found = path; });
  return found;
}

}  // namespace

void Workspace::open(const std::string& spec) {
  const bool is_reload = spec == source_spec();
  Links wanted = is_reload ? links_ : Links{Link{spec}};
  // Whoever reloads expects a change.
  for (const LinkRole role : kLinkRoles) {
    if (!lacks_source() && !troubles_[role].is_missing) wanted[role].digest.clear();
  }
  const auto work = [=, this](const JobContext& job) -> Delivery {
    if (is_workspace_file(spec)) return [this, spec] { Q_EMIT workspace_asked_for(qt_text(spec)); };
    OpenedLinks opened = open_links(wanted, job.control.stop);
    if (!opened.source) throw Error(opened.troubles[kSourceLink].message);
    return [this, opened = std::move(opened)] {
      // Rules name the tensors of one model.
      if (opened.links[kSourceLink].spec != source_spec()) {
        rules_ = {};
        history_ = {};
        adopt(opened, std::nullopt);
        return Q_EMIT model_replaced();
      }
      adopt(opened, tensor_ ? tensor_name(*tensor_) : awaited_tensor_);
    };
  };
  opening_.run({work, [this, spec](const JobFailure& failure) {
                  Q_EMIT open_failed(failure.message);
                  if (failure.message.contains(kTextOverrideHint)) Q_EMIT text_refused(qt_text(spec));
                }});
}

void Workspace::load(const SavedChoices& saved, const std::function<void()>& loaded) {
  opening_.run({[=, this](const JobContext& job) -> Delivery {
                  return [=, this, opened = open_links(saved.links, job.control.stop),
                          formats = parse_formats(saved.formats)] {
                    comparison_.reset();
                    formats_ = formats;
                    colours_ = saved.colours;
                    current_format_ = saved.current_format;
                    rules_ = saved.rules;
                    backend_ = saved.backend;
                    history_ = {};
                    adopt(opened, saved.tensor);
                    Q_EMIT model_replaced();
                    Q_EMIT formats_changed();
                    Q_EMIT backend_changed();
                    loaded();
                  };
                },
                [this](const JobFailure& failure) { Q_EMIT open_failed(failure.message); }});
}

void Workspace::relink(LinkRole role, const std::string& chosen) {
  const std::string path = absolute_path(chosen);
  Links wanted = links_;
  for (const LinkRole each : kLinkRoles) {
    if (!troubles_[each].message.empty()) wanted[each] = troubles_[each].expected;
  }
  const std::string old_path = path_in(role, wanted[role].spec);
  wanted[role].spec = old_path.empty()
                          ? path
                          : with_path(option_of(role), wanted[role].spec,
                                      [&path](const auto&) -> const std::string& { return path; });
  const auto work = [=, this](const JobContext& job) -> Delivery {
    OpenedLinks opened = open_links(wanted, job.control.stop);
    if (opened.troubles[role].is_missing) throw Error(opened.troubles[role].message);
    return [=, this, opened = std::move(opened)] {
      if (opened.links[role].digest == wanted[role].digest && !old_path.empty())
        Q_EMIT input_moved(role, wanted[role].digest, old_path, path);
      adopt(opened, saved_choices().tensor);
    };
  };
  opening_.run({work, [this](const JobFailure& failure) { Q_EMIT open_failed(failure.message); }});
}

void Workspace::accept_troubles() {
  for (const LinkRole role : kLinkRoles) {
    if (role == kSourceLink && lacks_source()) continue;
    set_link(role, troubles_[role].is_missing ? Link() : links_[role]);
  }
}

void Workspace::set_link(LinkRole role, Link link) {
  links_[role] = std::move(link);
  troubles_[role] = {};
  Q_EMIT links_changed();
}

void Workspace::adopt(const OpenedLinks& opened, const std::optional<std::string>& tensor) {
  const bool was_comparing = comparison_.has_value();
  links_ = opened.links;
  troubles_ = opened.troubles;
  set_counterpart(opened.counterpart);
  source_ = opened.source ? opened.source : std::make_shared<const MissingSource>(source_spec());

  const std::vector<TensorInfo>& tensors = source_->catalog().tensors;
  const auto same =
      std::ranges::find_if(tensors, [&](const TensorInfo& info) { return info.name == tensor; });
  tensor_was_chosen_ = same != tensors.end() || tensors.size() == 1;
  tensor_.reset();
  if (tensor_was_chosen_) tensor_ = same != tensors.end() ? same - tensors.begin() : 0;
  awaited_tensor_ = lacks_source() ? tensor : std::nullopt;

  weighing_.clear();
  const bool was_weighted = std::exchange(importance_, opened.importance) != nullptr;
  Q_EMIT source_changed();
  if (was_weighted || importance_) Q_EMIT importance_changed();
  if (was_comparing || comparison_) Q_EMIT formats_changed();
  Q_EMIT links_changed();
}

void Workspace::compare_with(const std::string& spec) {
  if (!source_ || lacks_source()) return;
  opening_.run({[this, spec, source = source_](const JobContext&) -> Delivery {
                  const auto other = open_source(spec);
                  return [this, link = link_to(absolute_spec(spec), other->catalog().files),
                          counterpart = counterpart_format(source->catalog(), other)] {
                    set_counterpart(counterpart);
                    set_link(kComparedLink, link);
                    Q_EMIT formats_changed();
                  };
                },
                [this](const JobFailure& failure) { Q_EMIT open_failed(failure.message); }});
}

void Workspace::end_comparison() {
  if (!comparison_) return;
  set_counterpart(std::nullopt);
  set_link(kComparedLink, {});
  Q_EMIT formats_changed();
}

void Workspace::set_counterpart(const std::optional<Format>& counterpart) {
  if (const std::optional<Comparison> ended = std::exchange(comparison_, std::nullopt)) {
    formats_ = ended->formats;
    colours_ = ended->colours;
    current_format_ = ended->current_format;
  }
  if (counterpart)
    comparison_ = {std::exchange(formats_, {*counterpart}), std::exchange(colours_, {0}),
                   std::exchange(current_format_, 0)};
}

void Workspace::load_importance(const std::string& spec) {
  if (!source_ || lacks_source()) return;
  weighing_.run({[this, spec, source = source_](const JobContext& job) -> Delivery {
                   const SharedImportance loaded =
                       quantscope::load_importance(spec, source->catalog(), job.control.stop);
                   return [this, loaded, link = link_to(loaded->spec, loaded->files)] {
                     set_importance(loaded, link);
                   };
                 },
                 [this](const JobFailure& failure) { Q_EMIT open_failed(failure.message); }});
}

void Workspace::set_importance(SharedImportance importance, Link link) {
  importance_ = std::move(importance);
  set_link(kImportanceLink, std::move(link));
  Q_EMIT importance_changed();
}

}  // namespace quantscope::ui
