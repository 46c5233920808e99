#include "ui/shell/main_window.h"

#include <QComboBox>
#include <QDropEvent>
#include <QMenuBar>
#include <QMimeData>
#include <QSplitter>
#include <QStatusBar>

#include <QCloseEvent>
#include "engine/devices/backend_choice.h"
#include "ui/models/paths.h"
#include "ui/models/qt_text.h"
#include "ui/pages/page.h"
#include "ui/shell/appearance.h"
#include "ui/shell/format_bar.h"
#include "ui/shell/help_menu.h"
#include "ui/shell/importance_menu.h"
#include "ui/shell/job_status.h"
#include "ui/shell/link_banner.h"
#include "ui/shell/open_menu.h"
#include "ui/shell/report_dialog.h"
#include "ui/shell/rules_editor.h"
#include "ui/shell/source_dock.h"
#include "ui/shell/text_options.h"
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
      formats_(new FormatBar(services.workspace)),
      generate_(make_button("Generate")),
      rules_(make_button("Rules")),
      dock_(new SourceDock(services)),
      error_(new Banner("error", "Dismiss")),
      notice_(new Banner("warning", "Dismiss")),
      offer_(notice_->add_button("Bring it back")),
      pages_(new PageTabs(services)),
      document_(new Document(services, *pages_)),
      summary_(make_label({}, "muted")) {
  setWindowTitle("QuantScope");
  setWindowIcon(QIcon(":/icons/quantscope.svg"));
  setAcceptDrops(true);
  setContextMenuPolicy(Qt::NoContextMenu);
  add_tool_bar();
  add_menus();
  lay_out();
  add_status_bar();
  follow_document();

  connect(&services.workspace, &Workspace::source_changed, this, &MainWindow::show_source);
  connect(&services.workspace, &Workspace::rules_changed, this, &MainWindow::show_rule_count);
  connect(&services.workspace, &Workspace::formats_changed, this, [this] { error_->set_text({}); });
  connect(&services.workspace, &Workspace::open_failed, this, &MainWindow::show_error);
  connect(&services.exporter, &Exporter::failed, this, &MainWindow::show_error);
  connect(&services.workspace, &Workspace::text_refused, this, [this](const std::string& spec) {
    refused_text_ = spec;
    error_->set_action("Text options…");
  });
  connect(error_, &Banner::acted, this, [this] {
    if (!refused_text_.empty())
      (new TextOptions(this, services_.workspace, refused_text_))->show_below(error_);
    error_->set_text({});
  });
}

