#pragma once

#include <set>

#include <QByteArray>
#include <QObject>

#include "engine/io/output_file.h"
#include "engine/results/figure_style.h"
#include "engine/results/table.h"
#include "ui/state/workspace.h"

class QWidget;

namespace quantscope::ui {

// Asks where a table or a figure should go, and writes it in a job that no other request replaces.
class Exporter : public QObject {
  Q_OBJECT

 public:
  Exporter(const Workspace& workspace, JobRunner& jobs) : workspace_(workspace), jobs_(jobs) {}

  // `name` is the suggested file name, and gives the type. `inputs` are protected, as the source's files are.
  void save_table(QWidget* parent, const QString& name, const Table& table, const Paths& inputs = {});
  // The writer runs in a job, and returns what to tell the user, or nothing. A name with no type is a
  // folder's.
  using Writer = std::function<QString(const std::filesystem::path&, const Paths& inputs, const JobControl&)>;
  void save(QWidget* parent, const QString& name, const Paths& inputs, const Writer& writer);
  // These do the same in two steps: one asks for the path, and the other writes.
  void ask(QWidget* parent, const std::string& suggested,
           const std::function<void(const std::string& path)>& chosen,
           const QString& folder_title = "Choose an empty folder, or that of an earlier export");
  void write(const std::string& path, Paths inputs, const Writer& writer, const Delivery& then = {});

  // Whether a write to that path is under way, or to any path when none is given.
  [[nodiscard]] bool is_writing(const std::string& path = {}) const;
  void copy_command(const Invocation& command);

 Q_SIGNALS:
  void done(const QString& message);
  void failed(const QString& message);
  // The user wants to save this figure. The style has the zoom and the hidden series of its chart.
  void figure_offered(const quantscope::Figure& figure, const quantscope::FigureStyle& seen);

 private:
  const Workspace& workspace_;
  JobRunner& jobs_;
  QString folder_;
  std::multiset<std::string> writing_;
};

}  // namespace quantscope::ui
