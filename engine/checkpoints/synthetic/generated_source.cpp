#include "engine/checkpoints/synthetic/generated_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <mutex>

#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

// Making a value costs far more than analysing it, so a source up to this size keeps what it has made.
constexpr Count kMostKeptValues = Count{1} << 25U;
constexpr Count kPageValues = Count{1} << 15U;

class GeneratedSource final : public TensorSource {
 public:
  GeneratedSource(std::string label, std::vector<GeneratedTensor> tensors, ModelSettings settings)
      : tensors_(std::move(tensors)) {
    catalog_.label = std::move(label);
    catalog_.synthetic = true;
    catalog_.settings = std::move(settings);
    Count total = 0;
    for (const GeneratedTensor& tensor : tensors_) {
      total +=
          catalog_.tensors.emplace_back(float_tensor_info(tensor.name, tensor.shape, DType::f32)).elements;
    }
    if (total > kMostKeptValues) return;
    for (const TensorInfo& info : catalog_.tensors)
      pages_.emplace_back(math::divide_up(info.elements, kPageValues));
  }

  [[nodiscard]] const Catalog& catalog() const override { return catalog_; }

  void read(std::size_t tensor, Range values, void* out) const override {
    auto* target = static_cast<float*>(out);
    if (pages_.empty()) {
      tensors_[tensor].generate(values, target);
      return;
    }
    while (!values.empty()) {
      const Count within = values.begin % kPageValues;
      const Count count = std::min(values.size(), kPageValues - within);
      target = std::copy_n(&page(tensor, values.begin / kPageValues)[within], count, target);
      values.begin += count;
    }
  }

 private:
  struct Page {
    std::once_flag made;
    std::vector<float> values;
  };

  const std::vector<float>& page(std::size_t tensor, Count number) const {
    Page& page = pages_[tensor][number];
    std::call_once(page.made, [&] {
      const Range range{number * kPageValues,
                        std::min((number + 1) * kPageValues, catalog_.tensors[tensor].elements)};
      page.values.resize(range.size());
      tensors_[tensor].generate(range, page.values.data());
    });
    return page.values;
  }

  Catalog catalog_;
  std::vector<GeneratedTensor> tensors_;
  mutable std::deque<std::vector<Page>> pages_;
};

Shape parse_shape(const std::string& text, const std::string& spec) {
  Shape shape;
  for (const std::string& part : split(lower_case(text), 'x')) {
    const auto extent = parse_count(trim(part));
    if (!extent) throw Error(fmt::format("{}: '{}' is not a shape such as 4096x4096", spec, text));
    shape.push_back(*extent);
  }
  if (!element_count(shape)) throw Error(fmt::format("{}: shape {} overflows", spec, text));
  return shape;
}

}  // namespace

std::unique_ptr<TensorSource> make_generated_source(std::string label, std::vector<GeneratedTensor> tensors,
                                                    ModelSettings settings) {
  return std::make_unique<GeneratedSource>(std::move(label), std::move(tensors), std::move(settings));
}

std::unique_ptr<TensorSource> open_random(const std::string& spec, std::uint64_t seed) {
  const std::vector<std::string> parts = split(spec, ':');
  if (parts.size() < 3) {
    throw Error(fmt::format("{}: expected random:DISTRIBUTION:SHAPE, such as random:normal:4096x4096", spec));
  }
  const std::string name = lower_case(trim(parts[1]));
  ValueGenerator generate = make_generator(name, {parts.begin() + 3, parts.end()}, {seed}, spec);
  return make_generated_source(spec, {{name, parse_shape(parts[2], spec), std::move(generate)}});
}

}  // namespace quantscope
