#include "engine/backends/cpu/matrix_product.h"

#include <dnnl.h>

#include <new>

#include "engine/backends/execution.h"

// OpenMP's header comes with each compiler, and the linter's may lack it.
extern "C" int omp_get_max_threads();
extern "C" void omp_set_num_threads(int threads);

namespace quantscope::cpu {

void compute(const MatrixProduct& product) {
  // This setting belongs to the calling thread, and keeps oneDNN from starting a second pool of threads.
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const auto size = [](Count count) { return static_cast<dnnl_dim_t>(count); };
  const dnnl_status_t status = dnnl_sgemm(
      product.transposes_left ? 'T' : 'N', product.transposes_right ? 'T' : 'N', size(product.rows),
      size(product.columns), size(product.depth), product.scale, product.left, size(product.left_pitch),
      product.right, size(product.right_pitch), product.adds ? 1 : 0, product.out, size(product.out_pitch));
  omp_set_num_threads(threads);
  // The arguments are valid, so only a lack of memory can make it fail.
  if (status != dnnl_success) throw std::bad_alloc();
}

void compute(const MatrixProduct& product, Execution& execution) {
  constexpr Count kTileColumns = 4096;
  const Count tile_rows = product.rows >= 4096 ? 512 : product.rows >= 1024 ? 256 : 96;
  const Count across = math::divide_up(product.columns, kTileColumns);
  execution.run_in_order(math::divide_up(product.rows, tile_rows) * across, [&](Count task) {
    const Count row = task / across * tile_rows;
    const Count column = task % across * kTileColumns;
    MatrixProduct tile = product;
    tile.rows = std::min(tile_rows, product.rows - row);
    tile.columns = std::min(kTileColumns, product.columns - column);
    tile.left += row * (product.transposes_left ? 1 : product.left_pitch);
    tile.right += column * (product.transposes_right ? product.right_pitch : 1);
    tile.out += row * product.out_pitch + column;
    compute(tile);
    return Execution::Merge();
  });
}

}  // namespace quantscope::cpu
