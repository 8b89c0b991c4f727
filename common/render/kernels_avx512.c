#include "common/render/texturing.h"

#ifdef __x86_64__

#include "common/render/simd_avx512.h"

#include "common/render/kernels_simd.h"
#include "common/render/texturing_simd.h"

const Kernels KERNELS_AVX512 = WIDE_KERNELS;
const TexturingKernels TEXTURING_KERNELS_AVX512 = WIDE_TEXTURING_KERNELS;

#endif
