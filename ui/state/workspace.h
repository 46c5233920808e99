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

// What the user has chosen, which every page shares. It holds no results.
class Workspace : public QObject {
  Q_OBJECT

 public:
  explicit Workspace(JobRunner& jobs);

  // What is open stays open until the new source has been read without fault.
  void open(const std::string& spec);
  void reload() { open(source_spec()); }
  [[nodiscard]] const std::shared_ptr<const TensorSource>& source() const { return source_; }
  // A path in it is absolute.
  [[nodiscard]] const std::string& source_spec() const { return links_[kSourceLink].spec; }

  [[nodiscard]] SavedChoices saved_choices() const;
  // All of them are taken on, even where an input is missing or has changed.
  void load(const SavedChoices& saved, const std::function<void()>& loaded);
  [[nodiscard]] const Links& links() const { return links_; }
  [[nodiscard]] const auto& troubles() const { return troubles_; }
  // Then source() has no tensors.
  [[nodiscard]] bool lacks_source() const { return troubles_[kSourceLink].is_missing; }
  void relink(LinkRole role, const std::string& chosen);
  // What has changed is taken as it is, and what is missing is given up, but for the source.
  void accept_troubles();

  // Until it ends, the other checkpoint is the only format. It ends when another source opens.
  void compare_with(const std::string& spec);
  void end_comparison();
  // Empty where there is no comparison.
  [[nodiscard]] std::string compared_spec() const { return comparison_ ? links_[kComparedLink].spec : ""; }
  // The user's formats, even while a comparison takes their place.
  [[nodiscard]] const std::vector<Format>& own_formats() const {
    return comparison_ ? comparison_->formats : formats_;
  }

  // Never empty.
  [[nodiscard]] const std::vector<Format>& formats() const { return formats_; }
  [[nodiscard]] std::optional<std::size_t> find_format(const Format& format) const;
  // Its place in the theme's series, which it keeps while others come and go.
  [[nodiscard]] std::size_t colour_of(const Format& format) const;
  void add_format(Format format);
  void replace_format(std::size_t index, Format format);
  void remove_format(std::size_t index);

  // For the views that show one format at a time.
  [[nodiscard]] std::size_t current_format() const { return current_format_; }
  // Its place in another list, such as that of an earlier result.
  [[nodiscard]] std::optional<std::size_t> current_format_in(const std::vector<Format>& formats) const;
  void set_current_format(std::size_t index);

  [[nodiscard]] const Rules& rules() const { return rules_; }
  void set_rules(const Rules& rules);

  // Of edits to the formats and the rules, since the source was opened.
  void undo() { restore(history_.undo(choices())); }
  void redo() { restore(history_.redo(choices())); }
  [[nodiscard]] bool can_undo() const { return history_.can_undo(); }
  [[nodiscard]] bool can_redo() const { return history_.can_redo(); }

  // Of the open source.
  [[nodiscard]] const SharedImportance& importance() const { return importance_; }
  void load_importance(const std::string& spec);
  void remove_importance() { set_importance(nullptr, {}); }

  [[nodiscard]] const std::string& backend() const { return backend_; }
  void set_backend(const std::string& name);

  [[nodiscard]] std::optional<std::size_t> tensor() const { return tensor_; }
  void select_tensor(std::size_t index);
  // Selects it unless the user has chosen one.
  void suggest_tensor(std::size_t index);

 Q_SIGNALS:
  void source_changed();
  // After that, unless it has only been reloaded or relinked.
  void model_replaced();
  // What was to be opened is a workspace's file.
  void workspace_asked_for(const QString& path);
  void links_changed();
  // The same content has been found at another path.
  void input_moved(quantscope::LinkRole role, const std::string& digest, const std::string& from,
                   const std::string& to);
  void open_failed(const QString& message);
  // After that, where other text options may help.
  void text_refused(const QString& spec);
  void formats_changed();
  void current_format_changed();
  void rules_changed();
  void importance_changed();
  void backend_changed();
  void tensor_changed();

 private:
  // With what it has put aside.
  struct Comparison {
    std::vector<Format> formats;
    std::vector<std::size_t> colours;
    std::size_t current_format;
  };

  struct Choices {
    std::vector<Format> formats;
    std::vector<std::size_t> colours;
    std::size_t current_format;
    Rules rules;
  };

  [[nodiscard]] Choices choices() const;
  void restore(std::optional<Choices> choices);
  [[nodiscard]] std::string tensor_name(std::size_t index) const {
    return source_->catalog().tensors[index].name;
  }
  void adopt(const OpenedLinks& opened, const std::optional<std::string>& tensor);
  void set_link(LinkRole role, Link link);
  void set_importance(SharedImportance importance, Link link);
  void set_counterpart(const std::optional<Format>& counterpart);

  JobSlot opening_;
  JobSlot weighing_;
  Links links_;
  decltype(OpenedLinks::troubles) troubles_;
  std::shared_ptr<const TensorSource> source_;
  std::vector<Format> formats_;
  std::vector<std::size_t> colours_;
  std::size_t current_format_ = 0;
  std::optional<Comparison> comparison_;
  Rules rules_;
  History<Choices> history_;
  SharedImportance importance_;
  std::string backend_ = "auto";
  std::optional<std::size_t> tensor_;
  bool tensor_was_chosen_ = false;
  std::optional<std::string> awaited_tensor_;  // while the source is missing
};

// Short enough for a title: a path's last part, or the spec.
QString source_title(const std::string& spec);

}  // namespace quantscope::ui
