#pragma once

#include <QFrame>

#include "ui/state/services.h"

class QLabel;
class QLineEdit;
class QPushButton;
class QTreeView;

namespace quantscope::ui {

class GeneratePanel;
class TensorTreeModel;

// What is open: its name, its tensors as a searchable tree, and the controls of a generated one.
class SourceDock : public QFrame {
  Q_OBJECT

 public:
  explicit SourceDock(Services& services);

  void show_generator(bool shown);
  void offer_scores(bool is_offered);
  void focus_filter();

 Q_SIGNALS:
  // Emitted when a click or the Enter key has selected a tensor in the workspace.
  void tensor_opened();

 private:
  void set_up_tree();
  void show_source();
  void fill_tree();
  void show_scores();
  void show_selection();
  bool select(const QModelIndex& index);

  Services& services_;
  GeneratePanel* generator_;
  QLabel* name_;
  QLabel* facts_;
  QPushButton* text_options_;
  QLabel* scores_title_;
  QLineEdit* filter_;
  TensorTreeModel* model_;
  QTreeView* tree_;
  std::string shown_spec_;
};

}  // namespace quantscope::ui
