find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(quantscope-cli ${sources})
target_link_libraries(quantscope-cli PRIVATE quantscope_engine CLI11::CLI11)
compile_by_folder(quantscope-cli)
