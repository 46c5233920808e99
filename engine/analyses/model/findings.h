// Results put into a sentence.
#pragma once

#include "engine/analyses/model/model_analysis.h"
#include "engine/analyses/tensor/largest_values.h"

namespace quantscope {

struct Finding {
  struct Subject {
    std::size_t tensor;  // in the catalog
    std::size_t format;  // in the result
  };

  std::string statement;
  std::string warning;             // empty unless the rows tell another story than the totals
  std::optional<Subject> subject;  // of a model's finding: the pair most worth a closer look
};

// True where the rows are ruined, or far worse than the tensor's SQNR suggests.
bool has_hidden_damage(const ErrorMetrics& metrics);

Finding model_finding(const ModelResult& result);
Finding tensor_finding(const Candidate& candidate, const ErrorMetrics& metrics,
                       const std::vector<LargeValue>& largest);

// Of a tensor in the catalog. Empty without importance, and until the result has that tensor.
std::string weighted_statement(const ModelResult& result, const TensorInfo& tensor,
                               const Candidate& candidate);

// Goes wherever formats are ranked.
inline constexpr const char* kProxyCaveat = "Weight error is only a proxy for model quality.";

}  // namespace quantscope
