#include "engine/calibration/methods/cholesky.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/backends/cpu/matrix_product.h"

namespace quantscope {
namespace {

constexpr Count kFactorBlock = 64;
constexpr Count kBandRows = 128;

// Replaces `count` columns of some rows by their product with a block's inverse.
void times_inverse(float* columns, Count rows, Count pitch, Count count, const float* inverse,
                   bool transposes) {
  std::array<float, kBandRows * kFactorBlock> copy;
  for (Count row = 0; row < rows; ++row) std::copy_n(columns + row * pitch, count, &copy[row * count]);
  cpu::compute({rows, count, count, copy.data(), count, inverse, kFactorBlock, transposes, columns, pitch});
}

void for_bands(Range rows, Execution& execution, const std::function<void(Count first, Count count)>& work) {
  execution.run_in_order(math::divide_up(rows.size(), kBandRows), [&](Count band) {
    const Count first = rows.begin + band * kBandRows;
    work(first, std::min(kBandRows, rows.end - first));
    return Execution::Merge();
  });
}

}  // namespace

Cholesky::Cholesky(std::vector<float> matrix, Count size, Execution& execution)
    : factor_(std::move(matrix)), size_(size), inverses_(size * kFactorBlock) {
  for (Count first = 0; first < size && exists_; first += kFactorBlock) {
    const Range block{first, std::min(first + kFactorBlock, size)};
    const auto subtract_earlier = [&](Count row, Count count) {
      if (first > 0)
        cpu::compute({count, block.size(), first, &factor_[row * size], size, &factor_[first * size], size,
                      true, &factor_[row * size + first], size, -1, true});
    };
    subtract_earlier(first, block.size());
    exists_ = factor_block(block);
    for_bands({block.end, size}, execution, [&](Count row, Count count) {
      subtract_earlier(row, count);
      times_inverse(&factor_[row * size + first], count, size, block.size(), &inverses_[first * kFactorBlock],
                    true);
    });
  }
}

bool Cholesky::factor_block(Range block) {
  const auto at = [&](Count row, Count column) -> float& {
    return factor_[(block.begin + row) * size_ + block.begin + column];
  };
  float* inverse = &inverses_[block.begin * kFactorBlock];
  for (Count i = 0; i < block.size(); ++i) {
    for (Count j = 0; j <= i; ++j) {
      double rest = at(i, j);
      for (Count k = 0; k < j; ++k) rest -= double{at(i, k)} * at(j, k);
      if (j == i && !(rest > 0)) return false;
      at(i, j) = static_cast<float>(j == i ? std::sqrt(rest) : rest / at(j, j));
    }
    for (Count j = 0; j <= i; ++j) {
      double rest = j == i ? 1 : 0;
      for (Count k = j; k < i; ++k) rest -= double{at(i, k)} * inverse[k * kFactorBlock + j];
      inverse[i * kFactorBlock + j] = static_cast<float>(rest / at(i, i));
    }
  }
  return true;
}

void Cholesky::solve(DeviceMatrix rows, Execution& execution) const {
  for_bands({0, rows.rows}, execution, [&](Count row, Count count) {
    float* own = rows.data + row * size_;
    for (Count first = 0; first < size_; first += kFactorBlock) {
      const Count width = std::min(kFactorBlock, size_ - first);
      if (first > 0)
        cpu::compute({count, width, first, own, size_, &factor_[first * size_], size_, true, own + first,
                      size_, -1, true});
      times_inverse(own + first, count, size_, width, &inverses_[first * kFactorBlock], true);
    }
    for (Count block = math::divide_up(size_, kFactorBlock); block-- > 0;) {
      const Count first = block * kFactorBlock;
      const Count end = std::min(first + kFactorBlock, size_);
      if (end < size_)
        cpu::compute({count, end - first, size_ - end, own + end, size_, &factor_[end * size_ + first], size_,
                      false, own + first, size_, -1, true});
      times_inverse(own + first, count, size_, end - first, &inverses_[first * kFactorBlock], false);
    }
  });
}

}  // namespace quantscope
