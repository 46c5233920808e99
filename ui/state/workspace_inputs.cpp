// The part of the workspace that opens its source, the checkpoint to compare with, and the importance.
#include <algorithm>

#include "engine/analyses/model/metrics_cache.h"
#include "engine/checkpoints/source_spec.h"
#include "engine/core/error.h"
#include "engine/formats/registry.h"
#include "engine/io/file_kind.h"
#include "ui/models/qt_text.h"
#include "ui/state/engine_call.h"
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
  with_path(role, spec, [&](const std::string& path) { return found = path; });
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
    if (is_workspace_file(spec)) return [this, spec] { Q_EMIT workspace_asked_for(spec); };
    if (is_watch_log(spec)) return [this, spec] { Q_EMIT log_asked_for(absolute_path(spec)); };
    OpenedLinks opened = open_links(wanted, job.control.stop);
    if (const OpenedLinks::Trouble& trouble = opened.troubles[kSourceLink]; trouble.is_missing) {
      return [this, spec, trouble] {
        Q_EMIT open_failed(qt_text(trouble.message));
        Q_EMIT not_opened(kSourceLink, spec);
        if (trouble.needs_text_options) Q_EMIT text_refused(spec);
      };
    }
    return [this, opened = std::move(opened)] {
      // Rules name the tensors of one model.
      if (opened.links[kSourceLink].spec != source_spec()) {
        rules_ = {};
        history_ = {};
        adopt(opened, std::nullopt);
        return Q_EMIT model_replaced();
      }
      adopt(opened, tensor_ ? tensor_name() : awaited_tensor_);
    };
  };
  opening_.run({work, [this](const JobFailure& failure) { Q_EMIT open_failed(failure.message); }});
}

void Workspace::load(const SavedChoices& saved, const std::function<void()>& loaded) {
  opening_.run({[=, this](const JobContext& job) -> Delivery {
                  return [=, this, opened = open_links(saved.links, job.control.stop),
                          formats = parse_formats(saved.formats)] {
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
  wanted[role].spec =
      old_path.empty()
          ? path
          : with_path(role, wanted[role].spec, [&path](const auto&) -> const std::string& { return path; });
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
  const OpenInputs before = std::exchange(inputs_, opened.inputs);
  links_ = opened.links;
  troubles_ = opened.troubles;
  cache_ = std::make_shared<MetricsCache>();
  if (!inputs_.source) inputs_ = {{source_spec()}, std::make_shared<const MissingSource>(source_spec())};
  const std::vector<TensorInfo>& tensors = source()->catalog().tensors;
  const auto same =
      std::ranges::find_if(tensors, [&](const TensorInfo& info) { return info.name == tensor; });
  tensor_was_chosen_ = same != tensors.end() || tensors.size() == 1;
  tensor_.reset();
  if (tensor_was_chosen_) tensor_ = same != tensors.end() ? same - tensors.begin() : 0;
  awaited_tensor_ = lacks_source() ? tensor : std::nullopt;

  weighing_.clear();
  Q_EMIT source_changed();
  if (before.importance || inputs_.importance) Q_EMIT importance_changed();
  if (before.other || inputs_.other) Q_EMIT formats_changed();
  Q_EMIT links_changed();
}

void Workspace::open_beside(JobSlot& slot, LinkRole role, const std::string& spec) {
  if (!source() || lacks_source()) return;
  const auto work = [=, this,
                     open = OpenInputs{{source_spec()}, source()}](const JobContext& job) -> Delivery {
    EngineCall call({open}, job.control);
    const Link link = open_link(call, role, spec);
    return [this, role, link, opened = call.open] {
      if (opened.source != source()) return;
      if (role == kComparedLink) inputs_.other = opened.other;
      if (role == kImportanceLink) inputs_.importance = opened.importance;
      inputs_.specs[role] = link.spec;
      set_link(role, link);
      Q_EMIT role == kComparedLink ? formats_changed() : importance_changed();
    };
  };
  slot.run({work, [=, this](const JobFailure& failure) {
              Q_EMIT open_failed(failure.message);
              if (role == kComparedLink) Q_EMIT not_opened(role, spec);
            }});
}

std::optional<SourceSpec> Workspace::compared_spec() const {
  return inputs_.other ? std::optional(SourceSpec{inputs_.specs[kComparedLink]}) : std::nullopt;
}

void Workspace::end_comparison() {
  if (!std::exchange(inputs_.other, std::nullopt)) return;
  set_link(kComparedLink, {});
  Q_EMIT formats_changed();
}

std::optional<ImportanceSpec> Workspace::importance_spec() const {
  return importance() ? std::optional(ImportanceSpec{importance()->spec}) : std::nullopt;
}

void Workspace::remove_importance() {
  inputs_.importance = nullptr;
  set_link(kImportanceLink, {});
  Q_EMIT importance_changed();
}

}  // namespace quantscope::ui
