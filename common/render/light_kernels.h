// The loops that light a painted row: vertex colours, lamps, emission and fog, in that order. As in
// kernels.h, every version gives the same bits.
#pragma once

#include "common/render/shadow_kernels.h"

// Of one image.
#define LAMPS_MAX 32
typedef uint32_t LampSet;

// A face that is turned straight away from the sun loses this share of the ambient light, so that
// the shaded sides of a shape still differ. So does one that faces the sun, but is in shadow.
#define FAR_SIDE_DIMMING 0.2

// A unit normal in the world's axes: 10 bits for each axis, from X in the lowest.
typedef uint32_t PackedNormal;
#define NORMAL_BITS 10
#define NORMAL_STEPS 511

// A point light or a spot light. Its strength at a point is the product of three shares:
// - (1 - distance^2 / radius^2)^2;
// - c * (2 - c) for the cosine c of the angle of incidence, which is about Lambert's law after
//   gamma encoding;
// - `cone` of the unit direction to the lamp, held from 0 to 1.
typedef struct Lamp {
    float position[3], inverse_radius_squared;
    float color[3]; // times its intensity
    AffineRow cone;
    const TileMask *lit; // for each tile that has it in its set
} Lamp;

// The light of a scene with lamps.
typedef struct SceneLight {
    ViewRays rays;
    float sun_direction[3], ambient[3];
    Lamp lamps[LAMPS_MAX];
    const LampSet *tile_lamps; // those that light any pixel of each tile
    int tiles_across;
} SceneLight;

// A pixel takes length / inverse_depth * gain - offset parts in 256 of the colour.
typedef struct FogRow {
    PackedColor color;
    const float *lengths; // of each pixel's ray
    float gain, offset;
} FogRow;

typedef struct LightKernels {
    // Vertex colours: each gradient is a channel's, from 0 to 1. It does not spill.
    void (*tint_run)(PackedColor *colors, Run run, const Gradient tint[3],
                     const float *inverse_depths, int y);
    // Smooth shading: each gradient is an axis of the normal. It may spill.
    void (*paint_normals)(PackedNormal *normals, Run run, const Gradient normal[3],
                          const float *inverse_depths, int y);
    // Multiplies the colours of the surfaces by all the light on them.
    void (*light_row)(PackedColor *colors, const PackedNormal *normals, Row row, int width, int y,
                      const SceneLight *light);
    // Takes the greater of each channel. That is close to their sum before gamma encoding, and
    // keeps the hue of a surface that emits its own colour. It does not spill.
    void (*emit_run)(PackedColor *colors, Run run, const PackedColor *emission);
    void (*fog_row)(PackedColor *colors, const float *inverse_depths, int width, const FogRow *fog);
} LightKernels;

extern const LightKernels LIGHT_KERNELS_PORTABLE, LIGHT_KERNELS_AVX2, LIGHT_KERNELS_AVX512,
    LIGHT_KERNELS_WASM128;

// The vector need not have unit length, and may be NaN.
static inline PackedNormal normal_pack(const float vector[3])
{
    float scale =
        NORMAL_STEPS / sqrtf(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
    PackedNormal packed = 0;
    for (int axis = 0; axis < 3; axis++) {
        float steps = MAX(vector[axis] * scale + (NORMAL_STEPS + 0.5f), 0.0f);
        packed |= (PackedNormal)MIN(steps, 2.0f * NORMAL_STEPS) << axis * NORMAL_BITS;
    }
    return packed;
}
