execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# The whole package is put together here, so that it can be imported from the build folder.
set(package ${PROJECT_BINARY_DIR}/python/quantscope)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_engine NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(_engine PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(_engine PRIVATE quantscope_engine)
target_link_options(_engine PRIVATE LINKER:--exclude-libs,ALL)
compile_in_batches(_engine)

file(GLOB_RECURSE modules CONFIGURE_DEPENDS quantscope/*.py quantscope/*.pyi)
add_custom_command(OUTPUT ${package}/__init__.pyi
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/quantscope ${package}
  COMMAND ${CMAKE_COMMAND} -E env --modify PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python
    ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/stub/write_stub.py ${package}/__init__.pyi
  DEPENDS _engine stub/write_stub.py ${modules})
add_custom_target(python-package ALL DEPENDS ${package}/__init__.pyi)
install(DIRECTORY ${package} DESTINATION . COMPONENT python EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)
