#include "common/base/malloc_tuning.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/memory.h"

// A page is huge only if it is asked for before its first use, so the heap grows well ahead of
// need.
#define GROWTH_BYTES (16 << 20)
#define OWN_MAPPING_BYTES (4 << 20)
#define SPARE_MIN_BYTES ((size_t)2 * GROWTH_BYTES)

void malloc_prefer_huge_pages(void)
{
    static char *start, *advised_end;
    char *end = sbrk(0);
    if (!start) {
        mallopt(M_TOP_PAD, GROWTH_BYTES);
        // It no longer adapts by itself once the other is set.
        mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
        start = end - (uintptr_t)end % (uintptr_t)getpagesize();
    }
    if (end != advised_end && end > start)
        madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
    advised_end = end;
}

size_t malloc_used_bytes(void)
{
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#else
    // Each count wraps at 4 GiB. That only makes malloc_release_unused trim more often.
    struct mallinfo heap = mallinfo();
    return (size_t)(unsigned)heap.uordblks + (unsigned)heap.hblkhd;
#endif
}

void malloc_release_unused(size_t resident_bytes)
{
    size_t used = malloc_used_bytes();
    if (resident_bytes > used + MAX(used / 2, SPARE_MIN_BYTES))
        malloc_trim(0);
}
