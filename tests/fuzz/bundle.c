// A bundle: either the file itself, or its records before compression.
#include "tests/fuzz/support/episodes.h"
#include "tests/fuzz/support/fuzz.h"

bool fuzz_one(Span input)
{
    if (input.size > 0 && input.data[0] == 'S')
        fuzz_write("a.bundle", input);
    else
        fuzz_write_bundle("a.bundle", input);
    return fuzz_read_source("a.bundle");
}
