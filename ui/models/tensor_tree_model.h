#pragma once

#include <QAbstractItemModel>
#include <optional>
#include <vector>

#include "engine/analyses/model/model_analysis.h"

namespace quantscope::ui {

// A source's tensors under their layers, each with its SQNR in one format. A layer shows its worst. With
// importance, each shows its share of the cost instead.
class TensorTreeModel : public QAbstractItemModel {
  Q_OBJECT

 public:
  // True for a tensor that is damaged, and for its layer.
  static constexpr int kDamagedRole = Qt::UserRole;
  // True for what the totals leave out.
  static constexpr int kUncountedRole = Qt::UserRole + 1;

  using QAbstractItemModel::QAbstractItemModel;

  // Shows the tensors whose names hold every word of the filter, or match it as a glob.
  void set_source(std::shared_ptr<const TensorSource> source, const QString& filter);
  void set_scores(const ModelResult& result, std::optional<std::size_t> format);

  [[nodiscard]] bool shows_cost() const { return total_cost_ > 0; }
  [[nodiscard]] std::optional<std::size_t> tensor_at(const QModelIndex& index) const;
  [[nodiscard]] QModelIndex index_of(std::size_t tensor) const;

  [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  [[nodiscard]] QModelIndex parent(const QModelIndex& child) const override;
  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& /*parent*/ = {}) const override { return 2; }
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

 private:
  struct Score {
    std::optional<double> sqnr_db;
    bool counted = false;
    bool damaged = false;
    std::optional<double> cost;
  };
  struct Node {
    std::string label;
    std::size_t parent = 0;
    int row = 0;
    std::optional<std::size_t> tensor;
    std::vector<std::size_t> children;
    Score score;
  };

  std::size_t add_node(std::size_t parent, std::string label, std::optional<std::size_t> tensor);
  [[nodiscard]] const Node& node(const QModelIndex& index) const;

  std::shared_ptr<const TensorSource> source_;
  double total_cost_ = 0;
  std::vector<Node> nodes_{1};        // the root comes first
  std::vector<std::size_t> node_of_;  // by tensor; the root where it is filtered out
};

}  // namespace quantscope::ui
