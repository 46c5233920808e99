#pragma once

#include <QObject>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/calibration/importance.h"
#include "engine/core/tensor_source.h"
#include "engine/formats/format.h"
#include "engine/workspace/saved_workspace.h"
#include "ui/state/history.h"
#include "ui/state/job_runner.h"

namespace quantscope::ui {

// What a job takes from the workspace, so that it opens nothing again.
struct SharedInputs {
  OpenInputs open;
  std::shared_ptr<MetricsCache> cache;
  FormatColours colours;
};

// What the user has chosen, which every page shares. It holds no results.
class Workspace : public QObject {
  Q_OBJECT

 public:
  explicit Workspace(JobRunner& jobs);

  // What is open stays open until the new source has been read without fault.
  void open(const std::string& spec);
  void reload() { open(source_spec()); }
  [[nodiscard]] const std::shared_ptr<const TensorSource>& source() const { return inputs_.source; }
  // The source as a command would name it. A path in it is absolute.
  [[nodiscard]] const std::string& source_spec() const { return links_[kSourceLink].spec; }

  [[nodiscard]] SharedInputs shared_inputs() const;
  [[nodiscard]] SavedChoices saved_choices() const;
  // Applies all the saved choices, even where an input is missing or has changed.
  void load(const SavedChoices& saved, const std::function<void()>& loaded);
  [[nodiscard]] const Links& links() const { return links_; }
  [[nodiscard]] const auto& troubles() const { return troubles_; }
  // Whether the saved source is missing, in which case source() has no tensors.
  [[nodiscard]] bool lacks_source() const { return troubles_[kSourceLink].is_missing; }
  void relink(LinkRole role, const std::string& chosen);
  // Accepts the inputs that have changed, and drops the missing ones other than the source.
  void accept_troubles();

  // Until the comparison ends, the other checkpoint is the only candidate. Opening another source ends it.
  void compare_with(const std::string& spec) { open_beside(opening_, kComparedLink, spec); }
  void end_comparison();
  [[nodiscard]] std::optional<SourceSpec> compared_spec() const;

  // The user's formats, of which there is at least one.
  [[nodiscard]] const std::vector<Format>& formats() const { return formats_; }
  // What is measured: the formats, or else the other checkpoint.
  [[nodiscard]] std::vector<Candidate> candidates() const;
  [[nodiscard]] std::optional<std::size_t> find_format(const Format& format) const;
  // Returns a place in the palette, which a format keeps while others come and go.
  [[nodiscard]] std::size_t colour_of(const Candidate& candidate) const;
  void add_format(Format format);
  void replace_format(std::size_t index, Format format);
  void remove_format(std::size_t index);

  // The place among the candidates of the one that views of a single candidate show.
  [[nodiscard]] std::size_t current_format() const { return inputs_.other ? 0 : current_format_; }
  [[nodiscard]] Candidate current_candidate() const {
    return inputs_.other.value_or(formats_[current_format_]);
  }
  // Returns the current candidate's place in another list, such as that of an earlier result.
  [[nodiscard]] std::optional<std::size_t> current_format_in(const std::vector<Candidate>& others) const;
  // Makes this candidate the current one. It does nothing unless the candidate is one of the formats.
  void make_current(const Candidate& candidate);
  void set_current_format(std::size_t index);

  [[nodiscard]] const Rules& rules() const { return rules_; }
  void set_rules(const Rules& rules);

  // These step through the edits to the formats and the rules since the source was opened.
  void undo() { restore(history_.undo(choices())); }
  void redo() { restore(history_.redo(choices())); }
  [[nodiscard]] bool can_undo() const { return history_.can_undo(); }
  [[nodiscard]] bool can_redo() const { return history_.can_redo(); }

  // The importance that was loaded for the open source, or null.
  [[nodiscard]] const SharedImportance& importance() const { return inputs_.importance; }
  [[nodiscard]] std::optional<ImportanceSpec> importance_spec() const;
  void load_importance(const std::string& spec) { open_beside(weighing_, kImportanceLink, spec); }
  void remove_importance();

  [[nodiscard]] const std::string& backend() const { return backend_; }
  [[nodiscard]] EngineOptions engine() const { return {backend_}; }
  void set_backend(const std::string& name);

  [[nodiscard]] std::optional<std::size_t> tensor() const { return tensor_; }
  [[nodiscard]] std::optional<std::string> tensor_name() const;
  void select_tensor(std::size_t index);
  // Selects this tensor unless the user has chosen one.
  void suggest_tensor(std::size_t index);

 Q_SIGNALS:
  void source_changed();
  // Follows source_changed(), unless the source was only reloaded or relinked.
  void model_replaced();
  // The path that was given to open() is a workspace's file.
  void workspace_asked_for(const std::string& path);
  // The same for the log of a training run.
  void log_asked_for(const std::string& path);
  void links_changed();
  // The same content has been found at another path.
  void input_moved(quantscope::LinkRole role, const std::string& digest, const std::string& from,
                   const std::string& to);
  void open_failed(const QString& message);
  // Follows open_failed() for a source or a checkpoint to compare with.
  void not_opened(quantscope::LinkRole role, const std::string& spec);
  // Follows open_failed() when other text options may help.
  void text_refused(const std::string& spec);
  void formats_changed();
  void current_format_changed();
  void rules_changed();
  void importance_changed();
  void backend_changed();
  void tensor_changed();

 private:
  struct Choices {
    std::vector<Format> formats;
    std::vector<std::size_t> colours;
    std::size_t current_format;
    Rules rules;
  };

  [[nodiscard]] Choices choices() const { return {formats_, colours_, current_format_, rules_}; }
  void restore(std::optional<Choices> choices);
  void adopt(const OpenedLinks& opened, const std::optional<std::string>& tensor);
  void set_link(LinkRole role, Link link);
  // Opens the other checkpoint or the importance for the source that is open.
  void open_beside(JobSlot& slot, LinkRole role, const std::string& spec);

  JobSlot opening_;
  JobSlot weighing_;
  Links links_;
  decltype(OpenedLinks::troubles) troubles_;
  OpenInputs inputs_;
  std::shared_ptr<MetricsCache> cache_;
  std::vector<Format> formats_;
  std::vector<std::size_t> colours_;
  std::size_t current_format_ = 0;
  Rules rules_;
  History<Choices> history_;
  std::string backend_ = "auto";
  std::optional<std::size_t> tensor_;
  bool tensor_was_chosen_ = false;
  std::optional<std::string> awaited_tensor_;  // while the source is missing
};

// Returns a name that is short enough for a title: the last part of a path, or else the spec.
QString source_title(const std::string& spec);

}  // namespace quantscope::ui
