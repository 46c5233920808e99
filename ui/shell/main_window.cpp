#include "ui/shell/main_window.h"

#include <QDropEvent>
#include <QMenuBar>
#include <QMimeData>
#include <QSplitter>
#include <QStatusBar>

#include <QCloseEvent>
#include "ui/models/paths.h"
#include "ui/models/qt_text.h"
#include "ui/pages/start/start_page.h"
#include "ui/shell/appearance.h"
#include "ui/shell/figure_dialog.h"
#include "ui/shell/format_bar.h"
#include "ui/shell/help_menu.h"
#include "ui/shell/importance_menu.h"
#include "ui/shell/job_status.h"
#include "ui/shell/link_banner.h"
#include "ui/shell/model_download.h"
#include "ui/shell/navigation_bar.h"
#include "ui/shell/open_menu.h"
#include "ui/shell/report_dialog.h"
#include "ui/shell/source_dock.h"
#include "ui/shell/text_options.h"
#include "ui/shell/tool_bar.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {
namespace {

std::string dropped_path(const QMimeData* dropped) {
  return dropped->urls().isEmpty() ? "" : path_in_url(dropped->urls().front());
}

QString file_title(const Document& document) {
  return name_text(std::filesystem::path(document.path()).stem().string());
}

}  // namespace

MainWindow::MainWindow(Services& services)
    : services_(services),
      open_menu_(new OpenMenu(this, services.workspace)),
      compare_menu_(open_menu_->make_compare_menu()),
      importance_menu_(make_importance_menu(this, services.workspace)),
      tools_(new ToolBar(services.workspace, open_menu_, compare_menu_, importance_menu_)),
      dock_(new SourceDock(services)),
      error_(new Banner("error", "Dismiss")),
      remedy_(error_->add_button({})),
      notice_(new Banner("warning", "Dismiss")),
      offer_(notice_->add_button("Bring it back")),
      pages_(new PageTabs(services)),
      document_(new Document(services, *pages_)),
      summary_(make_label({}, "muted")),
      downloading_(services.jobs) {
  setWindowTitle("QuantScope");
  setWindowIcon(QIcon(":/icons/quantscope.svg"));
  setAcceptDrops(true);
  setContextMenuPolicy(Qt::NoContextMenu);
  add_menus();
  lay_out();
  add_status_bar();
  follow_document();

  connect(&services.workspace, &Workspace::source_changed, this, &MainWindow::show_source);
  for (const auto change : {&Workspace::formats_changed, &Workspace::importance_changed})
    connect(&services.workspace, change, this, [this] { error_->set_text({}); });
  connect(&services.workspace, &Workspace::open_failed, this, &MainWindow::show_error);
  connect(&services.exporter, &Exporter::failed, this, &MainWindow::show_error);
  connect(&services.workspace, &Workspace::text_refused, this, [this](const std::string& spec) {
    offer_remedy("Text options…",
                 [this, spec] { (new TextOptions(this, services_.workspace, spec))->show_below(error_); });
  });
  connect(&services.workspace, &Workspace::not_opened, this, &MainWindow::offer_download);
  connect(error_, &Banner::acted, this, [this] { error_->set_text({}); });
  connect(&services.exporter, &Exporter::figure_offered, this,
          [this](const Figure& figure, const FigureStyle& seen) {
            (new FigureDialog(this, services_, figure, seen))->open();
          });
}

void MainWindow::show_error(const QString& message) {
  remedy_->hide();
  error_->set_text(message);
}

void MainWindow::offer_remedy(const QString& text, const std::function<void()>& remedy) {
  remedy_->disconnect(this);
  connect(remedy_, &QPushButton::clicked, this, [this, remedy] {
    remedy();
    error_->set_text({});
  });
  remedy_->setText(text);
  remedy_->show();
}

void MainWindow::offer_download(LinkRole role, const std::string& spec) {
  if (!can_download(spec)) return;
  const auto work = [=, this, before = services_.workspace.source_spec()](const JobContext& job) -> Delivery {
    download(spec, job.control);
    return [=, this] {
      // The user has gone on to other work.
      if (services_.workspace.source_spec() != before)
        return show_notice(name_text(spec) + " has been downloaded. The Start page lists it.");
      show_notice({});
      role == kSourceLink ? services_.workspace.open(spec) : services_.workspace.compare_with(spec);
    };
  };
  offer_remedy("Download", [=, this] {
    show_notice("Downloading " + name_text(spec) + " with hf. It will open when it is here.");
    downloading_.run({work, [this](const JobFailure& failure) {
                        show_notice({});
                        if (failure.kind != JobFailure::Kind::cancelled) show_error(failure.message);
                      }});
  });
}

