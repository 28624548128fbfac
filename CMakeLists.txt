cmake_minimum_required(VERSION 3.18)
project(hetmap VERSION 0.1.0 LANGUAGES C)

option(HETMAP_TESTS "Build the unit tests, which need cmocka" OFF)
set(HETMAP_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include_directories(src include)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-O2 -g -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes
                    -Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Werror)
if(HETMAP_SANITIZE)
  add_compile_options(-O1 -fsanitize=${HETMAP_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${HETMAP_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(MPI COMPONENTS C) # without it there are no nodes
find_path(CLANG_INCLUDE clang-c/Index.h PATHS /usr/lib/llvm-19/include REQUIRED)
find_library(CLANG_LIBRARY NAMES clang-19 clang PATHS /usr/lib/llvm-19/lib REQUIRED)
find_library(ISL_LIBRARY isl REQUIRED)
find_library(GLPK_LIBRARY glpk REQUIRED)
# Static, so that programs and the command start where it is not installed.
find_library(YAJL_LIBRARY libyajl_s.a REQUIRED)

function(sources_of folder result)
  file(GLOB found CONFIGURE_DEPENDS src/${folder}/*.c)
  set(${result} ${found} PARENT_SCOPE)
endfunction()

function(add_layer name)
  sources_of(${name} sources)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# The build tree is laid out as an installation is, so the tools find each other in both.
function(add_tool target folder name place)
  sources_of(${folder} sources)
  add_executable(${target} ${sources})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/${place})
  target_link_libraries(${target} PRIVATE ${ARGN})
  install(TARGETS ${target} DESTINATION ${place})
endfunction()

add_layer(base ${YAJL_LIBRARY} m Threads::Threads ${CMAKE_DL_LIBS})
add_layer(model base)
add_layer(plan model)
add_layer(sim model)
add_layer(report plan)
add_layer(device base)
add_layer(history model)

sources_of(runtime runtime_sources)
sources_of(api api_sources)
add_library(runtime SHARED ${runtime_sources} ${api_sources})
set_target_properties(runtime PROPERTIES OUTPUT_NAME hetmap SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
# It defines libc's functions, so it takes none of the headers' or the compiler's versions of them.
target_compile_options(runtime PRIVATE -U_FORTIFY_SOURCE -fno-builtin-malloc -fno-builtin-calloc
                       -fno-builtin-free -fno-delete-null-pointer-checks)
if(HETMAP_SANITIZE STREQUAL thread) # which calls these before it is ready to watch them
  set_source_files_properties(src/runtime/interpose.c src/runtime/heap.c src/runtime/signals.c
                              PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()
target_link_options(runtime PRIVATE LINKER:-z,nodelete LINKER:-z,defs LINKER:--exclude-libs,ALL)
target_link_libraries(runtime PRIVATE plan sim history device m)
install(TARGETS runtime DESTINATION lib)

sources_of(icd icd_sources)
add_library(icd MODULE ${icd_sources} src/device/cache.c)
set_target_properties(icd PROPERTIES OUTPUT_NAME hetmap-icd INSTALL_RPATH $ORIGIN BUILD_RPATH_USE_ORIGIN ON
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
target_link_options(icd PRIVATE LINKER:-z,nodelete LINKER:-z,defs LINKER:-Bsymbolic LINKER:--exclude-libs,ALL)
target_compile_definitions(icd PRIVATE HETMAP_VERSION="${PROJECT_VERSION}")
target_link_libraries(icd PRIVATE runtime base)
install(TARGETS icd DESTINATION lib)

function(add_link path target)
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/${folder})
  file(CREATE_LINK ${target} ${CMAKE_BINARY_DIR}/${path} SYMBOLIC)
  install(FILES ${CMAKE_BINARY_DIR}/${path} DESTINATION ${folder})
endfunction()

# gcc looks for headers and libraries beside its stages, so `hetmap cc` needs no flags for the API.
add_link(lib/libhetmap.so libhetmap.so.1)
add_link(libexec/hetmap/gcc/libhetmap.so ../../../lib/libhetmap.so.1)
foreach(folder include libexec/hetmap/gcc/include)
  configure_file(include/hetmap.h ${folder}/hetmap.h COPYONLY)
  install(FILES include/hetmap.h DESTINATION ${folder})
endforeach()

add_tool(mip mip mip libexec/hetmap ${GLPK_LIBRARY} m)
if(MPI_C_FOUND)
  add_tool(worker worker worker libexec/hetmap device MPI::MPI_C -fopenmp)
  target_compile_options(worker PRIVATE -fopenmp)

  # It is not linked with MPI, as the program brings its own.
  sources_of(mpi mpi_sources)
  add_library(hetmap-mpi SHARED ${mpi_sources})
  set_target_properties(hetmap-mpi PROPERTIES SUFFIX .so.1 INSTALL_RPATH $ORIGIN BUILD_RPATH_USE_ORIGIN ON
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
  target_include_directories(hetmap-mpi SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
  target_link_options(hetmap-mpi PRIVATE LINKER:-z,defs LINKER:--exclude-libs,ALL)
  target_link_libraries(hetmap-mpi PRIVATE runtime base)
  install(TARGETS hetmap-mpi DESTINATION lib)
endif()
add_tool(hetmap cli hetmap bin report sim history device)
target_sources(hetmap PRIVATE src/runtime/settings.c)
target_compile_definitions(hetmap PRIVATE HETMAP_VERSION="${PROJECT_VERSION}")
add_link(bin/hetmap-cc hetmap)
add_link(bin/hetmap-gcc hetmap)

add_tool(translate compiler translate libexec/hetmap model ${CLANG_LIBRARY} ${ISL_LIBRARY} m)
target_include_directories(translate SYSTEM PRIVATE ${CLANG_INCLUDE})
set_target_properties(translate PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set(abi_header ${CMAKE_SOURCE_DIR}/src/runtime/abi.h)
set_source_files_properties(src/compiler/rewrite.c PROPERTIES OBJECT_DEPENDS ${abi_header}
                            COMPILE_DEFINITIONS ABI_HEADER="${abi_header}")

foreach(stage cc1 collect2)
  add_tool(${stage} driver ${stage} libexec/hetmap/gcc base)
  target_compile_definitions(${stage} PRIVATE RUNTIME_NAME="libhetmap.so.1")
endforeach()

# Calibration's kernels are translated now, as the machine that runs them may have no compiler.
add_executable(generate src/exercise/generate.c)
target_link_libraries(generate PRIVATE base)
set(exercise ${CMAKE_BINARY_DIR}/libexec/hetmap/hetmap-exercise)
add_custom_command(OUTPUT generated.c COMMAND generate generated.c DEPENDS generate)
add_custom_command(
  OUTPUT ${exercise}
  COMMAND hetmap cc -O3 -fopenmp -I${CMAKE_SOURCE_DIR}/src ${CMAKE_SOURCE_DIR}/src/exercise/main.c
          generated.c -o ${exercise} -lm "-Wl,-rpath,$ORIGIN/../../lib"
  DEPENDS generated.c src/exercise/main.c src/exercise/exercise.h translate cc1 collect2
  VERBATIM)
add_custom_target(exercise DEPENDS ${exercise})
add_dependencies(exercise hetmap runtime)
if(NOT HETMAP_SANITIZE)
  set_target_properties(exercise PROPERTIES EXCLUDE_FROM_ALL OFF)
  install(PROGRAMS ${exercise} DESTINATION libexec/hetmap)
  get_filename_component(built_libraries ${CMAKE_BINARY_DIR}/lib REALPATH)
  install(CODE "file(RPATH_CHANGE FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/libexec/hetmap/hetmap-exercise\"
                     OLD_RPATH \"${built_libraries}\" NEW_RPATH \"\")")
endif()

add_executable(power-laws bench/power_laws.c src/cli/wattage.c)
target_link_libraries(power-laws PRIVATE device model)
set_target_properties(power-laws PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bench)

if(HETMAP_TESTS)
  add_subdirectory(tests/unit)
endif()

include(packaging/install.cmake)
