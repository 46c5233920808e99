cmake_minimum_required(VERSION 3.25)
project(QuantScope VERSION 0.1.0 LANGUAGES CXX)

option(QUANTSCOPE_GUI "Build the window" ON)
option(QUANTSCOPE_TESTS "Build the tests" ON)
option(QUANTSCOPE_WERROR "Treat warnings as errors" OFF)
option(QUANTSCOPE_CUDA_PORTABLE "Compile the kernels for every generation of GPU, not only this machine's" OFF)
option(QUANTSCOPE_UNITY "Compile the sources in a few large batches" ON)
set(QUANTSCOPE_CUDA AUTO CACHE STRING "Build the CUDA backend: ON, OFF, or AUTO for wherever nvcc is found")
set(QUANTSCOPE_SANITIZE "" CACHE STRING "What to pass to -fsanitize=")

include(resources/cmake/build_settings.cmake)
include(resources/cmake/cuda.cmake)
include(resources/cmake/embed_text.cmake)
include(resources/cmake/compile_time.cmake)

add_subdirectory(engine)
add_subdirectory(engine/library)
# Within another project, the library is all that is built.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
add_subdirectory(app/cli)

if(QUANTSCOPE_GUI)
  find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Charts Svg)
  add_subdirectory(ui)
  add_subdirectory(app/gui)
endif()

include(resources/cmake/install.cmake)

if(QUANTSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
