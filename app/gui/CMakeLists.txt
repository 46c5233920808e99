add_executable(quantscope main.cpp)
target_link_libraries(quantscope PRIVATE quantscope_ui)
optimise_lightly(quantscope)
