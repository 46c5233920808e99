#include "tests/support/model_fixtures.h"

#include <stdexcept>

#include "engine/core/tensor_view.h"
#include "tests/support/decoded_values.h"

namespace quantscope::test {

QStringList fixture_windows() {
  return {"--tokens", fixture("models/tokens.npy"), "--context", "24", "--windows", "6"};
}

QString write_changed_model(const QString& model, const QString& folder,
                            const std::function<void(NamedTensor&)>& change) {
  const auto source = open_fixture("models/" + model);
  std::vector<NamedTensor> tensors;
  for (const TensorInfo& info : source->catalog().tensors) {
    const std::size_t index = tensors.size();
    change(tensors.emplace_back(NamedTensor{QString::fromStdString(info.name),
                                            {info.shape.begin(), info.shape.end()},
                                            read_all_floats({*source, index})}));
  }
  write_file(folder + "/model.safetensors", safetensors(tensors));
  write_file(folder + "/config.json", read_file(fixture("models/" + model + "/config.json")));
  return folder;
}

CsvRow peer_scores(const QString& model, const QString& variant) {
  for (const CsvRow& row : parse_csv(read_file(fixture("models/scores.csv")))) {
    if (row["model"] == model && row["variant"] == variant) return row;
  }
  throw std::runtime_error("scores.csv has no such row");
}

}  // namespace quantscope::test
