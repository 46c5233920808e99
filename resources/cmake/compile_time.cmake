# What keeps the build short. Most of a file's compile time goes into the same headers and templates.

# Compiles each folder of the target as one translation unit, or with a group's name the whole target as one.
function(compile_in_batches target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" GROUP "")
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${QUANTSCOPE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder)
    string(MAKE_C_IDENTIFIER "${folder}" group)
    if(given_GROUP)
      set(group ${given_GROUP})
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Precompiles the standard library's headers, and any others that are named.
function(precompile_headers target)
  target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/resources/cmake/standard_headers.h ${ARGN})
endfunction()

# For code that parses options, words findings or lays out widgets. No loop over a tensor's values runs in it, and
# -Og compiles it in half the time of -O2.
function(optimise_lightly target)
  target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-Og>)
endfunction()
