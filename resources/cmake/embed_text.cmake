# Gives a target the function `std::string_view quantscope::NAME()`, which returns a text file's content.
function(embed_text target name path)
  file(READ ${path} content)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <string_view>
namespace quantscope {
std::string_view @name@() { return R"text(@content@)text"; }
}
]])
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  target_sources(${target} PRIVATE ${source})
endfunction()

# Does the same for a binary file.
function(embed_bytes target name path)
  file(READ ${path} content HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" content "${content}")
  file(SIZE ${path} size)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <string_view>
namespace quantscope {
std::string_view @name@() { return {"@content@", @size@}; }
}
]])
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  target_sources(${target} PRIVATE ${source})
endfunction()