void MainWindow::show_notice(const QString& message, QAction* offer) {
  offer_->disconnect(SIGNAL(clicked(bool)));
  offer_->setVisible(offer != nullptr);
  if (offer != nullptr) {
    connect(offer_, &QPushButton::clicked, offer, &QAction::trigger);
  }
  notice_->set_text(message);
}

void MainWindow::lay_out() {
  auto* content = new QWidget;
  auto* column = new QVBoxLayout(content);
  column->setContentsMargins(0, 0, 0, 0);
  column->setSpacing(0);
  for (Banner* banner : {error_, make_link_banner(services_.workspace), notice_}) column->addWidget(banner);
  column->addWidget(pages_, 1);
  QSplitter* splitter = make_splitter(Qt::Horizontal, {{dock_, 18}, {content, 82}});
  splitter->setHandleWidth(1);
  auto* whole = new QWidget;
  auto* rows = new QVBoxLayout(whole);
  rows->setContentsMargins(0, 0, 0, 0);
  rows->setSpacing(0);
  rows->addWidget(tools_);
  rows->addWidget(splitter, 1);
  setCentralWidget(whole);
  pages_->start().use_menus(open_menu_, compare_menu_);
  show_tools();
  connect(pages_, &PageTabs::tools_changed, this, &MainWindow::show_tools);
  connect(&tools_->generate(), &QPushButton::toggled, this, [this](bool shown) {
    if (shown) pages_->show_selection();
    dock_->show_generator(shown);
  });
  pages_->setFocus();
  connect(dock_, &SourceDock::tensor_opened, pages_, &PageTabs::show_selection);
  connect(pages_, &PageTabs::summary_changed, this, &MainWindow::show_summary);
  connect(pages_, &PageTabs::report_asked_for, this, &MainWindow::export_report);
}

void MainWindow::follow_document() {
  notice_->setObjectName("notice");
  connect(notice_, &Banner::acted, this, [this] { show_notice({}); });
  connect(document_, &Document::opened, this, [this](const QString& remark) { show_notice(remark); });
  connect(document_, &Document::failed, this, &MainWindow::show_error);
  connect(document_, &Document::file_changed, this, [this] {
    open_menu_->remember(document_->path());
    error_->set_text({});
    show_title();
  });
  // Any of some hundred controls can change it.
  auto* watch = new QTimer(this);
  watch->callOnTimeout(
      this, [this] { setWindowModified(!document_->path().empty() && document_->holds_unsaved_work()); });
  watch->start(300);
}

void MainWindow::export_report() {
  if (!services_.workspace.source()) return;
  (new ReportDialog(this, services_, file_title(*document_).toStdString()))->open();
}

void MainWindow::show_tools() {
  const Tools& tools = page().shown_view().tools();
  tools_->offer(tools);
  tools_->setVisible(!tools.empty());
  dock_->setVisible(tools.contains(Tool::tree));
  dock_->offer_scores(tools.contains(Tool::scores));
}

void MainWindow::reveal(Tool tool) {
  if (page().shown_view().tools().contains(tool)) return;
  show_page("model");
  // The tool must be in its place before a form drops from it.
  QCoreApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
}

