// With thousands of worlds, much of a step goes on translating addresses, above all in a virtual
// machine. Huge pages spare most of that, and many systems give them only on request.
#pragma once

// Call it often, and from one thread: it asks again whenever the heap has grown, and otherwise
// costs nothing. It changes how malloc works, so it is for programs and not for the library.
void heap_prefer_huge_pages(void);
