find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(quantscope_commands STATIC ${sources})
target_link_libraries(quantscope_commands PUBLIC quantscope_engine PRIVATE CLI11::CLI11)
compile_in_batches(quantscope_commands)
optimise_lightly(quantscope_commands)

add_executable(quantscope-cli main.cpp)
target_link_libraries(quantscope-cli PRIVATE quantscope_commands)
optimise_lightly(quantscope-cli)

add_executable(write-manual manual/main.cpp)
set_target_properties(write-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(write-manual PRIVATE quantscope_commands)
set(written ${PROJECT_BINARY_DIR}/quantscope-cli.1 ${PROJECT_BINARY_DIR}/quantscope-cli.bash)
add_custom_command(OUTPUT ${written} COMMAND write-manual ${written} DEPENDS write-manual)
add_custom_target(manual ALL DEPENDS ${written})
