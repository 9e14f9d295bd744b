# find_package(Kiln), then target_link_libraries(... Kiln::kiln).

if(NOT TARGET Kiln::kiln)
  get_filename_component(_kiln_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_kiln_prefix "${_kiln_prefix}/../../.." ABSOLUTE)
  add_library(Kiln::kiln SHARED IMPORTED)
  set_target_properties(Kiln::kiln PROPERTIES
    IMPORTED_LOCATION "${_kiln_prefix}/lib/libkiln.so.1"
    IMPORTED_SONAME libkiln.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${_kiln_prefix}/include")
  unset(_kiln_prefix)
endif()
