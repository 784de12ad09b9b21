find_package(Threads REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

add_executable(payments-api payments-api/ledger.cpp payments-api/main.cpp payments-api/routes.cpp)
target_compile_features(payments-api PRIVATE cxx_std_20)
target_link_libraries(payments-api PRIVATE Boost::json PkgConfig::httplib Threads::Threads)
