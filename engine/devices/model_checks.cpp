#include "engine/devices/model_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/backends/model_kernels.h"
#include "engine/backends/reference/reference_backend.h"
#include "engine/devices/check_buffers.h"

namespace quantscope {
namespace {

struct ModelCase {
  Count rows;
  Count head_size;
  Count heads;
  Count turn;  // varies the settings that the sizes leave open

  [[nodiscard]] Count width() const { return head_size * heads; }
};

// The first case is the quick one. The products of the last two are large enough for cuBLAS.
constexpr auto kModelCases = std::to_array<ModelCase>(
    {{3, 6, 2, 1}, {1, 2, 1, 0}, {35, 64, 2, 2}, {5, 256, 3, 3}, {101, 34, 2, 4}, {23, 128, 2, 5}});

DeviceMatrix add_matrix(CheckBuffers& buffers, Count rows, Count columns, Count seed, float size = 1) {
  std::vector<float> values(rows * columns);
  for (Count i = 0; i < values.size(); ++i)
    values[i] = size * (static_cast<float>((i + 1) * (i + seed) * 2'654'435'761U % 8191) / 4095 - 1);
  return {buffers.add(values), rows, columns};
}

// Each of these queues one kernel, whose output is the first buffer that it adds.
void queue_product(CheckBuffers& buffers, const ModelCase& sizes) {
  const Count outputs = 37 * sizes.turn + 1;
  auto* out = buffers.add<float>(sizes.rows * outputs);
  const float* bias = sizes.turn % 3 == 1 ? add_matrix(buffers, 1, outputs, 1).data : nullptr;
  buffers.queue().model().multiply(add_matrix(buffers, sizes.rows, sizes.width(), 2),
                                   add_matrix(buffers, outputs, sizes.width(), 3), bias, out);
}

void queue_attention(CheckBuffers& buffers, const ModelCase& sizes) {
  auto* out = buffers.add<float>(sizes.rows * sizes.width());
  const Count shared = sizes.turn == 2 ? sizes.width() : sizes.head_size;
  buffers.queue().model().attend({add_matrix(buffers, sizes.rows, sizes.width(), 1),
                                  add_matrix(buffers, sizes.rows, shared, 2),
                                  add_matrix(buffers, sizes.rows, shared, 3), sizes.head_size,
                                  sizes.turn == 4 ? 9 : sizes.rows, 0.7F, out});
}

void queue_normalization(CheckBuffers& buffers, const ModelCase& sizes) {
  auto* out = buffers.add<float>(sizes.rows * sizes.width());
  const bool centres = sizes.turn % 2 == 1;
  buffers.queue().model().normalize(
      add_matrix(buffers, sizes.rows, sizes.width(), 1),
      {add_matrix(buffers, 1, sizes.width(), 2).data,
       centres ? add_matrix(buffers, 1, sizes.width(), 3).data : nullptr, 0.01F, centres},
      out);
}

void queue_rotation(CheckBuffers& buffers, const ModelCase& sizes) {
  const DeviceMatrix values = add_matrix(buffers, sizes.rows, sizes.width(), 1);
  buffers.queue().model().rotate(values, sizes.head_size,
                                 add_matrix(buffers, sizes.rows, sizes.head_size, 2).data);
}

void queue_activation(CheckBuffers& buffers, const ModelCase& sizes) {
  const DeviceMatrix values = add_matrix(buffers, 5, sizes.width(), 1, sizes.turn == 3 ? 200 : 4);
  for (Count kind = 0; kind < values.rows; ++kind)
    buffers.queue().model().activate(
        values.slice({kind, kind + 1}), {static_cast<math::Activation::Kind>(kind), 3},
        sizes.turn % 2 == 0 ? add_matrix(buffers, 1, sizes.width(), 2).data : nullptr);
}

void queue_row_move(CheckBuffers& buffers, const ModelCase& sizes) {
  const DeviceMatrix to = add_matrix(buffers, sizes.rows, sizes.width(), 1);
  std::vector<std::uint32_t> backwards(sizes.rows);
  for (Count i = 0; i < sizes.rows; ++i) backwards[i] = static_cast<std::uint32_t>(sizes.rows - 1 - i);
  const std::uint32_t* rows = buffers.add(backwards);
  buffers.queue().model().move_rows({add_matrix(buffers, sizes.rows, sizes.width() + sizes.turn, 2), to,
                                     (sizes.rows + 1) / 2, sizes.turn % 2 == 1, sizes.turn,
                                     sizes.turn == 2 ? rows : nullptr, sizes.turn >= 3 ? rows : nullptr,
                                     sizes.turn >= 3 ? add_matrix(buffers, 1, sizes.rows, 3).data : nullptr});
}

void queue_logits(CheckBuffers& buffers, const ModelCase& sizes) {
  auto* out = buffers.add<math::LogitComparison>(sizes.rows);
  std::vector<std::uint32_t> targets(sizes.rows);
  for (Count i = 0; i < sizes.rows; ++i) targets[i] = static_cast<std::uint32_t>(5 * i + 3);
  buffers.queue().model().compare_logits(
      {add_matrix(buffers, sizes.rows, sizes.width(), 1, 40),
       add_matrix(buffers, sizes.rows, sizes.width(), 2, 9), 7, buffers.add(targets)},
      out);
}

struct ModelKernelCheck {
  const char* name;
  void (*queue)(CheckBuffers&, const ModelCase&);
};

constexpr auto kModelKernelChecks = std::to_array<ModelKernelCheck>({{"matrix product", queue_product},
                                                                     {"attention", queue_attention},
                                                                     {"normalization", queue_normalization},
                                                                     {"rotary embedding", queue_rotation},
                                                                     {"activation", queue_activation},
                                                                     {"moving rows", queue_row_move},
                                                                     {"logits", queue_logits}});

std::vector<double> output_numbers(const ModelKernelCheck& kernel, const ModelCase& sizes,
                                   const Backend& backend) {
  const Count shift = sizes.turn % 3;
  CheckBuffers buffers(backend, shift);
  kernel.queue(buffers, sizes);
  const CheckBuffers::Bytes bytes = buffers.contents().front();
  const auto items = [&]<class T>(T) {
    std::vector<T> all(bytes.size() / sizeof(T));
    std::memcpy(static_cast<void*>(all.data()), bytes.data(), bytes.size());
    return all;
  };
  std::vector<double> numbers;
  if (kernel.queue != queue_logits) {
    for (const float value : items(float())) numbers.push_back(value);
    return numbers;
  }
  for (const auto& [original, other, cross] : items(math::LogitComparison())) {
    for (const math::LogitSums& sums : {original, other})
      numbers.insert(numbers.end(), {sums.sum, sums.top, static_cast<double>(sums.top_index), sums.target});
    numbers.push_back(cross);
  }
  return numbers;
}

std::string model_difference(const ModelKernelCheck& kernel, const ModelCase& sizes, const Backend& backend) {
  const std::vector<double> expected = output_numbers(kernel, sizes, reference_backend());
  const std::vector<double> actual = output_numbers(kernel, sizes, backend);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (!(std::abs(actual[i] - expected[i]) <= 1e-4 + 1e-5 * std::abs(expected[i])))
      return fmt::format("{} on {} rows of {}: number {} is {:.7g}, and not {:.7g}", kernel.name, sizes.rows,
                         sizes.width(), i, actual[i], expected[i]);
  }
  return {};
}

}  // namespace

std::vector<Check> model_checks() {
  std::vector<Check> checks;
  checks.reserve(kModelKernelChecks.size());
  for (const ModelKernelCheck& kernel : kModelKernelChecks) {
    checks.push_back({std::string("kernels: ") + kernel.name, [&kernel](Execution& execution) {
                        std::string difference;
                        for (const ModelCase& sizes : kModelCases) {
                          execution.check_stop();
                          if (difference.empty())
                            difference = model_difference(kernel, sizes, execution.backend());
                        }
                        return difference;
                      }});
  }
  return checks;
}

std::string large_product_check(const Backend& backend) {
  const std::string with_bias = model_difference(kModelKernelChecks.front(), kModelCases.end()[-2], backend);
  return with_bias.empty() ? model_difference(kModelKernelChecks.front(), kModelCases.back(), backend)
                           : with_bias;
}

std::string quick_model_check(const Backend& backend) {
  std::string difference;
  for (const ModelKernelCheck& kernel : kModelKernelChecks) {
    if (difference.empty()) difference = model_difference(kernel, kModelCases.front(), backend);
  }
  return difference;
}

}  // namespace quantscope
