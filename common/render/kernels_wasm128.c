#include "common/render/kernels.h"

#ifdef __wasm_simd128__

#include "common/render/simd_wasm128.h"

#include "common/render/atlas_kernels_simd.h"
#include "common/render/box_kernels_simd.h"
#include "common/render/kernels_simd.h"
#include "common/render/label_kernels_simd.h"
#include "common/render/light_kernels_simd.h"
#include "common/render/shadow_kernels_simd.h"

const Kernels KERNELS_WASM128 = SIMD_KERNELS;
const BoxKernels BOX_KERNELS_WASM128 = SIMD_BOX_KERNELS;
const AtlasKernels ATLAS_KERNELS_WASM128 = SIMD_ATLAS_KERNELS;
const TexturingKernels TEXTURING_KERNELS_WASM128 = SIMD_TEXTURING_KERNELS;
const ShadowKernels SHADOW_KERNELS_WASM128 = SIMD_SHADOW_KERNELS;
const LightKernels LIGHT_KERNELS_WASM128 = SIMD_LIGHT_KERNELS;
const LabelKernels LABEL_KERNELS_WASM128 = SIMD_LABEL_KERNELS;

#endif
