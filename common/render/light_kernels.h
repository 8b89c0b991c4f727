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

// A unit normal in the world's axes: 10 signed bits for each axis, from X in the highest.
typedef uint32_t PackedNormal;
#define NORMAL_BITS 10
#define NORMAL_STEPS 511
#define NORMAL_SHIFT (32 - NORMAL_BITS)
// The length of one whose axes are each moved to the highest bits.
#define NORMAL_LENGTH ((float)(NORMAL_STEPS << NORMAL_SHIFT))

// A colour is multiplied by its light in fixed point, with this many bits after the point.
#define LIGHT_BITS 10
#define LIGHT_ONE (1 << LIGHT_BITS)
#define LIGHT_MAX 32767.0f

// The fast inverse square root, with one Newton step. It is right to 1 part in 1,500.
#define ROOT_GUESS_BITS 0x5f1ffff9
#define ROOT_STEP_OFFSET 2.38924456f
#define ROOT_STEP_GAIN 0.703952253f

// A point light or a spot light. Its strength at a point is the product of three shares:
// - (1 - distance^2 / radius^2)^2;
// - c * (2 - c) for the cosine c of the angle of incidence, which is about Lambert's law after
//   gamma encoding;
// - for a spot light, `cone` of the unit direction to the lamp, held from 0 to 1.
typedef struct Lamp {
    float position[3], inverse_radius_squared;
    float color[3]; // times its intensity and LIGHT_ONE
    bool is_spot;
    AffineRow cone;
    const TileMask *lit; // for each tile that has it in its set
} Lamp;

// The light of a scene with lamps.
typedef struct SceneLight {
    ViewRays rays;
    float sun_direction[3]; // over NORMAL_LENGTH
    // Times LIGHT_ONE: the light with no sun, and what each unit of the cosine of the angle to the
    // sun adds where that is positive, and where it is negative.
    float ambient[3], sunlit_gain[3], far_side_gain[3];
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
        packed |= ((PackedNormal)MIN(steps, 2.0f * NORMAL_STEPS) - NORMAL_STEPS) << NORMAL_SHIFT >>
                  axis * NORMAL_BITS;
    }
    return packed;
}
