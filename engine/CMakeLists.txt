file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^(library|backends/cuda)/|^core/version")
add_library(quantscope_engine STATIC core/version.cpp)
target_compile_definitions(quantscope_engine PRIVATE QUANTSCOPE_VERSION="${PROJECT_VERSION}")
set(commit_header ${CMAKE_CURRENT_BINARY_DIR}/quantscope_commit.h)
add_custom_target(quantscope_commit BYPRODUCTS ${commit_header} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${commit_header}
    -P ${PROJECT_SOURCE_DIR}/resources/cmake/write_commit.cmake)
add_dependencies(quantscope_engine quantscope_commit)
set_source_files_properties(core/version.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}
  COMPILE_DEFINITIONS "QUANTSCOPE_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}, $<CONFIG>\"")
embed_text(quantscope_engine digits_csv ${PROJECT_SOURCE_DIR}/resources/data/digits.csv)
embed_text(quantscope_engine report_css ${PROJECT_SOURCE_DIR}/resources/report.css)
embed_text(quantscope_engine built_in_text ${PROJECT_SOURCE_DIR}/resources/data/built-in-text.txt)
embed_bytes(quantscope_engine sample_lm_weights ${PROJECT_SOURCE_DIR}/resources/data/sample-lm.f16)

add_library(engine_headers INTERFACE)
target_include_directories(engine_headers INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(engine_headers INTERFACE fmt::fmt nlohmann_json::nlohmann_json)
target_link_libraries(quantscope_engine PUBLIC engine_headers
  PRIVATE TBB::tbb hwy::hwy ${ZIP_LIBRARY} ${DNNL_LIBRARY} ${GOMP_LIBRARY} ${PCRE2_LIBRARY} ${UTF8PROC_LIBRARY}
  ${MUPARSER_LIBRARY})

# The engine is compiled in parts, which differ in how far they are optimised. Each takes the sources that match
# one of its patterns and that no earlier part has taken.
macro(add_engine_part name)
  set(taken ${sources})
  foreach(pattern ${ARGN})
    list(FILTER sources EXCLUDE REGEX "${pattern}")
  endforeach()
  list(REMOVE_ITEM taken ${sources})
  add_library(${name} OBJECT ${taken})
  target_include_directories(${name} SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR} ${PROTOZERO_INCLUDE_DIR})
  target_link_libraries(${name} PRIVATE engine_headers TBB::tbb hwy::hwy Eigen3::Eigen)
  target_sources(quantscope_engine PRIVATE $<TARGET_OBJECTS:${name}>)
endmacro()

# Highway includes each of these files again for every vector target, so they are compiled one by one.
add_engine_part(engine_vector_kernels "/vector_")
# These leave some of their loops to the compiler's vectoriser.
add_engine_part(engine_vectorised
  "/(dtype|tiled_reader|gguf_types|cpu_backend|finite_values|tight_codes|stored_tensor|code_readers)[.]cpp"
  "/(scaled_codes|transposed_reader|gptq|restored_stream|digits_network|heat_map|input_statistics)[.]cpp"
  "/(strips|format_lines|transformer|optimizer_state)[.]cpp"
  "^calibration/(methods/|calibrate_model|sensitivities|trial_costs)")
compile_in_batches(engine_vectorised calibration)
foreach(part engine_vector_kernels engine_vectorised)
  target_compile_options(${part} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
endforeach()

# These run once for a command or a file, not for each value.
add_engine_part(engine_commands
  "^(results|workspace)/"
  "^analyses/[a-z_]+[.]cpp"
  "^analyses/(export|memory|quality|selftest|training|watch)/"
  "_(command|figures|finding|report|check|checks|choice|options|settings)[.]cpp"
  "^calibration/importance_writer"
  "/(adam_comparison|adam_timing|tensor_groups|benchmark|calibrated_grid|candidate|checkpoint_comparison|findings|ste_training|survey)[.]cpp"
  "^core/(machine|notice|option_fields|quantities|spec)"
  "^formats/(estimators|families|formula|optimizers|registry)"
  "^model/(architectures|conversion|graph|hyperparameters|language_model|model_shape|rope|run_|weight_places)"
  "^model/tokenizer/(gguf|json)"
  "^checkpoints/(config_source|hub_cache|load_format|model_folder|model_parts|open_source|plan_file|presets)"
  "^checkpoints/(quantization_config|runtimes|source_spec)")
optimise_lightly(engine_commands)
add_engine_part(engine_computation ".")
compile_in_batches(engine_commands "results|workspace|checkpoints")
compile_in_batches(engine_computation analyses "io|checkpoints")
precompile_headers(engine_computation)
target_precompile_headers(engine_commands REUSE_FROM engine_computation)

if(cuda_absence)
  target_sources(quantscope_engine PRIVATE backends/cuda/absent.cpp)
  set_source_files_properties(backends/cuda/absent.cpp
    PROPERTIES COMPILE_DEFINITIONS "QUANTSCOPE_CUDA_ABSENCE=\"${cuda_absence}\"")
else()
  target_sources(quantscope_engine PRIVATE
    backends/cuda/cuda_backend.cpp backends/cuda/cublas.cpp
    backends/cuda/launches.cu backends/cuda/model_launches.cu backends/cuda/training_launches.cu)
  target_link_libraries(quantscope_engine PRIVATE CUDA::cudart_static)
endif()
