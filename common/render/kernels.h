// The loops over vertices and over the pixels of a row. They are all that differs between the
// paths. Every version does the same IEEE 754 operations in the same order, and so gives the same
// bits.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/memory.h"
#include "common/render/coverage.h"
#include "common/scene/texture.h"

// A row of scratch memory has this many spare pixels at its end. A kernel may read them, and one
// that paints may spill over the end of its run, so runs are painted from left to right.
#define ROW_PADDING 8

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

// A place in a texture is measured in this many steps to a texel.
#define TEXEL_STEP_BITS 8
#define TEXEL_STEPS (1 << TEXEL_STEP_BITS)
// A footprint of 2^(n - 1/2) to 2^(n + 1/2) texels reads level n. Adding this to the bits of its
// square leaves n in the highest byte.
#define LEVEL_BIAS (-(126 << 23))

// What a pixel shows: twice the index of a face, plus TAG_SHADOWED.
typedef uint32_t Tag;
#define TAG_SKY 0u
#define TAG_SHADOWED 1u

// A flat piece of an actor: a triangle, and any that follow it in the same plane and look the same.
typedef struct Face {
    uint32_t triangle;
    uint16_t segment;
    bool is_back; // seen from behind
    float inverse_depth_per_x, inverse_depth_per_y;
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

// What paint_coat needs to know of each pixel in a row.
typedef struct Samples {
    float u[IMAGE_SIDE_MAX + ROW_PADDING], v[IMAGE_SIDE_MAX + ROW_PADDING];
    float footprints_squared[IMAGE_SIDE_MAX + ROW_PADDING]; // the pixel's longer side, in texels
    float facings[IMAGE_SIDE_MAX + ROW_PADDING];            // the cosine of the angle to the sun
} Samples;

// One material of one actor, under the scene's light.
typedef struct Coat {
    const Texture *texture; // or NULL
    Color color;
    PackedColor sunlit, shaded, far_side; // the colour when its facing is 1, 0 and -1
} Coat;

// The sky along a row. Pixel x looks along a ray whose length squared is (x - centre_x)^2 +
// centre_length_squared, and takes rise * gain / (rise + softness * length) of `far_color`.
typedef struct SkyRow {
    PackedColor horizon_color, far_color;
    float centre_x, centre_length_squared;
    float rise, gain, softness;
} SkyRow;

typedef struct Kernels {
    void (*project)(const Projection *projection, const Vec3 *vertices, uint32_t count,
                    ScreenPoint *points);

    // Writes the tag and the depth wherever the ramp is nearer than what is there, or wins a tie.
    void (*draw_face)(Row row, Run run, const DepthRamp *ramp, Tag tag, const Face *faces);
    // Whether any pixel of the patch is farther than `inverse_depth`.
    bool (*has_farther)(const float *inverse_depths, size_t row_stride, Patch patch,
                        float inverse_depth);
    // Whether draw_shadow would change any pixel of the patch.
    bool (*has_sunlit)(const Tag *tags, size_t row_stride, Patch patch, Tag first, Tag end);
    // Marks the pixels whose tags lie from `first` up to `end`.
    void (*draw_shadow)(Tag *tags, Run run, Tag first, Tag end);
    // Lists where each run of one tag ends, and returns how many there are.
    int (*find_runs)(const Tag *tags, int width, int *ends);

    void (*paint_plain)(PackedColor *colors, Run run, PackedColor color);
    void (*paint_checker)(PackedColor *colors, Run run, PackedColor color, const Mapping *checker,
                          const float *inverse_depths, int y);
    void (*paint_sky)(PackedColor *colors, Run run, const SkyRow *sky);

    // Textures and smooth light take two steps. The first is for a run of one face. The second is
    // for a run of one coat, which is long even where each face is a pixel.
    void (*sample_face)(Samples *samples, Run run, const Mapping *mapping, const Gradient *facing,
                        const float *inverse_depths, int y);
    void (*paint_coat)(PackedColor *colors, Run run, const Coat *coat, bool repeats,
                       const Samples *samples);

    // Fills a row of an image, and nothing past its end.
    void (*store_row)(const PackedColor *colors, const float *inverse_depths, int width,
                      uint8_t *rgb, uint16_t *depth);
} Kernels;

// Of two flush faces, the older actor's is seen, and then the one that is seen from the front.
static inline bool face_wins_tie(const Face *face, const Face *other)
{
    return 2 * face->segment + face->is_back < 2 * other->segment + other->is_back;
}

// The portable draw_face.
static inline void draw_pixels(Row row, Run run, const DepthRamp *ramp, Tag tag, const Face *faces)
{
    for (int x = run.left; x < run.right; x++) {
        float inverse_depth = ramp->start + ramp->per_x * ((float)x - ramp->start_x);
        inverse_depth = MIN(inverse_depth, ramp->limit);
        float old = row.inverse_depths[x];
        if (inverse_depth * DEPTH_TIE_FACTOR > old ||
            (inverse_depth >= old * DEPTH_TIE_FACTOR &&
             face_wins_tie(&faces[tag / 2], &faces[row.tags[x] / 2]))) {
            row.inverse_depths[x] = inverse_depth;
            row.tags[x] = tag;
        }
    }
}

extern const Kernels KERNELS_PORTABLE;
#ifdef __x86_64__
extern const Kernels KERNELS_AVX2;
#endif
