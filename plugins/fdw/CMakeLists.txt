# The PostgreSQL extension, for the server that pg_config names.
find_program(PG_CONFIG pg_config DOC "The pg_config of the PostgreSQL to build hcatsync_fdw for")

function(ask_pg_config variable question)
  execute_process(COMMAND ${PG_CONFIG} --${question} OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE
                  ERROR_QUIET)
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

if(NOT TARGET hiveserver2)
  message(WARNING "Skipping hcatsync_fdw: hiveserver2 is missing, which needs OpenSSL, Cyrus SASL and Kerberos")
  return()
endif()
ask_pg_config(server_headers includedir-server)
if(NOT EXISTS "${server_headers}/postgres.h")
  message(WARNING "Skipping hcatsync_fdw: the headers of the PostgreSQL server are missing. "
                  "Install postgresql-server-dev-VERSION, or name a pg_config with -DPG_CONFIG=.")
  return()
endif()
ask_pg_config(version version)
string(REGEX MATCH "[0-9]+" major "${version}")
if(major LESS 15)
  message(WARNING "Skipping hcatsync_fdw: it needs PostgreSQL 15 or later, and ${PG_CONFIG} names ${version}.")
  return()
endif()
ask_pg_config(other_headers includedir)
ask_pg_config(module_folder pkglibdir)
ask_pg_config(shared_folder sharedir)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(fdw MODULE ${sources})
target_link_libraries(fdw PRIVATE hiveserver2 model base m)
target_include_directories(fdw SYSTEM PRIVATE ${server_headers})
# The server's headers include those of its libraries, which a prefix of its own may hold. They come last,
# so that they hide none of the libraries that we link.
target_compile_options(fdw PRIVATE "SHELL:-idirafter ${other_headers}")
# PostgreSQL's inline functions and macros are written for these.
target_compile_options(fdw PRIVATE -fno-strict-aliasing -fwrapv)

# Version 15 does not mark the functions that it calls, so a list hides the others, and not the compiler.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_options(fdw PRIVATE -fno-semantic-interposition)
target_link_options(fdw PRIVATE LINKER:--version-script=${exports},--gc-sections)
set_target_properties(fdw PROPERTIES PREFIX "" OUTPUT_NAME hcatsync_fdw C_EXTENSIONS ON
                                     C_VISIBILITY_PRESET default LINK_DEPENDS ${exports})
# For the package.
set_target_properties(fdw PROPERTIES POSTGRESQL_VERSION ${major} POSTGRESQL_FOLDER ${module_folder})

# PostgreSQL looks in its own folders only. Who installs into a private prefix expects nothing to be written
# outside it, and may have no right to.
install(CODE [[
  if(NOT CMAKE_INSTALL_COMPONENT AND NOT CMAKE_INSTALL_PREFIX MATCHES "^/usr(/local)?$")
    message(STATUS "Skipping hcatsync_fdw, which goes into PostgreSQL's folders: add --component fdw for it")
    return()
  endif()]] COMPONENT fdw)
file(GLOB scripts CONFIGURE_DEPENDS *.sql)
install(TARGETS fdw DESTINATION ${module_folder} COMPONENT fdw)
install(FILES hcatsync_fdw.control ${scripts} DESTINATION ${shared_folder}/extension COMPONENT fdw)
