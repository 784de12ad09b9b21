file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(semel-sim ${sources})
target_link_libraries(semel-sim PRIVATE semel-allocator semel-admin semel-store-memory)
# The real libraries are linked as they are. Where seams.cpp defines a function too, it comes first and so wins.
target_link_options(semel-sim PRIVATE LINKER:--allow-multiple-definition,--wrap=clock_gettime,--wrap=RAND_bytes)
