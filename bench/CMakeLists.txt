add_executable(bench-api api.cpp)
target_link_libraries(bench-api PRIVATE semel-allocator semel-http)

add_executable(bench-fingerprint fingerprint.cpp)
target_link_libraries(bench-fingerprint PRIVATE semel-allocator semel-core)

add_executable(bench-library library.cpp)
target_link_libraries(bench-library PRIVATE semel-allocator semel::redis Boost::headers)
