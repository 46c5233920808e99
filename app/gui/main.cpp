#include <QApplication>
#include <QCommandLineParser>
#include <QScreen>
#include <algorithm>
#include <cstdio>

#include <QStandardPaths>
#include "engine/core/error.h"
#include "engine/core/machine.h"
#include "engine/core/version.h"
#include "ui/shell/appearance.h"
#include "ui/shell/main_window.h"
#include "ui/shell/recovery.h"
#include "ui/shell/screenshot.h"
#include "ui/widgets/theme.h"

namespace {

using namespace quantscope::ui;

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

// The parser is given each byte of an argument as one character, because a path need not be UTF-8.
std::string bytes_of(const QString& argument) {
  return argument.toLatin1().toStdString();
}

int report(const std::string& message, int code) {
  std::fprintf(stderr, "quantscope: %s\n", message.c_str());
  return code;
}

bool has_display() {
  return std::ranges::any_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                             [](const char* name) { return !qEnvironmentVariableIsEmpty(name); });
}

// That platform warns of each thing that it lacks, and none of them matters to a picture.
void work_without_display() {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  qputenv("QT_LOGGING_RULES", "default.warning=false;" + qgetenv("QT_LOGGING_RULES"));
}

void declare_arguments(QCommandLineParser& parser) {
  parser.setApplicationDescription("A workbench for low-precision numbers in machine learning.");
  parser.addHelpOption();
  parser.addVersionOption();
  parser.addPositionalArgument(
      "SOURCE", "A workspace, a file, a model's folder, hf:OWNER/NAME, random:DISTRIBUTION:SHAPE or sample.",
      "[SOURCE]");
  parser.addOptions(
      {{"page", "The page to show first. Default: model, or start with no source.", "NAME", "model"},
       {"importance", "An imatrix, a dump of activations, or QuantScope's importance file.", "FILE"},
       {"theme", "light or dark.", "NAME"},
       {"screenshot", "Wait for the page's result, save the window and exit. Needs no display.",
        "FILE.png"}});
}

int run(const QCommandLineParser& parser) {
  const QString theme_name = parser.value("theme");
  if (parser.isSet("theme") && theme_name != "light" && theme_name != "dark") {
    return report("--theme must be light or dark, not '" + bytes_of(theme_name) + "'", kBadUsage);
  }
  if (parser.positionalArguments().size() > 1) return report("give one source at most", kBadUsage);
  prepare_theme(parser.isSet("theme") ? theme_name == "dark" : prefers_dark_theme());

  Services services;
  MainWindow window(services);
  apply_theme(theme().dark);
  if (!window.page_names().contains(parser.value("page"))) {
    return report("unknown page '" + bytes_of(parser.value("page")) + "'; the pages are " +
                      window.page_names().join(", ").toStdString(),
                  kBadUsage);
  }
  const bool is_screenshot = parser.isSet("screenshot");
  window.resize(1440, 900);
  const QRect with_frame(QPoint(), window.size() + QSize(20, 60));
  if (!is_screenshot && !QRect(QPoint(), window.screen()->availableSize()).contains(with_frame)) {
    window.resize(window.screen()->availableSize());
    window.setWindowState(Qt::WindowMaximized);
  }
  const auto show_page = [&] { window.show_page(parser.value("page")); };
  show_page();
  if (parser.isSet("page"))
    QObject::connect(&window.document(), &Document::opened, &window, show_page, Qt::SingleShotConnection);
  if (parser.isSet("importance")) {
    QObject::connect(
        &services.workspace, &Workspace::source_changed, &window,
        [&] { services.workspace.load_importance(bytes_of(parser.value("importance"))); },
        Qt::SingleShotConnection);
  }
  std::optional<std::string> source;
  if (!parser.positionalArguments().isEmpty()) source = bytes_of(parser.positionalArguments().front());

  if (is_screenshot) {
    window.stop_remembering();
    services.workspace.open(source.value_or("sample"));
    window.show();
    save_screenshot(window, bytes_of(parser.value("screenshot")), services.workspace);
    return 0;
  }
  Recovery recovery(window, services,
                    QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/QuantScope");
  if (!source && !parser.isSet("page")) window.show_page("start");
  recovery.start(source);
  window.show();
  const int code = QApplication::exec();
  recovery.finish();
  return code;
}

}  // namespace

int main(int argc, char** argv) {
  quantscope::prepare_process();
  QStringList arguments;
  for (int i = 0; i < argc; ++i) arguments.append(QString::fromLatin1(argv[i]));
  QCommandLineParser parser;
  declare_arguments(parser);
  if (!parser.parse(arguments)) return report(bytes_of(parser.errorText()) + " (see --help)", kBadUsage);

  const bool needs_display = !parser.isSet("screenshot") && !parser.isSet("help") && !parser.isSet("version");
  if (needs_display && !has_display())
    return report("there is no display: use --screenshot, or quantscope-cli", kFailure);
  if (!needs_display) work_without_display();

  const QApplication application(argc, argv);
  QApplication::setOrganizationName("QuantScope");
  QApplication::setApplicationName("QuantScope");
  QApplication::setApplicationVersion(quantscope::version());
  if (parser.isSet("help")) parser.showHelp();
  if (parser.isSet("version")) parser.showVersion();
  try {
    return run(parser);
  } catch (const std::exception& failure) {
    return report(quantscope::describe(failure), kFailure);
  }
}
