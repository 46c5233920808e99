#include "ui/shell/document.h"

#include <QAbstractButton>
#include <QFileInfo>
#include <QMessageBox>

#include <QTimer>
#include "engine/io/file_kind.h"
#include "engine/workspace/workspace_file.h"
#include "ui/models/qt_text.h"
#include "ui/pages/page.h"

namespace quantscope::ui {

Document::Document(Services& services, PageTabs& pages)
    : QObject(&pages), services_(services), pages_(pages), reading_(services.jobs), saved_(edits()) {
  connect(&services.workspace, &Workspace::workspace_asked_for, this,
          [this](const QString& path) { open(path); });
}

Document::Edits Document::edits() const {
  Edits now{.choices = services_.workspace.saved_choices(),
            .kept_results = services_.results.kept_revision()};
  for (const Page* view : pages_.views()) now.settings[view->command()] = view->bindings().values();
  return now;
}

SavedWorkspace Document::gather() const {
  Edits now = edits();
  SavedWorkspace workspace{std::move(now.choices), pages_.page().shown_view().command(),
                           std::move(now.settings)};
  for (const ResultBook::Entry& entry : services_.results.entries()) workspace.results.push_back(entry.saved);
  return workspace;
}

bool Document::holds_unsaved_work() const {
  Edits now = edits();
  if (path_.isEmpty()) {
    now.choices.links = saved_.choices.links;
    now.choices.tensor = saved_.choices.tensor;
  }
  return now != saved_;
}

bool Document::file_has_changed() const {
  const QFileInfo file(path_);
  return file.exists() && file.lastModified() != written_at_;
}

void Document::open(const QString& path, Kind kind) {
  read(path, [=, this](const SavedWorkspace& workspace, const QDateTime& written_at) {
    const auto load = [=, this](const SavedWorkspace& found, const QDateTime& time) {
      services_.workspace.load(found.choices, [=, this] { adopt(found, time, path, kind); });
    };
    if (!holds_unsaved_work()) return load(workspace, written_at);
    // The answer may be to save into that very file.
    ask_to_save([=, this] { read(path, load); });
  });
}

void Document::read(const QString& path,
                    const std::function<void(const SavedWorkspace&, const QDateTime&)>& use) {
  reading_.run({[=](const JobContext&) -> Delivery {
                  const QDateTime written_at = QFileInfo(path).lastModified();
                  return [=, found = read_workspace(path.toStdString())] { use(found, written_at); };
                },
                [this](const JobFailure& failure) { Q_EMIT failed(failure.message); }});
}

void Document::adopt(const SavedWorkspace& workspace, const QDateTime& written_at, const QString& path,
                     Kind kind) {
  ++openings_;
  services_.results.adopt(workspace.results);
  const QStringList refused = set_pages(workspace.settings);
  pages_.show_view(workspace.page);
  path_ = kind == Kind::copy ? qt_text(workspace.copy_of) : QFileInfo(path).absoluteFilePath();
  // A file that is newer than its copy counts as changed.
  written_at_ = kind == Kind::copy ? std::min(written_at, QFileInfo(path_).lastModified()) : written_at;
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
  if (services_.exporter.is_writing(path_) && !path_.isEmpty())
    return QTimer::singleShot(50, this, [this, then] { save(then); });
  const bool has_changed = file_has_changed();
  if (has_changed)
    Q_EMIT failed(path_ +
                  " has been saved by another window or program. Choose another name, or replace it.");
  path_.isEmpty() || has_changed ? save_as(then) : write(path_, then);
}

void Document::save_as(const std::function<void()>& then) {
  if (!services_.workspace.source())
    return Q_EMIT failed("There is nothing to save before a source is open.");
  services_.exporter.ask(&pages_, path_.isEmpty() ? QString("workspace") + kWorkspaceSuffix : path_,
                         [this, then](const QString& path) { write(path, then); });
}

void Document::write(const QString& path, const std::function<void()>& then) {
  const auto writer = [workspace = gather()](const auto& target, const Paths& inputs,
                                             const JobControl& control) {
    check_workspace_target(target, inputs);
    write_workspace(workspace, target, inputs, control.stop);
    return QString();
  };
  services_.exporter.write(path, {}, writer, [=, this, written = edits(), opening = openings_] {
    if (opening != openings_) return;
    path_ = path;
    written_at_ = QFileInfo(path).lastModified();
    saved_ = written;
    services_.results.mark_stored();
    Q_EMIT file_changed();
    if (then) then();
  });
}

void Document::ask_to_save(const std::function<void()>& then) {
  auto* box =
      new QMessageBox(QMessageBox::NoIcon, "QuantScope",
                      path_.isEmpty() ? "Save this work as a workspace first?"
                                      : "Save the changes to " + QFileInfo(path_).fileName() + "?",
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
