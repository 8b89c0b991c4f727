// malloc tuning for long-running programs: huge pages, and returning unused memory to the system.
#pragma once

#include <stddef.h>

// With thousands of worlds, much of a step goes on translating addresses, above all in a virtual
// machine. Huge pages spare most of that, and many systems give them only on request.
// Call it often, and from one thread: it asks again whenever the heap has grown, and otherwise
// costs nothing. It changes how malloc works, so it is for programs and not for the library.
void malloc_prefer_huge_pages(void);

// What is allocated and not yet freed.
size_t malloc_used_bytes(void);

// malloc keeps what a crowd or a slow disk once needed, if anything lives beyond it. This gives the
// free pages back, but only when there are many, since it takes a while and breaks up huge pages.
void malloc_release_unused(size_t resident_bytes);
