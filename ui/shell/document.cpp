#include "ui/shell/document.h"

#include <QAbstractButton>
#include <QMessageBox>

#include <QTimer>
#include "engine/checkpoints/source_spec.h"
#include "engine/io/file_kind.h"
#include "engine/workspace/commands.h"
#include "engine/workspace/workspace_file.h"
#include "ui/models/qt_text.h"
#include "ui/pages/page.h"

namespace quantscope::ui {
namespace {

std::string changed_file_message(const std::string& path) {
  return printable(path) +
         " has been saved by another window or program. Save under another name, or under the same one "
         "to replace its settings and keep the results of both.";
}

// Folders are left out, because they may be spelled differently once they have been saved.
std::string result_key(const SavedResult& saved) {
  const auto file_name = [](const std::string& path) {
    return std::filesystem::path(path).filename().string();
  };
  return saved.made + command_text(with_paths(saved.command(), file_name)) +
         saved.inputs[kSourceLink].digest + saved.result->finding;
}

std::set<std::string> result_keys(const SavedWorkspace& workspace) {
  std::set<std::string> keys;
  for (const SavedResult& saved : workspace.results) keys.insert(result_key(saved));
  return keys;
}

}  // namespace

Document::Document(Services& services, PageTabs& pages)
    : QObject(&pages), services_(services), pages_(pages), reading_(services.jobs), saved_(edits()) {
  connect(&services.workspace, &Workspace::workspace_asked_for, this,
          [this](const std::string& path) { open(path); });
}

Document::Edits Document::edits() const {
  Edits now{.choices = services_.workspace.saved_choices(),
            .kept_results = services_.results.kept_revision(),
            .figure_styles = services_.figure_styles};
  for (const Page* view : pages_.views()) now.settings[view->command()] = view->bindings().values();
  return now;
}

SavedWorkspace Document::gather() const {
  Edits now = edits();
  SavedWorkspace workspace{std::move(now.choices), pages_.page().shown_view().command(),
                           std::move(now.settings)};
  workspace.figure_styles = std::move(now.figure_styles);
  for (const ResultBook::Entry& entry : services_.results.entries()) workspace.results.push_back(entry.saved);
  return workspace;
}

bool Document::holds_unsaved_work() const {
  Edits now = edits();
  if (path_.empty()) {
    now.choices.links = saved_.choices.links;
    now.choices.tensor = saved_.choices.tensor;
  }
  return now != saved_;
}

bool Document::file_has_changed() const {
  const std::optional<FileStamp> now = stamp_of(path_);
  return now && now != file_.stamp;
}

void Document::open(const std::string& path, Kind kind) {
  const Use load = [=, this](const SavedWorkspace& found, const std::optional<FileStamp>& stamp) {
    services_.workspace.load(found.choices, [=, this] { adopt(found, stamp, path, kind); });
  };
  read(path, [=, this](const SavedWorkspace& workspace, const std::optional<FileStamp>& stamp) {
    if (!holds_unsaved_work()) return load(workspace, stamp);
    // The answer may be to save into that very file.
    ask_to_save([=, this] { read(path, load); });
  });
}

void Document::read(const std::string& path, const Use& use) {
  reading_.run({[=](const JobContext&) -> Delivery {
                  const std::optional<FileStamp> stamp = stamp_of(path);
                  return [=, found = read_workspace(path)] { use(found, stamp); };
                },
                [this](const JobFailure& failure) { Q_EMIT failed(failure.message); }});
}

void Document::adopt(const SavedWorkspace& workspace, const std::optional<FileStamp>& stamp,
                     const std::string& path, Kind kind) {
  ++openings_;
  services_.results.adopt(workspace.results);
  services_.figure_styles = workspace.figure_styles;
  const QStringList refused = set_pages(workspace.settings);
  pages_.show_view(workspace.page);
  path_ = kind == Kind::copy ? workspace.copy_of : absolute_path(path);
  file_ = {stamp, result_keys(workspace)};
  // A file that is newer than its copy counts as changed.
  if (const std::optional<FileStamp> original = stamp_of(path_);
      kind == Kind::copy && original && stamp &&
      original->modified_nanoseconds <= stamp->modified_nanoseconds)
    file_.stamp = original;
  saved_ = kind == Kind::copy ? Edits() : edits();
  Q_EMIT file_changed();
  Q_EMIT opened(refused.isEmpty() ? ""
                                  : "The window cannot be set to " + refused.join(", ") +
                                        ". The Results page has what was saved.");
}

QStringList Document::set_pages(const std::map<std::string, PageSettings>& settings) {
  // In this order, because views share controls.
  for (Page* view : pages_.views()) {
    if (view->has_runs()) view->show_run(services_.results.latest_run(view->command()));
  }
  for (const Page* view : pages_.views()) {
    if (!settings.contains(view->command())) view->bindings().reset();
  }
  QStringList refused;
  for (const Page* view : pages_.views()) {
    if (!settings.contains(view->command())) continue;
    for (const std::string& setting : view->bindings().apply(settings.at(view->command())))
      refused.append(name_text(setting));
  }
  return refused;
}

void Document::save(const std::function<void()>& then) {
  if (services_.exporter.is_writing(path_) && !path_.empty())
    return QTimer::singleShot(50, this, [this, then] { save(then); });
  const bool has_changed = file_has_changed();
  if (has_changed) Q_EMIT failed(qt_text(changed_file_message(path_)));
  path_.empty() || has_changed ? save_as(then) : write(path_, false, then);
}

void Document::save_as(const std::function<void()>& then) {
  if (!services_.workspace.source())
    return Q_EMIT failed("There is nothing to save before a source is open.");
  services_.exporter.ask(&pages_, path_.empty() ? std::string("workspace") + kWorkspaceSuffix : path_,
                         [this, then](const std::string& path) { write(path, true, then); });
}

void Document::write(const std::string& path, bool is_chosen, const std::function<void()>& then) {
  struct Outcome {
    FileState file;
    std::vector<SavedResult> added;  // By others, since this window read or wrote the file.
  };
  const auto outcome = std::make_shared<Outcome>();
  // This runs while other processes wait, so nothing can be saved between the check and the writing.
  const auto change = [=, own = gather(), own_path = path_,
                       known = file_](std::optional<SavedWorkspace> found) {
    SavedWorkspace merged = own;
    std::error_code ignored;
    outcome->added.clear();
    if (found && std::filesystem::equivalent(path, own_path, ignored) && stamp_of(path) != known.stamp) {
      if (!is_chosen) throw Error(changed_file_message(path));
      const std::set<std::string> own_results = result_keys(own);
      for (SavedResult& result : found->results) {
        if (const std::string key = result_key(result);
            known.results.contains(key) || own_results.contains(key))
          continue;
        result.is_kept = true;
        outcome->added.push_back(result);
        merged.results.push_back(std::move(result));
      }
    }
    outcome->file.results = result_keys(merged);
    return merged;
  };
  const auto writer = [=](const auto& target, const Paths& inputs, const JobControl& control) {
    outcome->file.stamp = update_workspace(target, inputs, change, control.stop);
    return QString();
  };
  services_.exporter.write(path, {}, writer, [=, this, written = edits(), opening = openings_] {
    if (opening != openings_) return;
    path_ = path;
    file_ = outcome->file;
    saved_ = written;
    for (const SavedResult& result : outcome->added) services_.results.add_stored(result);
    saved_.kept_results += outcome->added.size();
    services_.results.mark_stored();
    Q_EMIT file_changed();
    if (then) then();
  });
}

void Document::ask_to_save(const std::function<void()>& then) {
  auto* box = new QMessageBox(
      QMessageBox::NoIcon, "QuantScope",
      path_.empty()
          ? "Save this work as a workspace first?"
          : "Save the changes to " + name_text(std::filesystem::path(path_).filename().string()) + "?",
      QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, pages_.window());
  box->setTextFormat(Qt::PlainText);
  box->button(QMessageBox::Discard)->setText("&Don't save");
  box->setAttribute(Qt::WA_DeleteOnClose);
  connect(box, &QDialog::finished, this, [this, then](int answer) {
    if (answer == QMessageBox::Save) save(then);
    if (answer == QMessageBox::Discard) then();
  });
  box->open();
}

}  // namespace quantscope::ui
