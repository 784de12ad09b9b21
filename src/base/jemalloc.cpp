#include <jemalloc/jemalloc.h>

// A turn of the loop begins many requests before it ends any, which overflows a thread's cache at its default size.
const char* malloc_conf = "tcache_nslots_small_min:200,tcache_gc_incr_bytes:4194304";
