# What keeps the build short. Most of a file's compile time goes into the same headers and templates.

# Compiles the target's sources in a few translation units, so that each template is instantiated a few times and
# not once for each file. Every further argument is a pattern of paths that make one unit, and the sources that
# match none make the last. Names that are private to a file must therefore be unique within its unit.
function(compile_in_batches target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${QUANTSCOPE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP rest)
  foreach(pattern IN LISTS ARGN)
    set(batch ${sources})
    list(FILTER batch INCLUDE REGEX "(^|/)(${pattern})/")
    string(MAKE_C_IDENTIFIER "${pattern}" group)
    set_source_files_properties(${batch} PROPERTIES UNITY_GROUP ${group})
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

# GCC then collects its own garbage less often.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=524288>)
