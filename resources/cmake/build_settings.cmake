# Compiler and linker settings for every target of the project.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(QUANTSCOPE_CCACHE ccache)
if(QUANTSCOPE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without this setting, ccache passes over every file that reads a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${QUANTSCOPE_CCACHE})
endif()

# Every backend must give the same codes, so the compiler may not fuse a multiply and an add by itself.
# The other two flags change no result, and let loops with comparisons and roots vectorise.
set(cxx_options -ffp-contract=off -fno-trapping-math -fno-math-errno -fno-semantic-interposition
    -Wall -Wextra -Wpedantic -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND cxx_options -fpch-preprocess)
endif()
if(QUANTSCOPE_WERROR)
  list(APPEND cxx_options -Werror)
endif()
if(QUANTSCOPE_SANITIZE)
  list(APPEND cxx_options -fsanitize=${QUANTSCOPE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${QUANTSCOPE_SANITIZE})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>")

# There are many small programs to link.
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold QUANTSCOPE_HAS_MOLD)
if(QUANTSCOPE_HAS_MOLD)
  add_link_options(-fuse-ld=mold)
endif()
