# The library's public targets, and how it is installed: cmake --install BUILD --component library
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/semel)
add_custom_target(library)

# Offers the first target as semel::STORE. The others are its parts.
function(semel_component store target)
  add_library(semel::${store} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${store})
  add_dependencies(library ${target})
  if(NOT SEMEL_INSTALL)
    return()
  endif()
  install(TARGETS ${target} ${ARGN} EXPORT semel-${store}-targets
    ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT semel-${store}-targets NAMESPACE semel:: DESTINATION ${package_folder} COMPONENT library)
endfunction()

semel_component(memory semel-library
  semel-answer semel-base semel-core semel-guard semel-http semel-net semel-store-memory)
foreach(store IN LISTS stores)
  semel_component(${store} semel-library-${store} semel-store-${store})
endforeach()

if(SEMEL_INSTALL)
  write_basic_package_version_file(semel-config-version.cmake COMPATIBILITY SameMinorVersion)
  install(DIRECTORY include/semel DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT library)
  install(FILES cmake/semel-config.cmake cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/semel-config-version.cmake
    DESTINATION ${package_folder} COMPONENT library)
endif()
