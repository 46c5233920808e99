cmake_minimum_required(VERSION 3.25)
project(QuantScopeExamples LANGUAGES CXX)

set(QUANTSCOPE_REPOSITORY "" CACHE STRING "A git URL to build QuantScope from, instead of using an installed one")
if(QUANTSCOPE_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(QuantScope GIT_REPOSITORY ${QUANTSCOPE_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(QuantScope)
else()
  find_package(QuantScope 0.1 REQUIRED)
endif()

add_executable(worst-tensor worst_tensor.cpp)
target_link_libraries(worst-tensor PRIVATE QuantScope::engine)

add_executable(plan-chart plan_chart.cpp)
target_link_libraries(plan-chart PRIVATE QuantScope::engine)
