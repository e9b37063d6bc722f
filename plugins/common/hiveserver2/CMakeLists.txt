if(TARGET rpc)
  add_library(hiveserver2 STATIC batch.c session.c settings.c statement.c)
  target_link_libraries(hiveserver2 PUBLIC rpc)
endif()
