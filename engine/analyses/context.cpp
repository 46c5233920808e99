#include "engine/analyses/context.h"

#include <algorithm>

#include "engine/analyses/files_behind.h"
#include "engine/calibration/load_importance.h"
#include "engine/checkpoints/open_source.h"
#include "engine/checkpoints/source_spec.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// The window has no --seed, so the seed of generated values goes into their spec.
std::string lasting_spec(const std::string& spec, Count seed) {
  const bool is_generated = spec.starts_with("random:") || spec == "sample";
  if (seed == 0 || !is_generated || lower_case(spec).find("seed=") != std::string::npos)
    return absolute_spec(spec);
  return spec + ":seed=" + std::to_string(seed);
}

}  // namespace

std::size_t colour_in(const FormatColours& colours, const std::string& key, std::size_t otherwise) {
  const auto found = colours.find(key);
  return found != colours.end() ? found->second : colours.empty() ? otherwise : colours.size();
}

const std::shared_ptr<const TensorSource>& Context::source(const SourceSpec& spec, Count seed) {
  if (const std::string& lack = opened_by(open_source, spec, seed)->catalog().lack_of_weights; !lack.empty())
    throw Error(lack);
  return open.source;
}

const std::shared_ptr<const TensorSource>& Context::source_or_config(const SourceSpec& spec, Count seed) {
  return opened_by(open_source_or_config, spec, seed);
}

const std::shared_ptr<const TensorSource>& Context::opened_by(Opener opener, const SourceSpec& spec,
                                                              Count seed) {
  if (!open.source || open.specs[kSourceLink] != lasting_spec(spec.text, seed)) {
    open = {.source = find_or_open(opener, spec, seed)};
    open.specs[kSourceLink] = lasting_spec(spec.text, seed);
    cache.reset();
  }
  protect(files_behind(open.source->catalog()));
  return open.source;
}

std::shared_ptr<const TensorSource> Context::find_or_open(Opener opener, const SourceSpec& spec,
                                                          Count seed) const {
  const auto found = in_memory.find(spec.text);
  return found != in_memory.end() ? found->second : opener(spec.text, seed);
}

const Candidate& Context::other(const SourceSpec& spec, Count seed) {
  if (!open.other || open.specs[kComparedLink] != lasting_spec(spec.text, seed)) {
    open.other = std::make_shared<const OtherCheckpoint>(open.source, find_or_open(open_source, spec, seed));
    open.specs[kComparedLink] = lasting_spec(spec.text, seed);
  }
  protect(files_behind(open.other->other()->source().catalog()));
  return *open.other;
}

SharedImportance Context::importance(const std::optional<ImportanceSpec>& spec) {
  if (!spec) return nullptr;
  if (!open.importance || open.specs[kImportanceLink] != spec->text) {
    const auto given = in_memory.find(spec->text);
    open.importance = load_importance(spec->text, open.source->catalog(), control.stop,
                                      given != in_memory.end() ? given->second.get() : nullptr);
    open.specs[kImportanceLink] = open.importance->spec;
  }
  protect(open.importance->files);
  return open.importance;
}

std::shared_ptr<const TensorSource> Context::side_source(const SourceSpec& spec, Count seed) {
  auto opened = find_or_open(open_source, spec, seed);
  protect(files_behind(opened->catalog()));
  return opened;
}

void Context::protect(const Paths& files) {
  inputs_.insert(inputs_.end(), files.begin(), files.end());
}

void Context::protect(const std::vector<Format>& formats) {
  for (const Format& format : formats) {
    protect(format.files);
    if (!format.note.empty() && std::ranges::count(format_notes_, format.note) == 0)
      format_notes_.push_back(format.note);
  }
}

void Context::start() const {
  if (check_outputs) check_outputs(inputs_);
}

Execution& Context::start(const EngineOptions& engine, const Work& work) {
  start();
  const auto threads = static_cast<int>(engine.threads.value_or(0));
  const BackendChoice choice = backends().choose(engine.backend, work, threads);
  backend_note_ = choice.note;
  execution_ = std::make_unique<Execution>(*choice.backend, threads, control);
  return *execution_;
}

std::string Context::execution_text() const {
  return execution_ ? execution_->description() + (backend_note_.empty() ? "" : " · " + backend_note_) : "";
}

void Context::publish(const std::function<Result()>& make) const {
  if (on_partial) on_partial(make);
}

Result Context::completed(Result result) const {
  result.inputs = inputs_;
  result.notes.insert(result.notes.end(), format_notes_.begin(), format_notes_.end());
  if (execution_) result.backend = execution_->backend().name();
  if (!backend_note_.empty()) result.notes.insert(result.notes.begin(), {NoticeKind::backend, backend_note_});
  return result;
}

std::size_t chosen_tensor(const Catalog& catalog, const std::optional<std::string>& name) {
  if (name) return catalog.index_of(*name);
  if (catalog.tensors.size() == 1) return 0;
  throw UsageError("--tensor is needed: the source has " + counted(catalog.tensors.size(), "tensor"));
}

std::string title_of(const Catalog& catalog) {
  return printable(short_spec(catalog.label));
}

std::string values_extent(Count values) {
  return short_count(values) + (values == 1 ? " value" : " values");
}

Notices with_origin(const Catalog& catalog, const Notices& notes) {
  Notices all;
  if (catalog.synthetic) all.emplace_back(NoticeKind::synthetic, "Synthetic data.");
  append(all, notes);
  return all;
}

Invocation with_argument(Invocation command, const std::string& name, const std::string& value) {
  command.arguments[name] = {value};
  if (value.empty()) command.arguments.erase(name);
  return command;
}

void add_tables_with_summary(Result& result, const Invocation& command, const std::string& name, Table rows,
                             Table summary) {
  result.tables.push_back({name, with_argument(command, "summary", ""), std::move(rows)});
  result.tables.push_back({name + "-summary", with_argument(command, "summary", "on"), std::move(summary)});
  if (command.arguments.contains("summary")) result.lead_with(name + "-summary");
}

}  // namespace quantscope
