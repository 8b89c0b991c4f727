// The visibility buffer: for each pixel, which face is nearest and how near. The passes that fill
// it and paint it are declared here too, in the order that they run.
#pragma once

#include "common/render/box_kernels.h"
#include "common/render/poser.h"
#include "common/render/raster.h"
#include "common/render/shading.h"
#include "common/render/shadows.h"

// Only in version 1: floors of one height. Their faces have tags from `first_tag` up to `end_tag`;
// any other face in that range looks the same in shadow.
typedef struct FloorLevel {
    Bounds bounds; // shadows fall on its top
    Tag first_tag, end_tag;
} FloorLevel;

// An actor that may be in view, and when it is drawn.
typedef struct DrawItem {
    int32_t slot;
    double floor_cm; // the height of its top if it is a floor below the eye, or else infinity
    double distance_squared;
} DrawItem;

// Only the faces that end up in the image are shaded. A dense mesh has too many to keep, so their
// shading is in a direct-mapped cache.
#define SHADING_CACHE_SLOTS 1024

typedef struct ResolveScratch {
    uint32_t slot_faces[SHADING_CACHE_SLOTS];
    FaceShading slot_shadings[SHADING_CACHE_SLOTS];
    int run_ends[IMAGE_SIDE_MAX + ROW_PADDING];
    Samples samples;
    _Alignas(CACHE_LINE_BYTES) PackedColor colors[IMAGE_SIDE_MAX + ROW_PADDING];
    PackedColor emission[IMAGE_SIDE_MAX + ROW_PADDING];
    PackedNormal normals[IMAGE_SIDE_MAX + ROW_PADDING];
    AtlasSamples atlas_samples;
} ResolveScratch;

typedef struct VisibilityBuffer {
    const Kernels *kernels;
    const BoxKernels *boxes;
    const AtlasKernels *atlas;
    const TexturingKernels *texturing;
    const LightKernels *lighting;
    LightModel light_model;
    int32_t render_version;
    View view;
    PixelRays rays;       // of the view
    double corner_cosine; // of the angle between its axis and its corners
    float *band_depths;   // see BoxKernels; they follow the buffer's inverse depths
    Visibility buffer;    // over the next two
    Array(float) inverse_depths;
    Array(Tag) tags;
    RayLengths ray_lengths;
    Array(Face) faces; // the first stands for the sky
    Array(FloorLevel) levels;
    Array(DrawItem) draw_order;
    Array(ActorView) actor_views; // by owner; only those of actors with a face are set
    Array(ShadedMaterial) materials;
    Poser poser;
    Shadows shadows;
    Rasteriser rasteriser;
    ResolveScratch *scratch; // within the next, once an image is resolved
    void *scratch_memory;
} VisibilityBuffer;

// A vector that straddles two cache lines costs twice as much, so rows start on a line.
static inline void *next_cache_line(void *memory)
{
    return (char *)memory + -(uintptr_t)memory % CACHE_LINE_BYTES;
}

// The buffer holds nothing but sky: it is new, or has been resolved or cleared.
void visibility_buffer_start(VisibilityBuffer *vis_buffer, View view);
// Whether the actor is the body of the pawn that is looking, which is not drawn.
bool visibility_buffer_is_own_body(const VisibilityBuffer *vis_buffer, const Actor *actor);
// Whether the actor is drawn, if it is in view.
bool visibility_buffer_draws(const VisibilityBuffer *vis_buffer, const Actor *actor);
void visibility_buffer_sort_actors(VisibilityBuffer *vis_buffer, const Scene *scene);
void visibility_buffer_draw_actors(VisibilityBuffer *vis_buffer, const Scene *scene);
// A part of that, for a box that is no nearer than the distance. Returns whether it added a face.
bool visibility_buffer_draw_box(VisibilityBuffer *vis_buffer, const Actor *actor, uint16_t owner,
                                double distance_cm);
void visibility_buffer_trace_shadows(VisibilityBuffer *vis_buffer, const Scene *scene);
// In its place, for version 1.
void visibility_buffer_draw_planar_shadows(VisibilityBuffer *vis_buffer, const Scene *scene);
// Fills RGB and depth, either of which the image may lack. Only RGB needs the shadows. It waits on
// little memory, so meanwhile it prefetches a scene, if it is given one.
void visibility_buffer_resolve(VisibilityBuffer *vis_buffer, const Sky *sky,
                               const Scene *prefetched, Image *image);
// In its place, if neither is wanted.
void visibility_buffer_clear(VisibilityBuffer *vis_buffer);

// What its arrays take.
size_t visibility_buffer_bytes(const VisibilityBuffer *vis_buffer);
void visibility_buffer_free(VisibilityBuffer *vis_buffer);
