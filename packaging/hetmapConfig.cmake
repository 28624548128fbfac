# find_package(hetmap) gives the target hetmap::hetmap, for hetmap.h. To map a project's OpenMP
# loops as well, configure it with CC=hetmap-cc, whose path is HETMAP_C_COMPILER.
get_filename_component(hetmap_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(hetmap_prefix "${hetmap_prefix}/../../.." ABSOLUTE)
set(HETMAP_C_COMPILER "${hetmap_prefix}/bin/hetmap-cc")
if(NOT TARGET hetmap::hetmap)
  add_library(hetmap::hetmap SHARED IMPORTED)
  set_target_properties(hetmap::hetmap PROPERTIES
                        IMPORTED_LOCATION "${hetmap_prefix}/lib/libhetmap.so.1"
                        IMPORTED_SONAME libhetmap.so.1
                        INTERFACE_INCLUDE_DIRECTORIES "${hetmap_prefix}/include")
endif()
unset(hetmap_prefix)
