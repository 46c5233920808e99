// The window's state as a workspace's file: gathering it, putting it back, and knowing whether it is saved.
#pragma once

#include <set>

#include "engine/io/file_lock.h"
#include "engine/workspace/saved_workspace.h"
#include "ui/shell/page_tabs.h"

namespace quantscope::ui {

class Document : public QObject {
  Q_OBJECT

 public:
  // The part of the state whose change counts as unsaved work. The pages' latest results follow from it.
  struct Edits {
    SavedChoices choices;
    std::map<std::string, PageSettings> settings;
    Count kept_results = 0;
    FigureStyles figure_styles;

    bool operator==(const Edits&) const = default;
  };

  Document(Services& services, PageTabs& pages);

  // The file's path, which is empty until the workspace has been saved or opened.
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Edits edits() const;
  // Whether closing would lose something. Opening a source, with no other change, does not count.
  [[nodiscard]] bool holds_unsaved_work() const;
  // Whether another window or program has changed the file.
  [[nodiscard]] bool file_has_changed() const;
  [[nodiscard]] SavedWorkspace gather() const;

  // A recovery copy opens under the name of its original file, with its changes marked as unsaved.
  enum class Kind : std::uint8_t { own_file, copy };
  void open(const std::string& path, Kind kind = Kind::own_file);
  // Gives each page its latest run and these settings. Returns the settings that no control could take.
  QStringList set_pages(const std::map<std::string, PageSettings>& settings);

  void save(const std::function<void()>& then = {});
  void save_as(const std::function<void()>& then = {});
  // Offers to save any unsaved work, and then continues unless the user cancels.
  void ask_to_save(const std::function<void()>& then);

 Q_SIGNALS:
  // Emitted after the file has been opened or saved.
  void file_changed();
  void opened(const QString& remark);
  void failed(const QString& message);

 private:
  // What a file held when it was read or written.
  struct FileState {
    std::optional<FileStamp> stamp;
    std::set<std::string> results;  // Enough of each result to recognise it.
  };
  using Use = std::function<void(const SavedWorkspace&, const std::optional<FileStamp>&)>;

  void read(const std::string& path, const Use& use);
  void adopt(const SavedWorkspace& workspace, const std::optional<FileStamp>& stamp, const std::string& path,
             Kind kind);
  // Unless the user has just chosen the path, this refuses a file that has changed.
  void write(const std::string& path, bool is_chosen, const std::function<void()>& then);

  Services& services_;
  PageTabs& pages_;
  JobSlot reading_;
  std::string path_;
  FileState file_;
  Edits saved_;
  Count openings_ = 0;
};

}  // namespace quantscope::ui
