#include "common/render/cutout.h"

// Where a UV lies along one axis of a texture: two texels, and the second's weight out of
// TEXEL_STEPS.
typedef struct TexelPair {
    int32_t first;
    uint32_t weight;
} TexelPair;

static bool has_holes(const MeshMaterial *material)
{
    return material->alpha_cutoff > 0 && material->texture && material->texture->has_alpha;
}

bool cutout_may_apply(const Actor *actor)
{
    const Mesh *mesh = actor->mesh;
    for (uint32_t i = 0; !actor->material.texture && i < mesh->material_count; i++)
        if (has_holes(&mesh->materials[i]))
            return true;
    return false;
}

bool cutout_of(const Mesh *mesh, uint32_t triangle, Cutout *cutout)
{
    const Surface *surface = &mesh->surfaces[triangle];
    *cutout = (Cutout){&mesh->materials[surface->material], surface->uvs};
    return surface->has_uvs && has_holes(cutout->material);
}

// MAX and MIN turn NaN into their second argument. Beyond 2^23 a float has no fraction, and within
// that a conversion finds the floor far sooner than floorf does without SSE4.
__attribute__((always_inline)) static inline TexelPair find_texels(float coordinate, int32_t side,
                                                                   bool clamps)
{
    if (!(coordinate >= 0 && coordinate < 1)) {
        coordinate = MAX(coordinate, clamps ? 0 : -0x1p23f);
        coordinate = MIN(coordinate, clamps ? 1 : 0x1p23f);
        if (!clamps) {
            coordinate -= (float)(int32_t)coordinate;
            coordinate += (float)(coordinate < 0);
        }
    }
    int32_t length = side * TEXEL_STEPS;
    int32_t place = (int32_t)(coordinate * (float)length) - TEXEL_STEPS / 2;
    if (clamps)
        place = MIN(MAX(place, 0), length - TEXEL_STEPS);
    else if (place < 0)
        place += length;
    return (TexelPair){place >> TEXEL_STEP_BITS, (uint32_t)place % TEXEL_STEPS};
}

static inline uint32_t blend_alpha(const PackedColor pair[2], uint32_t weight)
{
    return (pair[0] >> 24) * (TEXEL_STEPS - weight) + (pair[1] >> 24) * weight;
}

// A copy of what the test needs, which the compiler can keep in registers while pixels are written.
typedef struct AlphaTest {
    const PackedColor *texels;
    int32_t width, height;
    uint32_t cutoff; // out of 255 * TEXEL_STEPS^2
    bool clamps;
} AlphaTest;

static inline AlphaTest alpha_test_of(const MeshMaterial *material)
{
    const Texture *texture = material->texture;
    return (AlphaTest){texture->texels, texture->width, texture->height,
                       (uint32_t)material->alpha_cutoff * TEXEL_STEPS * TEXEL_STEPS,
                       material->clamps};
}

// With bilinear filtering, so that a hole's edge is smooth from close by.
__attribute__((always_inline)) static inline bool is_hole_at(AlphaTest test, float u, float v)
{
    TexelPair across = find_texels(u, test.width, test.clamps);
    TexelPair down = find_texels(v, test.height, test.clamps);
    const PackedColor *upper = &test.texels[down.first * (test.width + 1) + across.first];
    uint32_t alpha = blend_alpha(upper, across.weight) * (TEXEL_STEPS - down.weight) +
                     blend_alpha(upper + test.width + 1, across.weight) * down.weight;
    return alpha < test.cutoff;
}

bool cutout_is_hole(const Cutout *cutout, float second, float third)
{
    const Uv *uvs = cutout->uvs;
    return is_hole_at(alpha_test_of(cutout->material),
                      uvs[0].u + (uvs[1].u - uvs[0].u) * second + (uvs[2].u - uvs[0].u) * third,
                      uvs[0].v + (uvs[1].v - uvs[0].v) * second + (uvs[2].v - uvs[0].v) * third);
}

void cutout_draw_face(const Cutout *cutout, const Barycentrics *shares, const Visibility *buffer,
                      const Coverage *coverage, DepthPlane depth, Tag tag, const Face *faces)
{
    const Uv *uvs = cutout->uvs;
    AlphaTest test = alpha_test_of(cutout->material);
    Gradient u = gradient_between(shares, uvs[0].u, uvs[1].u, uvs[2].u);
    Gradient v = gradient_between(shares, uvs[0].v, uvs[1].v, uvs[2].v);
    DepthSlope slope = depth_slope(coverage, depth);
    for (int y = coverage->top; y < coverage->bottom; y++) {
        Run run = {coverage->left[y], coverage->right[y]};
        if (run.left >= run.right)
            continue;
        Row row = visibility_row(buffer, y);
        DepthRamp ramp = depth_ramp(&slope, run, y);
        float first_u = u.first + u.per_y * (float)y, first_v = v.first + v.per_y * (float)y;
        for (int x = run.left; x < run.right; x++) {
            float inverse_depth = ramp.start + ramp.per_x * ((float)x - ramp.start_x);
            inverse_depth = MIN(inverse_depth, ramp.limit);
            if (inverse_depth < row.inverse_depths[x] * DEPTH_TIE_FACTOR)
                continue;
            float depth_cm = 1 / inverse_depth;
            if (!is_hole_at(test, u.at_eye + (first_u + u.per_x * (float)x) * depth_cm,
                            v.at_eye + (first_v + v.per_x * (float)x) * depth_cm))
                draw_pixel(row, x, inverse_depth, tag, faces);
        }
    }
}
