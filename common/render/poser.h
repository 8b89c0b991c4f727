// Actors as they are drawn in one image: an animated mesh in its pose, and the figure in place of
// the mesh `pawn`. Each is posed at most once, and only when a pass asks for it.
#pragma once

#include "common/model/versions.h"
#include "common/scene/animation.h"
#include "common/scene/scene.h"

// Of all the posed actors of a scene, with 8 more for each joint and bone. Those of later ids are
// drawn at rest. It bounds a renderer's memory.
#define POSED_TRIANGLES_MAX 4194304

// Scratch memory. A zeroed one is empty.
typedef struct Poser {
    const Scene *scene;
    const Mesh *figure_stands_for; // or NULL
    bool is_listed;
    Array(struct PosedActor *) actors; // by rising slot; those past `count` are spare
    size_t count;
    Array(Pose) poses;
} Poser;

// The scene must not change until the last use of what the functions below return.
void poser_start(Poser *poser, const Scene *scene, int32_t render_version);
size_t poser_bytes(const Poser *poser);
void poser_free(Poser *poser);

// Each of these takes an actor of the scene itself.

// Whether it may be drawn in another shape than its mesh's, which may differ in every frame.
static inline bool poser_moves(const Poser *poser, const Actor *actor)
{
    return actor->mesh == poser->figure_stands_for ||
           (actor->mesh->rig &&
            !animation_is_at_rest(&actor->animation, poser->scene->clock_frames));
}

const Bounds *poser_find_bounds(Poser *poser, const Actor *actor);
const Actor *poser_skin(Poser *poser, const Actor *actor);

// A box in the world that holds it as it is drawn. It moves no vertex, so cull with this first.
static inline const Bounds *poser_bounds(Poser *poser, const Actor *actor)
{
    return poser_moves(poser, actor) ? poser_find_bounds(poser, actor) : &actor->bounds;
}

// The actor itself, or a copy with the posed mesh and its bounds, which lasts until poser_start. A
// triangle has the same index in every pose.
static inline const Actor *poser_actor(Poser *poser, const Actor *actor)
{
    return poser_moves(poser, actor) ? poser_skin(poser, actor) : actor;
}