void MainWindow::add_menus() {
  auto* menus = new QMenuBar;
  setMenuWidget(new NavigationBar(menus, *pages_));
  QMenu* file = menus->addMenu("&File");
  file->addMenu(open_menu_);
  file->addMenu(compare_menu_);
  file->addAction("&Generate", QKeySequence("Ctrl+G"), this, [this] {
    reveal(Tool::generate);
    tools_->generate().toggle();
  });
  file->addAction("&Reload", QKeySequence::Refresh, this, [this] { services_.workspace.reload(); });
  file->addSeparator();
  file->addAction("&Save workspace", QKeySequence::Save, this, [this] { document_->save(); });
  file->addAction("Save workspace &as…", QKeySequence("Ctrl+Shift+S"), this,
                  [this] { document_->save_as(); });
  file->addSeparator();
  file->addAction("Export re&port…", QKeySequence("Ctrl+P"), this, &MainWindow::export_report);
  file->addAction("&Export CSV…", QKeySequence("Ctrl+Shift+E"), this, [this] {
    if (TablePanel* table = page().main_table()) table->export_csv();
  });
  file->addAction("Copy as &command line", QKeySequence("Ctrl+Shift+C"), this, [this] {
    if (TablePanel* table = page().main_table()) table->copy_command();
  });
  file->addSeparator();
  file->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);

  QMenu* edit = menus->addMenu("&Edit");
  Workspace* workspace = &services_.workspace;
  QAction* undo = edit->addAction("&Undo", QKeySequence::Undo, workspace, &Workspace::undo);
  QAction* redo = edit->addAction("&Redo", QKeySequence("Ctrl+Shift+Z"), workspace, &Workspace::redo);
  const auto enable_steps = [=] {
    undo->setEnabled(workspace->can_undo());
    redo->setEnabled(workspace->can_redo());
  };
  enable_steps();
  for (const auto change :
       {&Workspace::source_changed, &Workspace::formats_changed, &Workspace::rules_changed})
    connect(workspace, change, this, enable_steps);

  QMenu* analysis = menus->addMenu("&Analysis");
  analysis->addAction("&Add format…", QKeySequence("Ctrl+N"), this, [this] {
    reveal(Tool::formats);
    if (QAction* add = tools_->formats().add_action(); add->isEnabled()) add->trigger();
  });
  analysis->addAction("&Rules…", QKeySequence("Ctrl+R"), this, [this] {
    reveal(Tool::rules);
    tools_->rules().click();
  });
  analysis->addMenu(importance_menu_);
  analysis->addAction("&Find a tensor", QKeySequence::Find, this, [this] {
    reveal(Tool::tree);
    dock_->focus_filter();
  });
  analysis->addAction("&Cancel work", QKeySequence("Ctrl+."), &services_.jobs, &JobRunner::cancel_all);

  QMenu* view = menus->addMenu("&View");

  view->addAction(make_theme_action(this));
  const QHash<QString, QString> letters = {
      {"start", "Ctrl+H"}, {"watch", "Ctrl+Shift+W"}, {"results", "Ctrl+Shift+R"}};
  for (int i = 0, numbered = 0; i < pages_->count(); ++i) {
    if (i == 0 || pages_->questions()[i] != pages_->questions()[i - 1]) view->addSeparator();
    const QString name = page_names()[i];
    const QString key = letters.contains(name) ? letters[name] : QString("Ctrl+%1").arg(++numbered % 10);
    view->addAction(pages_->widget(i)->accessibleName(), QKeySequence(key), this,
                    [this, name] { show_page(name); });
  }
  menus->addMenu(make_help_menu(this));
}

void MainWindow::add_status_bar() {
  summary_->setObjectName("summary");
  summary_->setIndent(10);
  summary_->setMinimumWidth(1);
  statusBar()->setSizeGripEnabled(false);
  statusBar()->addWidget(summary_, 1);
  statusBar()->addPermanentWidget(new JobStatus(services_.jobs));
  connect(&services_.exporter, &Exporter::done, summary_, &QLabel::setText);
}

void MainWindow::show_summary() {
  summary_->setText(page().summary());
}

void MainWindow::show_title() {
  const auto literal = [](QString name) { return name.replace("[*]", "[*][*]"); };
  const QString file = file_title(*document_);
  setWindowModified(false);
  setWindowTitle((file.isEmpty() ? "" : literal(file) + "[*] – ") +
                 literal(source_title(services_.workspace.source_spec())) + " – QuantScope");
}

void MainWindow::show_source() {
  const std::string& spec = services_.workspace.source_spec();
  show_title();
  error_->set_text({});
  if (!spec.starts_with("random:")) tools_->generate().setChecked(false);
}

QString MainWindow::error() const {
  return error_->text().isEmpty() ? page().error() : error_->text();
}

void MainWindow::stop_remembering() {
  open_menu_->set_remembering(false);
}

QMenu& MainWindow::unsaved_work_menu() const {
  return open_menu_->unsaved_work();
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (services_.exporter.is_writing()) {
    summary_->setText("Closing as soon as the files are written…");
    QTimer::singleShot(100, this, &QWidget::close);
    return event->ignore();
  }
  if (may_close_ || document_->path().empty() || !document_->holds_unsaved_work()) return;
  event->ignore();
  document_->ask_to_save([this] {
    may_close_ = true;
    close();
  });
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (!dropped_path(event->mimeData()).empty()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  services_.workspace.open(dropped_path(event->mimeData()));
  event->acceptProposedAction();
}

}  // namespace quantscope::ui
