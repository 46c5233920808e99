#include "engine/model/weight_reader.h"

#include <algorithm>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/backends/host_backend.h"
#include "engine/model/graph_builder.h"
#include "engine/quantize/round_trip.h"

namespace quantscope {

DeviceArray::DeviceArray(const Backend& backend, Count rows, Count columns)
    : buffer(backend.allocate(rows * columns * sizeof(float))),
      matrix{static_cast<float*>(buffer.data()), rows, columns} {
  if (backend.shares_host_memory()) ask_for_huge_pages(buffer);
}

RunExecution::RunExecution(Execution& execution)
    : device_(execution),
      host_(execution.backend().shares_host_memory() ? execution.backend() : cpu_backend(),
            execution.threads(), {execution.stop_token()}) {}

std::shared_ptr<DeviceArray> RunExecution::make_array(Count rows, Count columns,
                                                      const std::function<void(float*)>& fill) {
  auto array = std::make_shared<DeviceArray>(device_.backend(), rows, columns);
  if (device_.backend().shares_host_memory()) {
    fill(array->matrix.data);
    return array;
  }
  const Buffer staged = allocate_on_host(array->matrix.bytes());
  fill(static_cast<float*>(staged.data()));
  const std::unique_ptr<Queue> queue = device_.backend().make_queue();
  queue->upload(staged.data(), array->matrix.data, staged.bytes());
  queue->finish();
  return array;
}

WeightReader::WeightReader(const LanguageModel& model, const Recipe& recipe, const WeightId& weight,
                           Execution& host) {
  const WeightPlace& place = model.places.at(weight);
  const int output_axis = model.output_axis(weight);
  const WeightShape shape = shape_of(model.catalog(), place);
  rows_ = output_axis == 0 ? place.rows : Range{0, shape.outputs};
  columns_ = shape.inputs;
  if (place.change == WeightChange::paired_rows && model.catalog().is_gguf)
    paired_head_rows_ = place.head_rows;
  adds_one_ = place.lacks_one(model.catalog());

  const Treatment treatment = recipe.treatment_of(place.tensor);
  view_.emplace(*model.source, place.tensor, treatment.format ? treatment.axis : output_axis);
  if (treatment.format) quantizer_ = prepare_quantizers(*view_, {{*treatment.format}}, host).front();
  if (view_->axis() != output_axis) restore_whole(host);
}

void WeightReader::restore_whole(Execution& host) {
  whole_.resize(view_->size());
  stream_round_trip(*view_, &*quantizer_, host, [&](const RoundTrip& trip) -> Execution::Merge {
    std::ranges::copy(trip.restored, &whole_[trip.first]);
    return {};
  });
  whole_source_.emplace(whole_.data(), whole_.size() * sizeof(float), DType::f32,
                        Shape{view_->rows(), view_->columns()});
  view_.emplace(*whole_source_, 0, 1);
  quantizer_.reset();
}

void WeightReader::read(Range rows, float* out, Execution& host) const {
  const Count at_once = math::divide_up(Chunking(*view_, host.backend()).length(), columns_);
  host.run_on_workers(
      math::divide_up(rows.size(), at_once), [&](Count piece, WorkerQueue& worker) -> Execution::Merge {
        const Count first = rows.begin + piece * at_once;
        read({first, std::min(first + at_once, rows.end)}, out + piece * at_once * columns_, worker);
        return {};
      });
}

void WeightReader::read(Range rows, float* out, WorkerQueue& worker) const {
  const Count at_once = paired_head_rows_ > 0 ? 1 : rows.size();
  for (Count row = rows.begin; row < rows.end; row += at_once) {
    const Count stored =
        rows_.begin +
        (paired_head_rows_ > 0 ? paired_row(row, paired_head_rows_, Naming::hugging_face) : row);
    restore_positions(*view_, quantizer_ ? &*quantizer_ : nullptr,
                      {stored * columns_, (stored + at_once) * columns_}, out + (row - rows.begin) * columns_,
                      worker);
  }
  if (adds_one_) std::for_each_n(out, rows.size() * columns_, [](float& value) { value += 1; });
}

void embed_tokens(const LanguageModel& model, const WeightReader& embeddings, const WeightReader* positions,
                  std::span<const Token> tokens, float* out, Execution& host) {
  const ModelGraph& graph = model.graph;
  std::vector<float> added(model.context * graph.width);
  if (positions != nullptr) positions->read({0, model.context}, added.data(), host);
  host.run_on_workers(tokens.size() / model.context,
                      [&](Count window, WorkerQueue& worker) -> Execution::Merge {
                        float* own = out + window * added.size();
                        for (Count i = 0; i < model.context; ++i) {
                          const Count token = tokens[window * model.context + i];
                          embeddings.read({token, token + 1}, own + i * graph.width, worker);
                        }
                        for (Count i = 0; i < added.size(); ++i)
                          own[i] = own[i] * graph.embedding_scale + added[i];
                        return {};
                      });
}

}  // namespace quantscope
