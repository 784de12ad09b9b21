# A project of its own, to copy. It uses an installed Semel, or with -DSEMEL_GIT=URL it fetches and builds one.
cmake_minimum_required(VERSION 3.25)
project(orders LANGUAGES CXX)

if(SEMEL_GIT)
  include(FetchContent)
  set(SEMEL_STORES redis)
  FetchContent_Declare(semel GIT_REPOSITORY ${SEMEL_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(semel)
else()
  find_package(semel 0.1 REQUIRED COMPONENTS redis)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

add_executable(orders orders.cpp)
target_link_libraries(orders PRIVATE semel::redis PkgConfig::httplib)
