find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(semel-tests ${sources})
target_link_libraries(semel-tests PRIVATE
  semel-gateway semel-store-embedded semel-store-memory semel-store-postgres semel-store-redis
  semel-telemetry-audit GTest::gmock GTest::gtest_main ZLIB::ZLIB
  semel::embedded semel::postgres semel::redis)
