// The loops over pixels. With those of clusters.h, they are all that differs
// between the paths. Every version does the same IEEE 754 operations in the same order, and so
// gives the same bits.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/memory.h"
#include "common/image/image.h"
#include "common/render/coverage.h"
#include "common/render/view.h"
#include "common/scene/texture.h"

// A row of scratch memory has this many spare pixels at its end. A kernel may read them, and one
// that paints may spill over the end of its run, so runs are painted from left to right.
#define ROW_PADDING 64

// A surface hides another only if it is nearer by more than rounding. Faces that are flush would
// otherwise flicker.
#define DEPTH_TIE_FACTOR (1 - 0x1p-20f)
#define DEPTH_UNITS_MAX 65535.0f
#define DEPTH_UNITS_PER_CM ((float)(65535 / DEPTH_RANGE_CM))

// Colours are mixed with weights out of 256. A square of the pattern is this much lighter or darker
// than the average.
#define CHECKER_CONTRAST 15.0f
#define CHECKER_MEAN_WEIGHT (256.5f - CHECKER_CONTRAST)
// A pixel's footprint is measured in squares. The pattern starts to fade at a quarter of a square,
// and is gone before it could alias.
#define FOOTPRINT_MIN 1e-6f
#define FOOTPRINT_MAX 0.75f
#define FADE_PER_FOOTPRINT 2.0f

#define RED_AND_BLUE 0x00ff00ffu
#define GREEN 0x0000ff00u

// What a pixel shows: twice the index of a face, plus TAG_SHADOWED.
typedef uint32_t Tag;
#define TAG_SKY 0u
#define TAG_SHADOWED 1u

// A flat piece of an actor: a triangle, and any that follow it in the same plane and look the same.
typedef struct Face {
    uint32_t triangle;
    uint16_t owner; // its actor's slot plus 1, or 0 for the sky
    bool is_back;   // seen from behind
} Face;

// The columns from `left` up to `right`, at least one.
typedef struct Run {
    int left, right;
} Run;

// The rows from `top` up to `bottom`, at least one.
typedef struct Patch {
    Run columns;
    int top, bottom;
} Patch;

// One row of the visibility buffer. Inverse depth is 1 / cm, which is linear across a face, and 0
// for the sky.
typedef struct Row {
    float *inverse_depths;
    Tag *tags;
} Row;

// The whole of the visibility buffer.
typedef struct Visibility {
    Row first_row;
    size_t row_stride;
    int width, height;
} Visibility;

// Inverse depth at pixel (x, y) is first + per_x * x + per_y * y.
typedef struct DepthPlane {
    double first, per_x, per_y;
} DepthPlane;

// The plane of a triangle seen edge-on is all rounding error, so its corners bound it.
typedef struct DepthSlope {
    DepthPlane plane;
    double low, high;
} DepthSlope;

// Inverse depth along a run: start + per_x * (x - start_x), and at most `limit`.
typedef struct DepthRamp {
    float start, start_x, per_x, limit;
} DepthRamp;

// A quantity that changes evenly over a face. At pixel (x, y) it is
// at_eye + (first + per_y * y + per_x * x) * depth_cm.
typedef struct Gradient {
    float at_eye, first, per_x, per_y;
} Gradient;

// Where a pattern or a texture lies on a face.
typedef struct Mapping {
    Gradient u, v; // in squares of the pattern, or copies of the texture
    float inverse_depth_per_x, inverse_depth_per_y;
    float width, height; // of the texture
} Mapping;

// The sky along a row. A pixel takes rise * gain / (rise + softness * length) of `far_color`.
typedef struct SkyRow {
    PackedColor horizon_color, far_color;
    const float *lengths; // of each pixel's ray
    float rise, gain, softness;
} SkyRow;

typedef struct Kernels {
    // Does draw_pixel on each pixel that is covered.
    void (*draw_face)(Visibility buffer, const Coverage *coverage, DepthPlane depth, Tag tag,
                      const Face *faces);
    // Whether any pixel of the patch is farther than `inverse_depth`.
    bool (*has_farther)(const float *inverse_depths, size_t row_stride, Patch patch,
                        float inverse_depth);
    // Lists where each run of one tag ends, and returns how many there are.
    int (*find_runs)(const Tag *tags, int width, int *ends);

    void (*paint_plain)(PackedColor *colors, Run run, PackedColor color);
    void (*paint_checker)(PackedColor *colors, Run run, PackedColor color, const Mapping *checker,
                          const float *inverse_depths, int y);
    void (*paint_sky)(PackedColor *colors, Run run, const SkyRow *sky);

    // Fills a row of an image, and nothing past its end. It leaves only sky in the buffer's row,
    // which costs far less while that is in the cache. Either of `rgb` and `depth` may be NULL.
    void (*finish_row)(const PackedColor *colors, Row row, int width, uint8_t *rgb,
                       uint16_t *depth);
} Kernels;

static inline Row visibility_row(const Visibility *buffer, int y)
{
    size_t start = (size_t)y * buffer->row_stride;
    return (Row){buffer->first_row.inverse_depths + start, buffer->first_row.tags + start};
}

