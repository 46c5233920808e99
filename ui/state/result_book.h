// The results that a workspace holds: each page's latest, and those that are kept.
#pragma once

#include <QObject>

#include "engine/workspace/saved_workspace.h"
#include "ui/state/workspace.h"

namespace quantscope::ui {

class ResultBook : public QObject {
  Q_OBJECT

 public:
  struct Entry {
    Count id;
    SavedResult saved;
    bool is_stored;  // The user's file has a result of this page, so opening another source must keep it.
  };

  explicit ResultBook(const Workspace& workspace);

  // Returns the entries, oldest first.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] const SavedResult* find(Count id) const;
  [[nodiscard]] const SavedResult* latest_run(const std::string& page) const;
  // The first counter rises with every change, and the second with every change to the kept results.
  [[nodiscard]] Count revision() const { return revision_; }
  [[nodiscard]] Count kept_revision() const { return kept_revision_; }

  void record(SavedResult result);
  void keep(Count id);
  void remove(Count id);
  // Restores the result that was removed last.
  void put_back();
  [[nodiscard]] bool can_put_back() const { return !removed_.empty(); }
  void make_latest(Count id);
  // Replaces the results with those of a file. The file's links must have been opened.
  void adopt(std::vector<SavedResult> results);
  // Adds a result that another window or program has saved to the file, as a kept one.
  void add_stored(SavedResult result);
  void mark_stored();

 Q_SIGNALS:
  void changed();

 private:
  [[nodiscard]] bool has_open_inputs(const SavedResult& result) const;
  void follow_links();
  void follow_move(LinkRole role, const std::string& digest, const std::string& from, const std::string& to);
  void announce(bool of_kept);

  const Workspace& workspace_;

  std::vector<Entry> entries_;
  std::vector<Entry> removed_;
  Count next_id_ = 0;
  Count revision_ = 0;
  Count kept_revision_ = 0;
};

}  // namespace quantscope::ui
