# What is installed beside the programs, and the Debian package. Nothing here names the prefix, so an
# installation can be moved.
include(CMakePackageConfigHelpers)
set(here ${CMAKE_CURRENT_LIST_DIR})

configure_file(${here}/hetmap.pc.in hetmap.pc @ONLY)
write_basic_package_version_file(hetmapConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_BINARY_DIR}/hetmap.pc DESTINATION lib/pkgconfig)
install(FILES ${here}/hetmapConfig.cmake ${CMAKE_BINARY_DIR}/hetmapConfigVersion.cmake
        DESTINATION lib/cmake/hetmap)
install(FILES ${here}/completion.bash RENAME hetmap DESTINATION share/bash-completion/completions)
install(FILES README.md DESTINATION share/doc/hetmap)
install(FILES LICENSE RENAME copyright DESTINATION share/doc/hetmap)
install(DIRECTORY docs examples DESTINATION share/doc/hetmap USE_SOURCE_PERMISSIONS)

if(NOT HETMAP_SANITIZE)
  add_custom_command(OUTPUT hetmap.1 COMMAND ${here}/manual $<TARGET_FILE:hetmap> hetmap.1
                     DEPENDS hetmap ${here}/manual VERBATIM)
  add_custom_target(manual ALL DEPENDS hetmap.1)
  install(FILES ${CMAKE_BINARY_DIR}/hetmap.1 DESTINATION share/man/man1)
endif()

set(CPACK_PACKAGE_CONTACT "The hetmap project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "runs unmodified OpenMP C and OpenCL on the device that suits it")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A stand-in for gcc, and a runtime that maps each loop to the CPU, a GPU or another machine.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_BINARY_DIR}/lib)
# Those that are loaded on demand are in no program's headers.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc, libc6-dev, libsqlite3-0, liblapacke, libhwloc15, ocl-icd-libopencl1")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openmpi-bin, pocl-opencl-icd")
set(CPACK_STRIP_FILES ON)
include(CPack)
