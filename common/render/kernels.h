// The loops over pixels, each along part of one row. They are all that differs between the paths.
// Every version does the same IEEE 754 operations in the same order, and so gives the same bits.
#pragma once

#include <stdint.h>

#include "common/render/image.h"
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

// What a pixel shows: twice the index of a face, plus TAG_SHADOWED.
typedef uint32_t Tag;
#define TAG_SKY 0u
#define TAG_SHADOWED 1u

// The columns from `left` up to `right`, at least one.
typedef struct Run {
    int left, right;
} Run;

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

// One coordinate of the pattern, in squares. At pixel (x, y) it is
// at_eye + (first + per_y * y + per_x * x) * depth_cm.
typedef struct CheckerAxis {
    float at_eye, first, per_x, per_y;
} CheckerAxis;

typedef struct Checker {
    CheckerAxis u, v;
    float inverse_depth_per_x, inverse_depth_per_y;
} Checker;

// The sky along a row. Pixel x looks along a ray whose length squared is (x - centre_x)^2 +
// centre_length_squared, and takes rise * gain / (rise + softness * length) of `far_color`.
typedef struct SkyRow {
    PackedColor horizon_color, far_color;
    float centre_x, centre_length_squared;
    float rise, gain, softness;
} SkyRow;

typedef struct Kernels {
    // Writes the tag and the depth wherever the ramp is nearer than what is there.
    void (*draw_face)(Row row, Run run, const DepthRamp *ramp, Tag tag);
    // Marks the pixels whose tags lie from `first` up to `end`.
    void (*draw_shadow)(Tag *tags, Run run, Tag first, Tag end);
    // The first column of the run whose tag differs from the one at its left end, or run.right.
    int (*find_change)(const Tag *tags, Run run);

    void (*paint_plain)(PackedColor *colors, Run run, PackedColor color);
    void (*paint_checker)(PackedColor *colors, Run run, PackedColor color, const Checker *checker,
                          const float *inverse_depths, int y);
    void (*paint_sky)(PackedColor *colors, Run run, const SkyRow *sky);

    // Fills a row of an image, and nothing past its end.
    void (*store_row)(const PackedColor *colors, const float *inverse_depths, int width,
                      uint8_t *rgb, uint16_t *depth);
} Kernels;

extern const Kernels KERNELS_PORTABLE;
#ifdef __x86_64__
extern const Kernels KERNELS_AVX2;
#endif
