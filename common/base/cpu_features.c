#include "common/base/cpu_features.h"

#include <stdlib.h>
#include <string.h>

static Vectors widest_vectors(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vbmi") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return VECTORS_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        return VECTORS_AVX2;
#endif
    return VECTORS_NONE;
}

Vectors cpu_vectors(void)
{
    const char *limit = getenv("SIMTRACE_VECTORS");
    Vectors widest = widest_vectors();
    if (limit && strcmp(limit, "none") == 0)
        return VECTORS_NONE;
    return limit && strcmp(limit, "avx2") == 0 && widest > VECTORS_AVX2 ? VECTORS_AVX2 : widest;
}
