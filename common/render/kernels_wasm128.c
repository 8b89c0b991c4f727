#include "common/render/texturing.h"

#ifdef __wasm_simd128__

#include "common/render/simd_wasm128.h"

#include "common/render/kernels_simd.h"
#include "common/render/texturing_simd.h"

const Kernels KERNELS_WASM128 = WIDE_KERNELS;
const TexturingKernels TEXTURING_KERNELS_WASM128 = WIDE_TEXTURING_KERNELS;

#endif
