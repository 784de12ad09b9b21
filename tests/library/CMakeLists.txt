pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

add_executable(library-server main.cpp on_beast.cpp on_httplib.cpp service.cpp)
target_link_libraries(library-server PRIVATE
  semel::embedded semel::postgres semel::redis Boost::headers PkgConfig::httplib)
