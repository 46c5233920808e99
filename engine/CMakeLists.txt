find_package(TBB REQUIRED)
find_package(hwy REQUIRED)
find_package(fmt REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
# Debian's own CMake files for libzip ask for its command-line tools too.
find_library(ZIP_LIBRARY zip REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/engine/(library|backends/cuda)/")
add_library(quantscope_engine STATIC ${sources})
target_include_directories(quantscope_engine PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(quantscope_engine SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
target_link_libraries(quantscope_engine PUBLIC fmt::fmt
  PRIVATE TBB::tbb hwy::hwy nlohmann_json::nlohmann_json Eigen3::Eigen ${ZIP_LIBRARY})
compile_by_folder(quantscope_engine)
embed_text(quantscope_engine digits_csv ${PROJECT_SOURCE_DIR}/resources/data/digits.csv)

if(cuda_absence)
  target_sources(quantscope_engine PRIVATE backends/cuda/absent.cpp)
  set_source_files_properties(backends/cuda/absent.cpp
    PROPERTIES COMPILE_DEFINITIONS "QUANTSCOPE_CUDA_ABSENCE=\"${cuda_absence}\"")
else()
  target_sources(quantscope_engine PRIVATE
    backends/cuda/cuda_backend.cpp backends/cuda/launches.cu backends/cuda/training_launches.cu)
  target_link_libraries(quantscope_engine PRIVATE CUDA::cudart_static)
endif()

set_source_files_properties(core/version.cpp PROPERTIES COMPILE_DEFINITIONS QUANTSCOPE_VERSION="${PROJECT_VERSION}")
# These leave some of their loops to the compiler's vectoriser.
set_source_files_properties(
  core/dtype.cpp core/tiled_reader.cpp formats/gguf_types.cpp
  backends/cpu/cpu_backend.cpp backends/cpu/vector_kernels.cpp backends/cpu/vector_adam.cpp
  backends/cpu/vector_gradients.cpp backends/cpu/vector_coding.cpp backends/cpu/vector_sub_blocks.cpp
  quantize/finite_values.cpp quantize/tight_codes.cpp io/stored_tensor.cpp checkpoints/layouts/fp8_weights.cpp
  checkpoints/layouts/tensor_writer.cpp training/problems/digits_network.cpp analyses/tensor/heat_map.cpp
  PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
