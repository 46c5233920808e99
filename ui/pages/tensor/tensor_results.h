#pragma once

#include <QString>
#include <map>
#include <memory>

#include "engine/analyses/model/findings.h"
#include "engine/analyses/tensor/heat_map.h"
#include "engine/analyses/tensor/tensor_views.h"
#include "ui/state/command_line.h"

namespace quantscope::ui {

// All that has been computed of one tensor under one format. Jobs use only `tensor`.
struct TensorResults {
  std::shared_ptr<const InspectedTensor> tensor;
  std::string backend;
  CommandArguments command;  // without the view
  QString caption;           // of saved figures
  std::map<std::string, std::shared_ptr<const ViewResult>> views;
  std::shared_ptr<const HeatMap> overview;
  Finding finding;
  QString summary;

  [[nodiscard]] CommandArguments command_for(const std::string& view) const {
    CommandArguments arguments = command;
    add_option(arguments, "--view", view);
    return arguments;
  }

  [[nodiscard]] const std::vector<LargeValue>* largest() const {
    const auto found = views.find("largest");
    return found != views.end() ? &std::get<std::vector<LargeValue>>(found->second->data) : nullptr;
  }
};

// Then a zoom outlives the change from one to the other, which is how formats are compared.
inline bool have_same_values(const std::shared_ptr<TensorResults>& a,
                             const std::shared_ptr<TensorResults>& b) {
  return a && b && &a->tensor->view().info() == &b->tensor->view().info() &&
         a->tensor->view().axis() == b->tensor->view().axis();
}

// A panel that has waited this long stops showing the previous tensor.
constexpr int kPatienceMilliseconds = 250;

}  // namespace quantscope::ui
