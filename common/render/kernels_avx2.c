#include "common/render/kernels.h"

#ifdef __x86_64__

#include "common/render/simd_avx2.h"

#include "common/render/kernels_simd.h"

const Kernels KERNELS_AVX2 = SIMD_KERNELS;
const TexturingKernels TEXTURING_KERNELS_AVX2 = SIMD_TEXTURING_KERNELS;

#endif
