# One target for each folder. scripts/check_sources.py holds the includes to the same order.
add_library(semel-base INTERFACE)
target_include_directories(semel-base INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(semel-base INTERFACE Boost::headers fmt::fmt Threads::Threads)

function(semel_folder folder)
  string(REPLACE "/" "-" name ${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(semel-${name} STATIC ${sources})
  target_link_libraries(semel-${name} PUBLIC semel-base ${ARGN})
endfunction()

semel_folder(core OpenSSL::Crypto PRIVATE Boost::json ZLIB::ZLIB PkgConfig::codings)
# SHA256_Init and its kin are deprecated, but the EVP calls allocate for every digest.
target_compile_definitions(semel-core PRIVATE OPENSSL_SUPPRESS_DEPRECATED)
semel_folder(net PRIVATE PkgConfig::uv OpenSSL::SSL)
semel_folder(http semel-net PRIVATE Boost::url)
semel_folder(store/memory semel-core semel-net)
semel_folder(guard semel-core semel-net)
semel_folder(answer semel-guard semel-http PRIVATE Boost::json)

# A folder of the library shows its users the public headers and nothing else.
function(semel_library_folder folder)
  semel_folder(${folder})
  string(REPLACE "/" "-" name ${folder})
  set_target_properties(semel-${name} PROPERTIES INTERFACE_LINK_LIBRARIES "")
  target_link_libraries(semel-${name} ${ARGN})
endfunction()

semel_library_folder(library PRIVATE semel-answer semel-store-memory)
target_include_directories(semel-library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(semel-library PUBLIC cxx_std_20)
if("embedded" IN_LIST stores)
  semel_folder(store/embedded semel-core semel-net PRIVATE ${rocksdb_LINK_LIBRARIES} PkgConfig::xxhash)
  # Not through the imported target, whose flags would set the language version.
  target_include_directories(semel-store-embedded SYSTEM PRIVATE ${rocksdb_INCLUDE_DIRS})
  semel_library_folder(library/embedded PUBLIC semel-library PRIVATE semel-store-embedded)
endif()
if("redis" IN_LIST stores)
  semel_folder(store/redis semel-core semel-net PRIVATE PkgConfig::hiredis Boost::url)
  semel_library_folder(library/redis PUBLIC semel-library PRIVATE semel-store-redis)
endif()
if("postgres" IN_LIST stores)
  semel_folder(store/postgres semel-core semel-net PRIVATE PkgConfig::pq OpenSSL::SSL)
  semel_library_folder(library/postgres PUBLIC semel-library PkgConfig::pq PRIVATE semel-store-postgres)
endif()
if(NOT SEMEL_GATEWAY)
  return()
endif()

semel_folder(jobs semel-guard semel-http Boost::json)
semel_folder(gateway/jwt semel-core semel-http PRIVATE Boost::json ${cjose_LIBRARY})
target_include_directories(semel-gateway-jwt SYSTEM PRIVATE ${cjose_INCLUDE_DIR})
semel_folder(gateway semel-answer semel-gateway-jwt semel-jobs PRIVATE Boost::json)
semel_folder(telemetry semel-core PRIVATE spdlog::spdlog Boost::json)
semel_folder(telemetry/metrics semel-core semel-net PkgConfig::prometheus)
semel_folder(telemetry/spool semel-telemetry semel-net)
semel_folder(telemetry/traces semel-telemetry-spool semel-http PRIVATE Boost::json ZLIB::ZLIB)
semel_folder(telemetry/audit semel-telemetry-spool semel-store-postgres PRIVATE Boost::json)
semel_folder(admin semel-jobs PRIVATE Boost::url)
file(READ admin/openapi.json openapi)
file(CONFIGURE OUTPUT admin/openapi.json.inc CONTENT "R\"json(@openapi@)json\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS admin/openapi.json)
target_include_directories(semel-admin PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/admin)
semel_folder(config semel-gateway semel-store-postgres semel-store-redis semel-telemetry
  PRIVATE tomlplusplus::tomlplusplus Boost::url)
semel_folder(cli/operate semel-admin semel-config PRIVATE Boost::url)

set(console ${PROJECT_SOURCE_DIR}/console/src)
file(GLOB_RECURSE console_files CONFIGURE_DEPENDS ${console}/[a-z]*)
add_custom_command(OUTPUT console_files.cpp DEPENDS ${console_files} admin/embed_console.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${console} -DOUTPUT=console_files.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/admin/embed_console.cmake)
target_sources(semel-admin PRIVATE console_files.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/console_files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(semel-config PRIVATE SEMEL_VERSION="${PROJECT_VERSION}")

add_library(semel-allocator INTERFACE)
if(SEMEL_JEMALLOC)
  pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
  target_link_libraries(semel-allocator INTERFACE PkgConfig::jemalloc)
endif()

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(semel ${sources})
target_compile_definitions(semel PRIVATE SEMEL_VERSION="${PROJECT_VERSION}")
target_link_libraries(semel PRIVATE
  semel-allocator semel-cli-operate semel-store-embedded semel-store-memory semel-telemetry-metrics
  semel-telemetry-traces semel-telemetry-audit CLI11::CLI11)
