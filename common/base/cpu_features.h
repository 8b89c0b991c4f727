// Which vector instructions this processor has.
#pragma once

#include <stdbool.h>

// For the `target` attribute. Processors with VBMI2 do not slow their clock much for wide vectors.
#define CPU_AVX512 "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi2,popcnt"

typedef enum Vectors {
    VECTORS_NONE,
    VECTORS_AVX2,   // with BMI2
    VECTORS_AVX512, // as above
} Vectors;

// The widest. The environment's SIMTRACE_VECTORS, if it is `none` or `avx2`, sets a lower limit.
Vectors cpu_vectors(void);
