#include "ui/shell/document.h"

#include <QAbstractButton>
#include <QFileInfo>
#include <QMessageBox>

#include "engine/io/file_kind.h"
#include "engine/workspace/workspace_file.h"
#include "ui/models/qt_text.h"
#include "ui/pages/page.h"

namespace quantscope::ui {

Document::Document(Services& services, PageTabs& pages)
    : QObject(&pages), services_(services), pages_(pages), reading_(services.jobs), saved_(edits()) {
  saved_.choices.links[kSourceLink].spec = "sample";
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
  for (const ResultBook::Entry& entry : services_.results.entries())
    workspace.results.push_back(entry.result);
  return workspace;
}

void Document::open(const QString& path, Kind kind) {
  const auto work = [=, this](const JobContext&) -> Delivery {
    return [=, this, read = std::make_shared<const SavedWorkspace>(read_workspace(path.toStdString()))] {
      const auto go_on = [=, this] {
        services_.workspace.load(read->choices, [=, this] { adopt(*read, path, kind); });
      };
      const bool has_runs = services_.results.kept_revision() != saved_.kept_results;
      (has_runs || (!path_.isEmpty() && is_modified())) ? ask_to_save(go_on) : go_on();
    };
  };
  reading_.run({work, [this](const JobFailure& failure) { Q_EMIT failed(failure.message); }});
}

void Document::adopt(const SavedWorkspace& workspace, const QString& path, Kind kind) {
  ++openings_;
  services_.results.adopt(workspace.results);
  const QStringList refused = set_pages(workspace.settings);
  pages_.show_view(workspace.page);
  path_ = kind == Kind::copy ? qt_text(workspace.copy_of) : QFileInfo(path).absoluteFilePath();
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
  path_.isEmpty() ? save_as(then) : write(path_, then);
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
