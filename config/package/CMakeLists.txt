# What is installed beside the program and its plugins, and the Debian packages (`cpack` in the build folder).
include(CMakePackageConfigHelpers)

configure_file(hcatsync.pc.in hcatsync.pc @ONLY)
write_basic_package_version_file(hcatsync-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
find_program(GZIP gzip REQUIRED)
add_custom_command(OUTPUT hcatsync.1.gz DEPENDS ${PROJECT_SOURCE_DIR}/docs/hcatsync.1
                   COMMAND ${GZIP} -9n < ${PROJECT_SOURCE_DIR}/docs/hcatsync.1 > hcatsync.1.gz)
add_custom_target(manual ALL DEPENDS hcatsync.1.gz)

set(made ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME core)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/core/include/hcatsync DESTINATION include)
install(FILES ${made}/hcatsync.pc DESTINATION share/pkgconfig)
install(FILES hcatsync-config.cmake ${made}/hcatsync-config-version.cmake DESTINATION share/cmake/hcatsync)
install(FILES ${made}/hcatsync.1.gz DESTINATION share/man/man1)
install(FILES hcatsync.service DESTINATION lib/systemd/system)
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME hcatsync.conf)
install(FILES ../hcatsync.yaml DESTINATION share/hcatsync)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/hcatsync)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples DESTINATION share/doc/hcatsync
        FILES_MATCHING REGEX "\\.(md|yaml|c|txt)$" REGEX "/(build|hcatsync-state)$" EXCLUDE)
# Only in the package, where dpkg protects the user's edits; `cmake --install` would overwrite them.
install(FILES ../hcatsync.yaml DESTINATION /etc/hcatsync COMPONENT settings EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The hcatsync developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME hcatsync)
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "hcatsync-hive, hcatsync-db2, hcatsync-kafka")
set(CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA
    ${CMAKE_CURRENT_SOURCE_DIR}/conffiles ${CMAKE_CURRENT_SOURCE_DIR}/postinst)
set(CPACK_DEBIAN_HIVE_PACKAGE_RECOMMENDS libsasl2-modules-gssapi-mit)

# Each plugin is a component. Those with heavy libraries go into packages of their own.
set(CPACK_COMPONENTS_ALL core settings)
set(CPACK_COMPONENT_CORE_GROUP main)
set(CPACK_COMPONENT_SETTINGS_GROUP main)
macro(package_plugins group description)
  string(TOUPPER ${group} GROUP)
  set(CPACK_DEBIAN_${GROUP}_DESCRIPTION ${description})
  if(NOT ${group} STREQUAL main)
    set(CPACK_DEBIAN_${GROUP}_PACKAGE_DEPENDS "hcatsync (>= ${PROJECT_VERSION})")
  endif()
  foreach(plugin ${ARGN})
    if(TARGET plugin-${plugin})
      string(TOUPPER ${plugin} PLUGIN)
      list(APPEND CPACK_COMPONENTS_ALL ${plugin})
      set(CPACK_COMPONENT_${PLUGIN}_GROUP ${group})
    endif()
  endforeach()
endmacro()
package_plugins(main "The program, with the stdin, postgres, sqlite, dry-run and exec plugins."
                stdin postgres sqlite dry-run exec)
package_plugins(hive "The metastore, notification-log, hdfs-dir and hive-acid plugins."
                metastore notification-log hdfs-dir hive-acid)
package_plugins(db2 "The sink for Db2 and Big SQL, which needs IBM's ODBC driver." db2)
package_plugins(kafka "The Kafka source." kafka)

# The extension belongs on the database's machine, where hcatsync need not be.
if(TARGET fdw)
  get_target_property(major fdw POSTGRESQL_VERSION)
  get_target_property(module_folder fdw POSTGRESQL_FOLDER)
  list(APPEND CPACK_COMPONENTS_ALL fdw)
  set(CPACK_COMPONENT_FDW_GROUP extension)
  set(CPACK_DEBIAN_EXTENSION_PACKAGE_NAME postgresql-${major}-hcatsync-fdw)
  set(CPACK_DEBIAN_EXTENSION_DESCRIPTION "hcatsync_fdw, with which PostgreSQL ${major} reads Hive's tables.")
  set(CPACK_DEBIAN_EXTENSION_PACKAGE_RECOMMENDS ${CPACK_DEBIAN_HIVE_PACKAGE_RECOMMENDS})
  # A server that lives elsewhere did not come from that package.
  if(module_folder MATCHES "^/usr/lib/postgresql/")
    set(CPACK_DEBIAN_EXTENSION_PACKAGE_DEPENDS postgresql-${major})
  endif()
endif()

include(CPack)
