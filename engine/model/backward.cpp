#include "engine/model/backward.h"

#include <cmath>

#include "engine/core/error.h"
#include "engine/io/spool.h"
#include "engine/model/output_gradient.h"

namespace quantscope {

double backpropagate(BatchRun& batch, std::span<const Token> tokens, std::span<const double> draws,
                     const GradientVisitor& visit) {
  const ModelGraph& graph = batch.model().graph;
  Spool inputs;
  SharedMatrix state = batch.embed(batch.model(), tokens);
  const Count bytes = state->matrix.bytes();
  for (const Layer& layer : graph.layers) {
    inputs.append(state->matrix.data, bytes);
    std::vector<SharedMatrix> values = {std::move(state)};
    batch.run(layer, batch.load(layer), values);
    state = values.back();
  }

  LayerTape last(batch, graph.final_norm, batch.load(graph.final_norm), std::move(state));
  auto [loss, gradient] = output_gradient(batch, last.output()->matrix, tokens, draws, visit);
  if (!std::isfinite(loss))
    throw Error(batch.model().catalog().label +
                ": its output is not finite; analyze counts the weights that are not");
  gradient = last.backward(std::move(gradient), visit);
  for (Count layer = graph.layers.size(); layer-- > 0;) {
    state = batch.make(tokens.size(), graph.width);
    inputs.read({layer * bytes, (layer + 1) * bytes}, state->matrix.data);
    const Layer& own = graph.layers[layer];
    gradient = LayerTape(batch, own, batch.load(own), std::move(state)).backward(std::move(gradient), visit);
  }
  if (visit.embedded) visit.embedded(gradient->matrix);
  return loss;
}

double backward_multiplications(const LanguageModel& model, Count tokens) {
  auto for_token = static_cast<double>(model.graph.vocabulary * model.graph.width);
  for (const Layer& layer : model.graph.layers) for_token += layer.multiplications;
  return 3 * for_token * static_cast<double>(tokens);
}

}  // namespace quantscope
