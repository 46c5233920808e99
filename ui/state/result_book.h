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
    SavedResult result;
    bool is_stored;  // its page has a result in the user's file, which another source must not push out
  };

  explicit ResultBook(const Workspace& workspace);

  // From the oldest on.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] const SavedResult* find(Count id) const;
  [[nodiscard]] const SavedResult* latest_run(const std::string& page) const;
  // They rise with every change, and with every change to what is kept.
  [[nodiscard]] Count revision() const { return revision_; }
  [[nodiscard]] Count kept_revision() const { return kept_revision_; }

  void record(SavedResult result);
  void keep(Count id);
  void remove(Count id);
  // The last one that was removed.
  void put_back();
  [[nodiscard]] bool can_put_back() const { return !removed_.empty(); }
  void make_latest(Count id);
  // Those of a file, after its links have been opened.
  void adopt(std::vector<SavedResult> results);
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

bool have_same_content(const SavedResult& a, const SavedResult& b);

}  // namespace quantscope::ui
