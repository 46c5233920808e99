find_package(Qt6 6.4 REQUIRED COMPONENTS Core Test)
find_package(rapidcheck REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC quantscope_engine Qt6::Test rapidcheck)
target_compile_definitions(test_support
  PUBLIC QT_NO_KEYWORDS PROJECT_FOLDER="${PROJECT_SOURCE_DIR}" CLI_PROGRAM="$<TARGET_FILE:quantscope-cli>")
add_dependencies(test_support quantscope-cli)
compile_in_batches(test_support)
# The work is in the engine, so optimising a test only slows the build.
target_compile_options(test_support PUBLIC -O0 -fPIC)
precompile_headers(test_support <QTest>)

# Each FOLDER/NAME_test.cpp is a program, and the test FOLDER.NAME.
function(add_tests folder)
  cmake_parse_arguments(PARSE_ARGV 1 given "" ONLY "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*${given_ONLY}_test.cpp)
  foreach(source IN LISTS sources)
    get_filename_component(program ${source} NAME_WE)
    string(REGEX REPLACE "_test$" "" name ${program})
    add_executable(${program} ${source})
    set_target_properties(${program} PROPERTIES AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${program} PRIVATE test_support ${given_UNPARSED_ARGUMENTS})
    if(folder STREQUAL ui)
      target_precompile_headers(${program} REUSE_FROM window_driver)
    else()
      target_precompile_headers(${program} REUSE_FROM test_support)
    endif()
    add_test(NAME ${folder}.${name} COMMAND ${program})
    set_tests_properties(${folder}.${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

foreach(folder structure core results formats quantize io model checkpoints calibration training analyses workspace cli)
  add_tests(${folder})
endforeach()
add_library(kill_at_sync MODULE cli/kill_at_sync.cpp)
add_dependencies(writes_test kill_at_sync)
target_compile_definitions(writes_test PRIVATE KILL_AT_SYNC="$<TARGET_FILE:kill_at_sync>")

# A plain program cannot load a library that was built with a sanitizer, and that build has no CUDA on purpose.
if(NOT QUANTSCOPE_SANITIZE)
  add_tests(gpu)
  add_tests(install)
  target_compile_definitions(package_test PRIVATE CMAKE_PROGRAM="${CMAKE_COMMAND}" BUILD_FOLDER="${PROJECT_BINARY_DIR}"
    COMPILER="${CMAKE_CXX_COMPILER}" LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}")
endif()
# So that the compiler's warnings and the linter reach the examples.
add_library(examples OBJECT ../docs/example/worst_tensor.cpp ../docs/example/plan_chart.cpp)
target_link_libraries(examples PRIVATE QuantScope::engine)

add_executable(pack-tensor peers/pack_tensor.cpp)
target_link_libraries(pack-tensor PRIVATE quantscope_engine)

# The fuzzers themselves are built by fuzz/run.sh, with Clang.
add_library(feed_reader OBJECT fuzz/feed_reader.cpp)
target_link_libraries(feed_reader PUBLIC quantscope_engine)
add_tests(fuzz feed_reader)

# The CUDA backend's own sources, with two headers swapped for a stand-in that runs on the processor. Linked
# before the engine, these objects take the place of whichever CUDA backend it has.
file(GLOB stand_in_sources CONFIGURE_DEPENDS stand_in/gpu/*.cpp)
add_library(stand_in OBJECT ${stand_in_sources} ${PROJECT_SOURCE_DIR}/engine/backends/cuda/cuda_backend.cpp)
target_include_directories(stand_in BEFORE PRIVATE stand_in/include)
target_link_libraries(stand_in PUBLIC quantscope_engine)
add_tests(stand_in stand_in)

if(QUANTSCOPE_GUI)
  add_library(window_driver STATIC ui/window_driver.cpp ui/random_user.cpp)
  target_link_libraries(window_driver PUBLIC quantscope_ui test_support)
  add_dependencies(window_driver quantscope)
  precompile_headers(window_driver <QTest> <QtWidgets>)
  # Under a sanitizer the window is slow, so only the test that goes everywhere runs.
  if(QUANTSCOPE_SANITIZE)
    add_tests(ui ONLY random_actions window_driver)
  else()
    add_tests(ui window_driver)
    target_link_libraries(benchmark_page_test PRIVATE stand_in)
  endif()
  # The job runner alone, under ThreadSanitizer, which not every kernel lets start. CI builds and runs it.
  add_executable(jobs-under-tsan EXCLUDE_FROM_ALL ui/jobs_test.cpp ../ui/state/job_runner.cpp)
  set_target_properties(jobs-under-tsan PROPERTIES AUTOMOC ON)
  target_link_libraries(jobs-under-tsan PRIVATE test_support)
  target_compile_options(jobs-under-tsan PRIVATE -fsanitize=thread -g1)
  target_link_options(jobs-under-tsan PRIVATE -fsanitize=thread)
  add_executable(window-latency ui/latency.cpp)
  target_link_libraries(window-latency PRIVATE window_driver)
  target_precompile_headers(window-latency REUSE_FROM window_driver)
endif()
