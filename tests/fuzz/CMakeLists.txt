add_custom_target(fuzzers)
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  if(HCATSYNC_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name})
  else()
    # Never built: it gives clang-tidy the file's compile command.
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})
  endif()
  target_link_libraries(${name} PRIVATE decode config)
endforeach()

# The rest of that client needs libraries that a fuzzing machine may lack.
target_sources(fuzz_batch PRIVATE ${PROJECT_SOURCE_DIR}/plugins/common/hiveserver2/batch.c)
target_include_directories(fuzz_batch PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