void MainWindow::show_error(const QString& message) {
  refused_text_.clear();
  error_->set_action("Dismiss");
  error_->set_text(message);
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
  setCentralWidget(splitter);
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

void MainWindow::add_tool_bar() {
  QPushButton* open = make_button("Open", "menu");
  open->setMenu(open_menu_);
  QPushButton* compare = make_button("Compare", "menu");
  compare->setToolTip("The error between this checkpoint and another");
  compare->setMenu(compare_menu_);
  generate_->setCheckable(true);
  generate_->setToolTip("A random tensor, with live controls");
  connect(generate_, &QPushButton::toggled, this, [this](bool shown) {
    if (shown) show_page("tensor");
    dock_->show_generator(shown);
  });

  rules_->setToolTip("Which tensors are analysed or kept, and along which axis");
  connect(rules_, &QPushButton::clicked, this,
          [this] { (new RulesEditor(this, services_.workspace))->show_below(rules_); });
  QPushButton* importance = make_button("Importance", "menu");
  importance->setToolTip("Weight errors by how much each input channel is used");
  importance->setMenu(importance_menu_);
  connect(&services_.workspace, &Workspace::importance_changed, this, [this, importance] {
    importance->setText(services_.workspace.importance() ? "Importance (on)" : "Importance");
    error_->set_text({});
  });

  auto* backend = new QComboBox;
  backend->setObjectName("backend");
  backend->setAccessibleName("Backend");
  backend->setToolTip("auto takes the faster of cpu and cuda for each job; the status bar says which ran.");
  for (const std::string& name : backend_names()) backend->addItem(qt_text(name));
  connect(backend, &QComboBox::currentTextChanged, this,
          [this](const QString& name) { services_.workspace.set_backend(name.toStdString()); });

  connect(&services_.workspace, &Workspace::backend_changed, backend,
          [this, backend] { backend->setCurrentText(qt_text(services_.workspace.backend())); });

  QToolBar* bar = addToolBar("Source and formats");
  bar->setMovable(false);
  const auto add_margin = [bar] {
    auto* margin = new QWidget;
    margin->setFixedSize(4, bar->fontMetrics().height() + 28);
    bar->addWidget(margin);
  };
  add_margin();
  for (QWidget* button : {open, compare, generate_, rules_, importance}) bar->addWidget(button);
  bar->addSeparator();
  bar->addWidget(formats_);
  bar->addWidget(make_label("Backend", "muted"));
  bar->addWidget(backend);
  add_margin();
}

void MainWindow::add_menus() {
  QMenu* file = menuBar()->addMenu("&File");
  file->addMenu(open_menu_);
  file->addMenu(compare_menu_);
  file->addAction("&Generate", QKeySequence("Ctrl+G"), generate_, &QPushButton::toggle);
  file->addAction("&Reload", QKeySequence::Refresh, this, [this] { services_.workspace.reload(); });
  file->addSeparator();
  file->addAction("&Save workspace", QKeySequence::Save, this, [this] { document_->save(); });
  file->addAction("Save workspace &as…", QKeySequence("Ctrl+Shift+S"), this,
                  [this] { document_->save_as(); });
  file->addSeparator();
  file->addAction("Export re&port…", QKeySequence("Ctrl+P"), this, &MainWindow::export_report);
  file->addAction("&Export CSV…", QKeySequence("Ctrl+Shift+E"), this,
                  [this] { page().main_table().export_csv(); });
  file->addAction("Copy as &command line", QKeySequence("Ctrl+Shift+C"), this,
                  [this] { page().main_table().copy_command(); });
  file->addSeparator();
  file->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);

  QMenu* edit = menuBar()->addMenu("&Edit");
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

  QMenu* analysis = menuBar()->addMenu("&Analysis");
  formats_->add_action()->setShortcut(QKeySequence("Ctrl+N"));
  analysis->addAction(formats_->add_action());
  analysis->addAction("&Rules…", QKeySequence("Ctrl+R"), rules_, &QPushButton::click);
  analysis->addMenu(importance_menu_);
  analysis->addAction("&Find a tensor", QKeySequence::Find, dock_, &SourceDock::focus_filter);
  analysis->addAction("&Cancel work", QKeySequence("Ctrl+."), &services_.jobs, &JobRunner::cancel_all);

  QMenu* view = menuBar()->addMenu("&View");

  view->addAction(make_theme_action(this));
  view->addSeparator();
  for (int i = 0; i < pages_->count(); ++i) {
    const QString key = i < 10 ? QString("Ctrl+%1").arg((i + 1) % 10) : "Ctrl+Shift+R";
    view->addAction(pages_->tabText(i), QKeySequence(key), this, [this, i] { show_page(page_names()[i]); });
  }
  menuBar()->addMenu(make_help_menu(this));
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
  show_rule_count();
  if (!spec.starts_with("random:")) generate_->setChecked(false);
}

void MainWindow::show_rule_count() {
  const Rules& rules = services_.workspace.rules();
  const std::size_t count = rules.include.size() + rules.exclude.size() + rules.keep.size() +
                            rules.axes.size() + (rules.use_presets ? 0 : 1);
  rules_->setText(count == 0 ? "Rules" : QString("Rules (%1)").arg(count));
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
