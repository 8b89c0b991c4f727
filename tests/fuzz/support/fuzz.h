// What the fuzz targets share.
#pragma once

#include <stdio.h>

#include "common/base/error.h"
#include "common/base/files.h"

// Each target defines it. It aborts on a finding, and otherwise returns whether the input was
// accepted whole. Every seed must be, which shows that the seeds still reach the deep code.
bool fuzz_one(Span input);

#define fuzz_require(condition) \
    ((condition)                \
         ? (void)0              \
         : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), abort()))

// A refusal must say why. Returns `accepted`.
bool fuzz_verdict(bool accepted, const Error *error);

// An input may hold several messages or files. A mark between them survives the mutations that
// would spoil a length.
#define FUZZ_MARK "\n-8<-\n"

// Takes the first part off the input. Each is a copy that lasts until the next call, so that a
// sanitizer sees a read beyond its end. Returns false if none is left.
bool fuzz_next_part(Span *input, Span *part);

// A copy with each `from` replaced, for what a seed cannot know. The caller frees it.
Bytes fuzz_replace(Span text, const char *from, Span to);

static inline Span fuzz_span(const char *text)
{
    return (Span){(const uint8_t *)text, strlen(text)};
}

// Targets run in an empty folder of their own, and touch nothing outside it.
void fuzz_write(const char *path, Span bytes);
