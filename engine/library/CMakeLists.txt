# Shared, with the engine hidden inside it, so that its users need none of the engine's dependencies to build.
add_library(quantscope_library SHARED analyze.cpp run.cpp)
add_library(QuantScope::engine ALIAS quantscope_library)
set_target_properties(quantscope_library PROPERTIES
  OUTPUT_NAME quantscope EXPORT_NAME engine VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_sources(quantscope_library PUBLIC FILE_SET HEADERS FILES quantscope/analyze.h quantscope/run.h)
target_compile_features(quantscope_library PUBLIC cxx_std_20)
target_link_libraries(quantscope_library PRIVATE quantscope_engine)
target_link_options(quantscope_library PRIVATE LINKER:--exclude-libs,ALL)
