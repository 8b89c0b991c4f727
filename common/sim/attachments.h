// Actors that follow a parent: another actor, or a pawn's eye. A child keeps its location and
// rotation in the parent's axes, has its own scale, and is destroyed with the parent.
#pragma once

#include "common/base/array.h"
#include "common/model/actor.h"
#include "common/scene/snapshot.h"

#define ATTACHMENTS_MAX 1024
// Of parents above one actor.
#define ATTACHMENT_DEPTH_MAX 16

struct World;

typedef struct Parent {
    ActorId actor; // ACTOR_NONE for a pawn's eye
    PawnId pawn;
} Parent;

typedef struct Attachment {
    ActorId child;
    Parent parent;
    Pose offset;             // in the parent's axes
    Pose parent_pose;        // when the child last followed it
    uint32_t withheld_flags; // taken from the child until it is detached
} Attachment;

typedef Array(Attachment) Attachments; // by rising child

// Returns NULL if the actor has no parent.
Attachment *attachment_find(const struct World *world, ActorId child);
// Returns why that cannot be the child's parent, or NULL. The child is ACTOR_NONE if it is yet to
// be spawned. This takes time in proportion to the number of attachments, unless it is.
const char *attachment_check(const struct World *world, ActorId child, Parent parent);
// Where something is that has this offset from the parent.
Pose attachment_place(struct World *world, Parent parent, Pose offset);
// The child stays where it is. Call attachment_check first.
void attachment_add(struct World *world, ActorId child, Parent parent);
void attachment_remove(struct World *world, ActorId child);

// Brings one actor up to date with its parents, if it has any.
void attachment_follow(struct World *world, ActorId child);
// After a move of the child's own, which changes its offset. It must have been up to date before.
void attachment_keep_pose(struct World *world, ActorId child);
// Brings all up to date, and destroys those whose parents are gone.
void attachments_follow(struct World *world);
