find_package(GTest REQUIRED)

# A program of its own, because it stands in for libc's file calls.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(power-loss-tests ${sources})
target_link_libraries(power-loss-tests PRIVATE semel-store-embedded GTest::gmock GTest::gtest_main ${CMAKE_DL_LIBS})
# Fortified headers define some of those calls themselves.
target_compile_options(power-loss-tests PRIVATE -U_FORTIFY_SOURCE)
