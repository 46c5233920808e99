// Puts the results of a model or a tensor into sentences.
#pragma once

#include "engine/analyses/model/model_analysis.h"
#include "engine/analyses/tensor/largest_values.h"

namespace quantscope {

// A result's answer, with any reason to doubt it.
struct Finding {
  struct Subject {
    std::size_t tensor;  // an index into the catalog
    std::size_t format;  // an index into the result's candidates
  };

  std::string statement;
  std::string warning;             // reports damage, non-finite values or mismatches; often empty
  std::optional<Subject> subject;  // for a model, the tensor and format most worth a closer look
};

// Returns true if a row is lost, or if the median row is very poor or far worse than the tensor's SQNR.
bool has_hidden_damage(const ErrorMetrics& metrics);

Finding model_finding(const ModelResult& result);
// `largest` must come from largest_values() on the same tensor.
Finding tensor_finding(const Candidate& candidate, const ErrorMetrics& metrics,
                       const std::vector<LargeValue>& largest);

// Gives the weighted SQNR of `tensor`, which must be an element of the source's catalog. Returns an empty
// string if there is no importance, or if the result does not have that tensor yet.
std::string weighted_statement(const ModelResult& result, const TensorInfo& tensor,
                               const Candidate& candidate);

// This caveat accompanies every ranking of formats.
inline constexpr const char* kProxyCaveat = "Weight error is only a proxy for model quality.";

}  // namespace quantscope
