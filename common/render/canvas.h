// The visibility buffer: for each pixel, which face is nearest and how near. The passes that fill
// it and paint it are declared here too, in the order that they run.
#pragma once

#include "common/render/look.h"
#include "common/render/raster.h"

// Floors of one height. Their faces have tags from `first_tag` up to `end_tag`; any other face in
// that range looks the same in shadow.
typedef struct Level {
    Bounds bounds; // shadows fall on its top
    Tag first_tag, end_tag;
} Level;

// An actor that may be in view, and when it is drawn.
typedef struct Turn {
    ActorId actor;
    double floor_cm; // the height of its top if it is a floor below the eye, or else infinity
    double distance_squared;
} Turn;

// Only the faces that end up in the picture are given a look. A dense mesh has too many to keep, so
// each shares a slot with others, and its look is worked out again if it was displaced.
#define LOOK_SLOT_COUNT 1024

typedef struct Painter {
    uint32_t slot_faces[LOOK_SLOT_COUNT];
    FaceLook slot_looks[LOOK_SLOT_COUNT];
    int run_ends[IMAGE_SIDE_MAX + ROW_PADDING];
    Samples samples;
    PackedColor colors[IMAGE_SIDE_MAX + ROW_PADDING];
} Painter;

typedef struct Canvas {
    const Kernels *kernels;
    const TexturingKernels *texturing;
    int32_t render_version;
    View view;
    Visibility buffer; // over the next two
    Array(float) inverse_depths;
    Array(Tag) tags;
    RayLengths ray_lengths;
    Array(Face) faces; // the first stands for the sky
    Array(Level) levels;
    Array(Turn) turns;
    Array(ActorView) actor_views; // by segment; only those of actors with a face are set
    Array(Coat) coats;
    Rasteriser rasteriser;
    Painter painter;
} Canvas;

// The buffer holds nothing but sky: it is new, or canvas_paint has left it so.
void canvas_start(Canvas *canvas, View view);
// Whether the actor is the body of the pawn that is looking, which is not drawn.
bool canvas_is_own_body(const Canvas *canvas, const Actor *actor);
void canvas_choose_turns(Canvas *canvas, const Scene *scene);
void canvas_draw_actors(Canvas *canvas, const Scene *scene);
void canvas_draw_shadows(Canvas *canvas, const Scene *scene);
void canvas_paint_segments(const Canvas *canvas, uint16_t *segments);
void canvas_paint(Canvas *canvas, const Sky *sky, Image *image);

void canvas_free(Canvas *canvas);
