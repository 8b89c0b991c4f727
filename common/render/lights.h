// The lights of one image, and which casters each of them can reach.
#pragma once

#include "common/render/light_kernels.h"

// The lamps of an image are taken from near to far, until one would pass these sums. They bound the
// time of an image. The nearest lamp is always drawn, and costs at most about what the sun does.
#define LAMP_CASTERS_MAX 8192
#define LAMP_MESH_TRIANGLES_MAX 8388608

// An actor that holds a lamp does not block it, if it is emissive or no longer than this. Nor do a
// mesh's emissive triangles within half as far of the lamp.
#define LAMP_SHADE_CM 100.0

// The sun or a lamp.
typedef struct ShadowLight {
    const Actor *lamp; // NULL for the sun
    Vec3 sun_direction;
    size_t first_caster, caster_count; // in Lights.reached
    double distance_squared;           // from the eye to a lamp
} ShadowLight;

// Scratch memory. A zeroed one is empty.
typedef struct Lights {
    bool has_lamps;  // switched on, anywhere in the scene
    bool has_meshes; // among the casters
    Array(Caster) casters;
    ShadowLight sun;
    Array(ShadowLight) lamps;
    Array(uint32_t) reached; // indices of casters, for each light in turn
} Lights;

struct VisibilityBuffer;

// Lists the casters, and the lamps whose reach is in view.
void lights_gather(Lights *lights, struct VisibilityBuffer *vis_buffer, const Scene *scene);
// Keeps the lamps that reach what is seen, as far as the limits allow, and lists their casters.
void lights_choose_lamps(Lights *lights, Vec3 eye_cm, const FloatBounds *seen);

LightSource light_source_of(const ShadowLight *light, Vec3 eye_cm);
// All but its `lit`. Like the sun, a lamp of intensity 1 adds what the ambient light lacks of 1.
Lamp lamp_of(const Actor *actor, Vec3 eye_cm, Vec3 ambient);

size_t lights_bytes(const Lights *lights);
void lights_free(Lights *lights);
