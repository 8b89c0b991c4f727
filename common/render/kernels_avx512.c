#include "common/render/kernels.h"

#ifdef __x86_64__

#include "common/render/simd_avx512.h"

#include "common/render/atlas_kernels_simd.h"
#include "common/render/box_kernels_simd.h"
#include "common/render/kernels_simd.h"
#include "common/render/label_kernels_simd.h"
#include "common/render/light_kernels_simd.h"
#include "common/render/shadow_kernels_simd.h"

const Kernels KERNELS_AVX512 = SIMD_KERNELS;
const BoxKernels BOX_KERNELS_AVX512 = SIMD_BOX_KERNELS;
const AtlasKernels ATLAS_KERNELS_AVX512 = SIMD_ATLAS_KERNELS;
const TexturingKernels TEXTURING_KERNELS_AVX512 = SIMD_TEXTURING_KERNELS;
const ShadowKernels SHADOW_KERNELS_AVX512 = SIMD_SHADOW_KERNELS;
const LightKernels LIGHT_KERNELS_AVX512 = SIMD_LIGHT_KERNELS;
const LabelKernels LABEL_KERNELS_AVX512 = SIMD_LABEL_KERNELS;

#endif
