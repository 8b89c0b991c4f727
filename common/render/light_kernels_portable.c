// The light kernels in plain C, a pixel at a time. This file defines the pixels.
#include "common/render/light_kernels.h"

static inline float dot(const float a[3], const float b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline float gradient_at(const Gradient *gradient, int x, int y, float depth_cm)
{
    return gradient->at_eye +
           (gradient->first + gradient->per_y * (float)y + gradient->per_x * (float)x) * depth_cm;
}

// NaN gives `low`.
static inline float clamp_float(float value, float low, float high)
{
    value = MAX(value, low);
    return MIN(value, high);
}

static inline uint32_t channel_of(PackedColor color, int channel)
{
    return color >> 8 * channel & 0xff;
}

static inline PackedColor multiply(PackedColor color, const float factors[3])
{
    PackedColor product = 0;
    for (int i = 0; i < 3; i++)
        product |= (PackedColor)clamp_float((float)channel_of(color, i) * factors[i] + 0.5f, 0, 255)
                   << 8 * i;
    return product;
}

static void tint_run(PackedColor *colors, Run run, const Gradient tint[3],
                     const float *inverse_depths, int y)
{
    for (int x = run.left; x < run.right; x++) {
        float depth_cm = 1 / inverse_depths[x], factors[3];
        for (int i = 0; i < 3; i++)
            factors[i] = clamp_float(gradient_at(&tint[i], x, y, depth_cm), 0, 1);
        colors[x] = multiply(colors[x], factors);
    }
}

static void paint_normals(PackedNormal *normals, Run run, const Gradient normal[3],
                          const float *inverse_depths, int y)
{
    for (int x = run.left; x < run.right; x++) {
        float depth_cm = 1 / inverse_depths[x], vector[3];
        for (int axis = 0; axis < 3; axis++)
            vector[axis] = gradient_at(&normal[axis], x, y, depth_cm);
        normals[x] = normal_pack(vector);
    }
}

static inline float inverse_root(float value)
{
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = ROOT_GUESS_BITS - (bits >> 1);
    float guess;
    memcpy(&guess, &bits, sizeof guess);
    return guess * ROOT_STEP_GAIN * (ROOT_STEP_OFFSET - value * guess * guess);
}

static inline float lamp_strength(const Lamp *lamp, const float point[3], const float normal[3])
{
    float to_lamp[3];
    for (int axis = 0; axis < 3; axis++)
        to_lamp[axis] = lamp->position[axis] - point[axis];
    float distance_squared = dot(to_lamp, to_lamp);
    float inverse_distance = inverse_root(distance_squared);
    float falloff = MAX(1 - distance_squared * lamp->inverse_radius_squared, 0.0f);
    float cosine = MAX(dot(normal, to_lamp) * (1 / NORMAL_LENGTH) * inverse_distance, 0.0f);
    float strength = falloff * falloff * cosine * (2 - cosine);
    if (!lamp->is_spot)
        return strength;
    // A narrow cone needs the exact distance.
    float cone = dot(lamp->cone.slope, to_lamp) / sqrtf(distance_squared) + lamp->cone.offset;
    return strength * clamp_float(cone, 0, 1);
}

static inline PackedColor apply_light(PackedColor color, const float light[3])
{
    PackedColor product = 0;
    for (int i = 0; i < 3; i++) {
        uint32_t factor = (uint32_t)MIN(light[i], LIGHT_MAX);
        product |= MIN((channel_of(color, i) * factor + LIGHT_ONE / 2) >> LIGHT_BITS, 255u)
                   << 8 * i;
    }
    return product;
}

static void light_row(PackedColor *colors, const PackedNormal *normals, Row row, int width, int y,
                      const SceneLight *light)
{
    const ViewRays *rays = &light->rays;
    for (int x = 0; x < width; x++) {
        if (row.tags[x] == TAG_SKY)
            continue;
        float depth_cm = 1 / row.inverse_depths[x], point[3], normal[3], total[3];
        for (int axis = 0; axis < 3; axis++) {
            point[axis] =
                (rays->first[axis] + rays->per_x[axis] * (float)x + rays->per_y[axis] * (float)y) *
                depth_cm;
            normal[axis] = (float)(int32_t)(normals[x] << axis * NORMAL_BITS & ~0u << NORMAL_SHIFT);
        }
        float facing = dot(light->sun_direction, normal);
        if (row.tags[x] & TAG_SHADOWED)
            facing = -fabsf(facing);
        for (int i = 0; i < 3; i++)
            total[i] = light->ambient[i] +
                       (0 < facing ? light->sunlit_gain[i] : light->far_side_gain[i]) * facing;

        int tile = y / TILE_HEIGHT * light->tiles_across + x / TILE_WIDTH;
        for (LampSet set = light->tile_lamps[tile]; set; set &= set - 1) {
            const Lamp *lamp = &light->lamps[__builtin_ctz(set)];
            if (!(lamp->lit[tile].rows[y % TILE_HEIGHT] >> x % TILE_WIDTH & 1))
                continue;
            float strength = lamp_strength(lamp, point, normal);
            for (int i = 0; i < 3; i++)
                total[i] += lamp->color[i] * strength;
        }
        colors[x] = apply_light(colors[x], total);
    }
}

static void emit_run(PackedColor *colors, Run run, const PackedColor *emission)
{
    for (int x = run.left; x < run.right; x++) {
        PackedColor brighter = 0;
        for (int i = 0; i < 3; i++)
            brighter |= MAX(channel_of(colors[x], i), channel_of(emission[x], i)) << 8 * i;
        colors[x] = brighter;
    }
}

static void fog_row(PackedColor *colors, const float *inverse_depths, int width, const FogRow *fog)
{
    for (int x = 0; x < width; x++) {
        if (inverse_depths[x] == 0)
            continue;
        uint32_t weight = (uint32_t)clamp_float(
            fog->lengths[x] / inverse_depths[x] * fog->gain - fog->offset, 0, 256);
        PackedColor mixed = 0;
        for (int i = 0; i < 3; i++)
            mixed |=
                (channel_of(colors[x], i) * (256 - weight) + channel_of(fog->color, i) * weight) >>
                8 << 8 * i;
        colors[x] = mixed;
    }
}

const LightKernels LIGHT_KERNELS_PORTABLE = {tint_run, paint_normals, light_row, emit_run, fog_row};
