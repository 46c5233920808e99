#include "ui/state/command_line.h"

#include <fmt/core.h>

#include <QCoreApplication>
#include <QFileInfo>
#include <QStandardPaths>

#include "ui/models/qt_text.h"

namespace quantscope::ui {
std::string cli_beside() {
  const QString name = "quantscope-cli";
  const QFileInfo beside(QCoreApplication::applicationDirPath() + '/' + name);
  const bool on_path = !beside.exists() || QFileInfo(QStandardPaths::findExecutable(name)) == beside;
  return (on_path ? name : beside.absoluteFilePath()).toStdString();
}

void add_number(CommandArguments& arguments, const std::string& option, std::optional<double> value,
                std::optional<double> by_default) {
  if (value && value != by_default) add_option(arguments, option, fmt::format("{}", *value));
}

void add_selection_options(CommandArguments& arguments, const Rules& rules) {
  for (const std::string& glob : rules.include) add_option(arguments, "--include", glob);
  for (const std::string& glob : rules.exclude) add_option(arguments, "--exclude", glob);
  for (const std::string& glob : rules.keep) add_option(arguments, "--keep", glob);
  if (!rules.use_presets) arguments.emplace_back("--no-presets");
}

void add_axis_options(CommandArguments& arguments, const Rules& rules) {
  for (const AxisRule& rule : rules.axes) add_option(arguments, "--axis", rule.text());
}

void add_backend_option(CommandArguments& arguments, const Workspace& workspace) {
  if (workspace.backend() != "auto") add_option(arguments, "--backend", workspace.backend());
}

void add_importance_option(CommandArguments& arguments, const Workspace& workspace) {
  if (workspace.importance()) add_option(arguments, "--importance", workspace.importance()->spec);
}

void add_measuring_options(CommandArguments& arguments, const Workspace& workspace) {
  add_selection_options(arguments, workspace.rules());
  add_axis_options(arguments, workspace.rules());
  add_importance_option(arguments, workspace);
  add_backend_option(arguments, workspace);
}

CommandArguments analyze_arguments(const Workspace& workspace) {
  CommandArguments arguments = {"analyze", workspace.source_spec()};
  for (const Format& format : workspace.formats()) add_option(arguments, "--format", format.spec);
  if (!workspace.compared_spec().empty())
    arguments = {"compare", workspace.source_spec(), workspace.compared_spec()};
  add_measuring_options(arguments, workspace);
  return arguments;
}

CommandArguments inspect_arguments(const Workspace& workspace, const TensorInfo& tensor) {
  CommandArguments arguments = {"inspect", workspace.source_spec()};
  add_option(arguments, "--tensor", tensor.name);
  if (workspace.compared_spec().empty()) {
    add_option(arguments, "--format", workspace.formats()[workspace.current_format()].spec);
  } else {
    add_option(arguments, "--compare", workspace.compared_spec());
  }
  add_axis_options(arguments, workspace.rules());
  if (!workspace.rules().use_presets) arguments.emplace_back("--no-presets");
  add_backend_option(arguments, workspace);
  return arguments;
}

QString command_text(const CommandArguments& arguments, const std::string& program) {
  std::string text = shell_quote(program);
  for (const std::string& argument : arguments) text += ' ' + shell_quote(argument);
  return qt_text(text);
}

}  // namespace quantscope::ui
