find_package(Threads REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

add_executable(payments-api payments-api/ledger.cpp payments-api/main.cpp payments-api/routes.cpp)
target_compile_features(payments-api PRIVATE cxx_std_20)
target_link_libraries(payments-api PRIVATE Boost::json PkgConfig::httplib Threads::Threads)

add_executable(library-orders library/orders.cpp)
target_link_libraries(library-orders PRIVATE semel::redis PkgConfig::httplib)

pkg_check_modules(rabbitmq REQUIRED IMPORTED_TARGET librabbitmq)
add_executable(library-consumer library/consumer.cpp)
target_link_libraries(library-consumer PRIVATE semel::redis PkgConfig::rabbitmq)
