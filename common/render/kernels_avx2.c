#include "common/render/texturing.h"

#ifdef __x86_64__

#include "common/render/avx2.h"

#include "common/render/kernels_wide.h"
#include "common/render/texturing_wide.h"

const Kernels KERNELS_AVX2 = WIDE_KERNELS;
const TexturingKernels TEXTURING_KERNELS_AVX2 = WIDE_TEXTURING_KERNELS;

#endif
