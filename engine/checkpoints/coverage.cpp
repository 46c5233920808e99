#include "engine/checkpoints/coverage.h"

#include <fmt/core.h>

#include "engine/core/text.h"

namespace quantscope {

void Coverage::add(const TensorInfo& weight, const std::string& obstacle) {
  weights_ += weight.elements;
  if (obstacle.empty() || weight.elements == 0) return;
  left_out_ += weight.elements;
  ++tensors_left_out_;
  has_unknown_sizes_ = has_unknown_sizes_ || weight.has_packed_shape;
  if (largest_left_out_ != nullptr && largest_left_out_->elements >= weight.elements) return;
  largest_left_out_ = &weight;
  its_obstacle_ = obstacle;
}

std::optional<double> Coverage::share() const {
  if (weights_ == 0) return std::nullopt;
  return static_cast<double>(weights_ - left_out_) / static_cast<double>(weights_);
}

bool Coverage::is_partial() const {
  return has_unknown_sizes_ || left_out_ > weights_ / 100;
}

std::string Coverage::statement() const {
  if (largest_left_out_ == nullptr) return {};
  // Packed codes hold more weights than they have values.
  return fmt::format(
      "{} {} of the weights are covered. Left out {} {}{} ({}).", has_unknown_sizes_ ? "At most" : "Only",
      percent(share().value_or(0)), tensors_left_out_ == 1 ? "is" : "are",
      tensors_left_out_ == 1 ? "" : counted(tensors_left_out_, "tensor") + ", the largest being ",
      printable(largest_left_out_->name), printable(its_obstacle_));
}

Notices requantization_notices(const Catalog& catalog) {
  Count weights = 0;
  Count narrow = 0;
  const TensorInfo* largest = nullptr;
  for (const TensorInfo& tensor : catalog.tensors) {
    if (tensor.kind() != TensorKind::weight || !tensor.has_values()) continue;
    weights += tensor.elements;
    if (tensor.bytes >= 2 * tensor.elements || tensor.stored_type.find("sparse") != std::string::npos)
      continue;
    narrow += tensor.elements;
    if (largest == nullptr || tensor.elements > largest->elements) largest = &tensor;
  }
  if (largest == nullptr || narrow < weights / 10) return {};
  return {fmt::format(
      "The source is already quantized ({}). Errors are measured from its decoded values, so they "
      "leave out what it has lost, and flatter a format like its own.",
      printable(largest->stored_type))};
}

std::string coverage_preface(const Catalog& catalog, const Coverage& coverage) {
  std::string preface = coverage.is_partial() ? coverage.statement() + ' ' : "";
  if (const Notice* incomplete = find_notice(catalog.notes, NoticeKind::incomplete))
    preface += printable(incomplete->text) + ' ';
  return preface;
}

}  // namespace quantscope
