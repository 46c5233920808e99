#include "ui/models/tensor_tree_model.h"

#include <algorithm>
#include <map>

#include <set>
#include "engine/analyses/model/findings.h"
#include "engine/checkpoints/tensor_names.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {

namespace {

// Up to its second dot, or nothing.
std::string module_of(const std::string& name) {
  const std::size_t dot = name.find('.', name.find('.') + 1);
  return dot == std::string::npos ? "" : name.substr(0, dot);
}

// Long names outside any layer would be cut to look alike, so they go under their module too.
std::set<std::string> deep_modules(const std::vector<TensorInfo>& tensors) {
  std::set<std::string> modules;
  for (const TensorInfo& info : tensors) {
    if (std::ranges::count(info.name, '.') > 2 && split_name(info.name).layer.empty())
      modules.insert(module_of(info.name));
  }
  return modules;
}

}  // namespace

void TensorTreeModel::set_source(std::shared_ptr<const TensorSource> source, const QString& filter) {
  beginResetModel();
  source_ = std::move(source);
  const std::vector<TensorInfo>& tensors = source_->catalog().tensors;
  const std::vector<std::string> words = split(lower_case(filter.simplified().toStdString()), ' ');
  nodes_.assign(1, {});
  node_of_.assign(tensors.size(), 0);
  std::map<std::string, std::size_t> layers;
  const std::set<std::string> modules = deep_modules(tensors);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const std::string& name = tensors[i].name;
    const auto matches = [lowered = lower_case(name)](const std::string& word) {
      return lowered.find(word) != std::string::npos || glob_matches(word, lowered);
    };
    if (!std::all_of(words.begin(), words.end(), matches)) continue;
    auto [layer, role] = split_name(name);
    if (layer.empty() && modules.contains(module_of(name))) {
      layer = module_of(name);
      role.erase(0, layer.size() + 1);
    }
    if (layer.empty() || layer.size() + 1 >= name.size()) {
      node_of_[i] = add_node(0, name, i);
      continue;
    }
    if (!layers.contains(layer)) layers[layer] = add_node(0, layer, std::nullopt);
    node_of_[i] = add_node(layers[layer], role, i);
  }
  endResetModel();
}

std::size_t TensorTreeModel::add_node(std::size_t parent, std::string label,
                                      std::optional<std::size_t> tensor) {
  nodes_.push_back({std::move(label), parent, static_cast<int>(nodes_[parent].children.size()), tensor});
  nodes_[parent].children.push_back(nodes_.size() - 1);
  return nodes_.size() - 1;
}

void TensorTreeModel::set_scores(const ModelResult& result, std::optional<std::size_t> format) {
  for (Node& each : nodes_) each.score = {};
  total_cost_ = 0;
  for (const auto& tensor : result.tensors) {
    if (!format || result.source != source_) break;
    const std::optional<ErrorMetrics>& metrics = tensor->formats[*format].metrics;
    if (!metrics) continue;
    Node& leaf = nodes_[node_of_[tensor->selected.index]];
    const bool counted = !tensor->selected.kept;
    leaf.score = {metrics->sqnr_db(), counted, counted && has_hidden_damage(*metrics)};
    if (!counted || !leaf.score.sqnr_db) continue;
    Score& layer = nodes_[leaf.parent].score;
    if (const std::optional<WeightedError>& weighted = tensor->formats[*format].weighted) {
      leaf.score.cost = weighted->cost;
      layer.cost = layer.cost.value_or(0) + weighted->cost;
      total_cost_ += weighted->cost;
    }
    layer = {std::min(layer.sqnr_db.value_or(*leaf.score.sqnr_db), *leaf.score.sqnr_db), true,
             layer.damaged || leaf.score.damaged, layer.cost};
  }
  // A view repaints all that it shows for a change that spans several cells.
  if (rowCount() > 0) Q_EMIT dataChanged(index(0, 0), index(rowCount() - 1, 1));
}

const TensorTreeModel::Node& TensorTreeModel::node(const QModelIndex& index) const {
  return nodes_[index.isValid() ? index.internalId() : 0];
}

std::optional<std::size_t> TensorTreeModel::tensor_at(const QModelIndex& index) const {
  return node(index).tensor;
}

QModelIndex TensorTreeModel::index_of(std::size_t tensor) const {
  const std::size_t id = tensor < node_of_.size() ? node_of_[tensor] : 0;
  return id == 0 ? QModelIndex() : createIndex(nodes_[id].row, 0, id);
}

QModelIndex TensorTreeModel::index(int row, int column, const QModelIndex& parent) const {
  if (!hasIndex(row, column, parent)) return {};
  return createIndex(row, column, node(parent).children[static_cast<std::size_t>(row)]);
}

QModelIndex TensorTreeModel::parent(const QModelIndex& child) const {
  const std::size_t id = node(child).parent;
  return id == 0 ? QModelIndex() : createIndex(nodes_[id].row, 0, id);
}

int TensorTreeModel::rowCount(const QModelIndex& parent) const {
  return parent.column() > 0 ? 0 : static_cast<int>(node(parent).children.size());
}

QVariant TensorTreeModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Node& item = node(index);
  const bool is_score = index.column() == 1;
  switch (role) {
    case Qt::DisplayRole:
      if (!is_score) return name_text(item.label);
      if (item.tensor && source_->catalog().tensors[*item.tensor].kind() == TensorKind::unread)
        return "unread";
      if (shows_cost())
        return item.score.cost ? QString::number(100 * *item.score.cost / total_cost_, 'f', 1) : QString();
      return item.score.sqnr_db ? QString::number(*item.score.sqnr_db, 'f', 1) : QString();
    case Qt::TextAlignmentRole:
      return static_cast<int>(Qt::AlignVCenter | (is_score ? Qt::AlignRight : Qt::AlignLeft));
    case Qt::ToolTipRole: {
      if (!item.tensor)
        return shows_cost() ? "This layer's share of the cost"
                            : "The lowest SQNR of this layer's quantized tensors";
      const TensorInfo& info = source_->catalog().tensors[*item.tensor];
      return tooltip_text(
          name_text(info.name) + '\n' + qt_text(shape_text(info.shape)) + " · " +
          name_text(info.stored_type) +
          (info.kind() == TensorKind::weight ? "" : " · " + name_text(std::string(name_of(info.kind())))) +
          (info.remark.empty() ? "" : " · " + name_text(info.remark)) +
          (item.score.counted ? "" : " · not in the totals' SQNR") +
          (item.score.damaged ? " · its rows are damaged" : ""));
    }
    case kDamagedRole: return item.score.damaged;
    case kUncountedRole: return !item.score.counted;
    default: return {};
  }
}

}  // namespace quantscope::ui
