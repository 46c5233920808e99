#include "tests/support/model_fixtures.h"

#include <stdexcept>

#include "engine/core/tensor_view.h"
#include "tests/support/decoded_values.h"
#include "tests/support/tensors.h"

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

QString write_wide_llama(const QString& folder, int layers, int kv_heads) {
  constexpr qint64 kWidth = 256;
  std::vector<NamedTensor> tensors;
  const auto add = [&](const QString& name, qint64 rows) {
    Floats values = gaussian(rows * kWidth, static_cast<int>(tensors.size()));
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = rows > 1 ? 0.04F * values[i] : i % 16 == 0 ? 4 : 0.5F;
    tensors.push_back({name + ".weight", rows > 1 ? std::vector{rows, kWidth} : std::vector{kWidth}, values});
  };
  add("model.embed_tokens", 64);
  add("model.norm", 1);
  add("lm_head", 64);
  for (int layer = 0; layer < layers; ++layer) {
    const QString stem = QString("model.layers.%1.").arg(layer);
    for (const char* name : {"input_layernorm", "post_attention_layernorm"}) add(stem + name, 1);
    for (const char* name : {"self_attn.k_proj", "self_attn.v_proj"}) add(stem + name, qint64{64} * kv_heads);
    for (const char* name :
         {"self_attn.q_proj", "self_attn.o_proj", "mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"})
      add(stem + name, kWidth);
  }
  write_file(folder + "/model.safetensors", safetensors(tensors));
  write_file(folder + "/config.json",
             QString(R"({"model_type": "llama", "hidden_size": 256, "num_hidden_layers": %1,
      "num_attention_heads": 4, "num_key_value_heads": %2, "tie_word_embeddings": false})")
                 .arg(layers)
                 .arg(kv_heads)
                 .toUtf8());
  return folder;
}

CsvRow peer_scores(const QString& model, const QString& variant) {
  for (const CsvRow& row : parse_csv(read_file(fixture("models/scores.csv")))) {
    if (row["model"] == model && row["variant"] == variant) return row;
  }
  throw std::runtime_error("scores.csv has no such row");
}

}  // namespace quantscope::test
