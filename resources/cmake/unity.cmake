# Most of a file's compile time goes into the same headers and templates, so each folder is compiled as one
# translation unit. CMake leaves out the files that have options of their own.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${QUANTSCOPE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder)
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
