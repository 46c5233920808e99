find_package(TBB REQUIRED)
find_package(hwy REQUIRED)
find_package(fmt REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
# Debian's own CMake files for libzip ask for its command-line tools too.
find_library(ZIP_LIBRARY zip REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS
  core/*.cpp formats/*.cpp compute/*.cpp compute/reference/*.cpp compute/cpu/*.cpp io/*.cpp analyses/*.cpp
  workspace/*.cpp)
add_library(quantscope_engine STATIC ${sources})
target_include_directories(quantscope_engine PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(quantscope_engine SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
target_link_libraries(quantscope_engine PUBLIC fmt::fmt
  PRIVATE TBB::tbb hwy::hwy nlohmann_json::nlohmann_json Eigen3::Eigen ${ZIP_LIBRARY})
compile_by_folder(quantscope_engine)
embed_text(quantscope_engine digits_csv ${PROJECT_SOURCE_DIR}/resources/data/digits.csv)

if(cuda_absence)
  target_sources(quantscope_engine PRIVATE compute/cuda/absent.cpp)
  set_source_files_properties(compute/cuda/absent.cpp
    PROPERTIES COMPILE_DEFINITIONS "QUANTSCOPE_CUDA_ABSENCE=\"${cuda_absence}\"")
else()
  target_sources(quantscope_engine PRIVATE
    compute/cuda/cuda_backend.cpp compute/cuda/launches.cu compute/cuda/training_launches.cu)
  target_link_libraries(quantscope_engine PRIVATE CUDA::cudart_static)
endif()

set_source_files_properties(core/version.cpp PROPERTIES COMPILE_DEFINITIONS QUANTSCOPE_VERSION="${PROJECT_VERSION}")
# These leave some of their loops to the compiler's vectoriser.
set_source_files_properties(
  core/dtype.cpp core/tiled_reader.cpp compute/cpu/vector_kernels.cpp compute/cpu/cpu_backend.cpp analyses/heat_map.cpp
  compute/cpu/vector_adam.cpp compute/cpu/vector_gradients.cpp compute/finite_values.cpp analyses/digits_network.cpp
  compute/cpu/vector_coding.cpp compute/cpu/vector_parts.cpp compute/tight_codes.cpp
  formats/gguf_types.cpp io/stored_tensor.cpp io/fp8_weights.cpp io/tensor_writer.cpp
  PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