static inline DepthSlope depth_slope(const Coverage *coverage, DepthPlane plane)
{
    return (DepthSlope){plane, lesser(coverage->farthest, 1 / VIEW_NEAR_CM),
                        lesser(coverage->nearest, 1 / VIEW_NEAR_CM)};
}

// From the far end the ramp only adds, and so a float loses nothing to cancellation.
static inline DepthRamp depth_ramp(const DepthSlope *slope, Run run, int y)
{
    const DepthPlane *plane = &slope->plane;
    int far_x = plane->per_x > 0 ? run.left : run.right - 1;
    double start =
        clamp(plane->first + plane->per_y * y + plane->per_x * far_x, slope->low, slope->high);
    return (DepthRamp){(float)start, (float)far_x, (float)plane->per_x, (float)slope->high};
}

// The near plane is many units away, so a surface never rounds to 0.
static inline uint16_t encode_depth(float inverse_depth)
{
    if (inverse_depth == 0)
        return 0;
    float units = DEPTH_UNITS_PER_CM / inverse_depth + 0.5f;
    return (uint16_t)MIN(units, DEPTH_UNITS_MAX);
}

// Of two flush faces, the older actor's is seen, and then the one that is seen from the front.
static inline bool face_wins_tie(const Face *face, const Face *other)
{
    return 2 * face->owner + face->is_back < 2 * other->owner + other->is_back;
}

// Writes the tag and the depth, unless what is there hides them.
static inline void draw_pixel(Row row, int x, float inverse_depth, Tag tag, const Face *faces)
{
    float old = row.inverse_depths[x];
    if (inverse_depth * DEPTH_TIE_FACTOR > old ||
        (inverse_depth >= old * DEPTH_TIE_FACTOR &&
         face_wins_tie(&faces[tag / 2], &faces[row.tags[x] / 2]))) {
        row.inverse_depths[x] = inverse_depth;
        row.tags[x] = tag;
    }
}

// The SIMD kernels leave ties to this.
void draw_run_portably(Row row, Run run, DepthRamp ramp, Tag tag, const Face *faces);

extern const Kernels KERNELS_PORTABLE, KERNELS_AVX2, KERNELS_AVX512, KERNELS_WASM128;

// Texturing and smooth shading. Textures are mipmapped, with bilinear filtering.

// A place in a texture is measured in this many steps to a texel.
#define TEXEL_STEP_BITS 8
#define TEXEL_STEPS (1 << TEXEL_STEP_BITS)
// A footprint of 2^(n - 1/2) to 2^(n + 1/2) texels reads level n. Adding this to the bits of its
// square leaves n in the highest byte.
#define MIP_LEVEL_BIAS (-(126 << 23))

// What paint_material needs to know of each pixel in a row.
typedef struct Samples {
    float u[IMAGE_SIDE_MAX + ROW_PADDING], v[IMAGE_SIDE_MAX + ROW_PADDING];
    float footprints_squared[IMAGE_SIDE_MAX + ROW_PADDING]; // the pixel's longer side, in texels
    float facings[IMAGE_SIDE_MAX + ROW_PADDING];            // the cosine of the angle to the sun
} Samples;

typedef struct Emission {
    PackedColor color;      // 0 for none
    const Texture *texture; // or NULL
} Emission;

// One material of one actor, under the scene's light.
typedef struct ShadedMaterial {
    const Texture *texture; // or NULL
    Color color;
    PackedColor sunlit, shaded, far_side; // the colour when its facing is 1, 0 and -1
    Emission emissions[2];                // the actor's, and that of its mesh
} ShadedMaterial;

// Takes `weight` parts in 256 of `to`. It rounds, since the errors of several would add up.
static inline PackedColor color_blend(PackedColor from, PackedColor to, uint32_t weight)
{
    uint32_t red_and_blue = (from & RED_AND_BLUE) * (256 - weight) + (to & RED_AND_BLUE) * weight;
    uint32_t green = (from & GREEN) * (256 - weight) + (to & GREEN) * weight;
    return ((red_and_blue + 0x00800080) >> 8 & RED_AND_BLUE) | ((green + 0x8000) >> 8 & GREEN);
}

static inline PackedColor material_lit_color(const ShadedMaterial *material, float facing)
{
    float weight = fabsf(facing) * 256;
    return color_blend(material->shaded, facing > 0 ? material->sunlit : material->far_side,
                       (uint32_t)MIN(weight, 255.0f));
}

// The first step is for a run of one face. The second is for a run of one material, which is long
// even where each face is a pixel. Both may spill over the end of the run.
typedef struct TexturingKernels {
    // In shadow, every facing is made negative.
    void (*sample_face)(Samples *samples, Run run, const Mapping *mapping, const Gradient *facing,
                        bool is_shadowed, const float *inverse_depths, int y);
    // Unless the texture repeats, its edges carry on outward.
    void (*paint_material)(PackedColor *colors, Run run, const ShadedMaterial *material,
                           bool repeats, const Samples *samples);
} TexturingKernels;

extern const TexturingKernels TEXTURING_KERNELS_PORTABLE, TEXTURING_KERNELS_AVX2,
    TEXTURING_KERNELS_AVX512, TEXTURING_KERNELS_WASM128;
