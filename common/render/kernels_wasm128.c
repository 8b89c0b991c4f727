#include "common/render/kernels.h"

#ifdef __wasm_simd128__

#include "common/render/simd_wasm128.h"

#include "common/render/kernels_simd.h"

const Kernels KERNELS_WASM128 = SIMD_KERNELS;
const TexturingKernels TEXTURING_KERNELS_WASM128 = SIMD_TEXTURING_KERNELS;

#endif
