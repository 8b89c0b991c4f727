#include "common/sim/world_physics.h"

#include "common/base/text.h"
#include "common/sim/grab.h"
#include "common/sim/ground.h"
#include "common/sim/movement.h"
#include "common/sim/overlap.h"
#include "common/sim/world_actors.h"

#define PAWN_MASS_KG 80.0
// It slides 100 kg at the default friction.
#define PAWN_PUSH_FORCE_KG_CM_S2 60000.0
#define SHOT_IMPULSE_KG_CM_S 2000.0
// A light body gets a smaller impulse.
#define SHOT_SPEED_MAX_CM_S 800.0
// A body is destroyed this far below the height at which a pawn has fallen.
#define LOST_DEPTH_CM 10000.0
#define TRAPPED_DEPTH_CM 20.0
// It hardly slows a pawn that runs into it.
#define LIGHT_MASS_MAX_KG 10.0

static BodyShape shape_of(const Mesh *mesh)
{
    static const BodyShape SHAPES[] = {[SHAPE_TRIANGLES] = BODY_HULL,
                                       [SHAPE_SPHERE] = BODY_SPHERE,
                                       [SHAPE_CAPSULE] = BODY_CAPSULE,
                                       [SHAPE_CYLINDER] = BODY_CYLINDER};
    return mesh == &MESH_BOX ? BODY_BOX : SHAPES[mesh->shape];
}

static bool add_matter(Physics *physics, ActorId id, const Actor *actor, const Matter *matter,
                       Error *error)
{
    if (matter->mass_kg == 0)
        return physics_set_surface(physics, id, matter->friction, matter->restitution, error);
    BodyDefinition body = {.shape = shape_of(actor->mesh),
                           .mesh = actor->mesh,
                           .size_cm = actor->stretch,
                           .pose = actor->pose,
                           .velocity = {matter->velocity_cm_s},
                           .mass_kg = matter->mass_kg,
                           .friction = matter->friction,
                           .restitution = matter->restitution};
    return physics_add_body(physics, id, &body, error);
}

bool world_prepare_matter(World *world, Actor *actor, const Matter *matter, Error *error)
{
    if (!world->physics)
        world->physics = physics_create();
    if (!add_matter(world->physics, world_next_actor_id(world), actor, matter, error))
        return false;
    if (matter->mass_kg != 0)
        actor->flags |=
            ACTOR_DYNAMIC | (matter->mass_kg <= LIGHT_MASS_MAX_KG ? ACTOR_LIGHTWEIGHT : 0);
    return true;
}

bool world_add_hinge(World *world, ActorId id, const HingeDefinition *hinge, Error *error)
{
    if (!physics_add_hinge(world->physics, id, hinge, error))
        return false;
    const Actor *actor = scene_actor(&world->scene, id);
    if (ground_is_walkable(vec3_abs(vec3_unit(hinge->axis))))
        world_restyle_actor(world, id, actor->material, actor->flags | ACTOR_DOOR);
    return true;
}

BodyVelocity world_actor_velocity(const World *world, ActorId id)
{
    return world_has_body(world, id) ? physics_body_state(world->physics, id).velocity
                                     : (BodyVelocity){0};
}

void world_set_body_velocity(World *world, ActorId id, BodyVelocity velocity)
{
    physics_set_velocity(world->physics, id, velocity);
    world_mark_velocity_changed(world, id);
}

void world_add_impulse(World *world, ActorId id, Vec3 impulse_kg_cm_s, Vec3 point_cm)
{
    physics_add_impulse(world->physics, id, impulse_kg_cm_s, point_cm);
    world_mark_velocity_changed(world, id);
}

void world_physics_notice_move(World *world, const Actor *actor, Pose pose)
{
    if (actor->flags & ACTOR_DYNAMIC) {
        if (vec3_distance(actor->pose.location_cm, pose.location_cm) > PLATFORM_STEP_MAX_CM)
            grab_drop(world, actor->id);
        physics_set_pose(world->physics, actor->id, pose.location_cm, pose.rotation);
        return;
    }
    // Until the first step no body sleeps, and a solid is being placed rather than moved.
    if ((actor->flags & ACTOR_BLOCKS_PAWNS) && world->frame >= 0 && world_body_count(world) > 0)
        physics_move_solid(world->physics, actor->id, actor->pose);
}

void world_physics_notice_flags(World *world, const Actor *actor, uint32_t flags)
{
    if (flags & ACTOR_DESTROYED)
        physics_remove(world->physics, actor->id);
    if (!(actor->flags & ACTOR_DYNAMIC) && ((flags ^ actor->flags) & ACTOR_BLOCKS_PAWNS))
        physics_wake(world->physics, actor->bounds);
}

static void apply_shots(World *world)
{
    array_for_each (shot, &world->shots) {
        if (!world_has_body(world, shot->hit.actor))
            continue;
        double mass_kg = physics_body_state(world->physics, shot->hit.actor).mass_kg;
        double impulse = lesser(SHOT_IMPULSE_KG_CM_S, mass_kg * SHOT_SPEED_MAX_CM_S);
        physics_add_impulse(world->physics, shot->hit.actor,
                            vec3_scale(shot->ray.direction, impulse), shot->hit.point_cm);
    }
}

static PhysicsPawn physics_pawn(const World *world, ActorId id, const PawnState *state,
                                const Action *action)
{
    return (PhysicsPawn){
        .actor = id,
        .centre_cm = state->position_cm,
        .radius_cm = CAPSULE_RADIUS_CM,
        .half_height_cm = CAPSULE_HALF_HEIGHT_CM,
        .push_velocity_cm_s = movement_wished_velocity(state, action),
        .push_force_kg_cm_s2 = PAWN_PUSH_FORCE_KG_CM_S2,
        .standing_on = ground_actor(&world->scene, state),
        .mass_kg = PAWN_MASS_KG,
    };
}

static Pose rounded_pose(Pose pose)
{
    Quat turn = pose.rotation;
    Vec3 axis = vec3_round_to_grid((Vec3){turn.x, turn.y, turn.z}, BODY_ROTATION_STEPS);
    return (Pose){vec3_round_to_grid(pose.location_cm, BODY_STEPS_PER_CM),
                  {axis.x, axis.y, axis.z, round_to_grid(turn.w, BODY_ROTATION_STEPS)},
                  pose.scale};
}

static void move_actors(World *world, const PhysicsStep *step)
{
    for (const ActorId *id = step->moved; id < step->moved + step->moved_count; id++) {
        Pose pose = rounded_pose(physics_body_state(world->physics, *id).pose);
        world_set_actor_pose(world, *id, pose);
        if (pose.location_cm.z < world->fell_below_cm - LOST_DEPTH_CM)
            world_restyle_actor(world, *id, scene_actor(&world->scene, *id)->material,
                                ACTOR_DESTROYED);
    }
}

// A body that is deep in a pawn, as one that was spawned there is, would otherwise trap it.
static void free_pawn(World *world, const Pawn *pawn)
{
    Bounds reach = overlap_pawn_bounds(pawn->state.position_cm);
    for (BroadPhaseWalk walk = scene_walk(&world->scene, &reach); broad_phase_walk_next(&walk);) {
        const Actor *actor = &world->scene.actors.items[walk.slot];
        if (bounds_overlap(&reach, &actor->bounds) && (actor->flags & ACTOR_DYNAMIC) &&
            sweep_penetrates(actor, pawn->state.position_cm, TRAPPED_DEPTH_CM))
            grab_make_passable(world, actor->id);
    }
}

static void fall_behind(World *world, const char *cause)
{
    if (!world->is_physics_behind)
        world->physics_failure = text_duplicate(cause);
    world->is_physics_behind = true;
}

static void step_bodies(World *world)
{
    PhysicsPawn pawns[WORLD_PAWNS_MAX + CHARACTERS_MAX];
    size_t count = 0;
    array_for_each (pawn, &world->pawns)
        if (pawn->present)
            pawns[count++] =
                physics_pawn(world, PAWN_FIRST_CONTACT_ID + pawn->id, &pawn->state, &pawn->action);
    array_for_each (character, &world->characters.list)
        if (character_is_solid(world, character))
            pawns[count++] =
                physics_pawn(world, character->actor, &character->state, &character->action);
    PhysicsStep step;
    Error error;
    int64_t work = physics_work(world->physics);
    if (physics_step(world->physics, &world->scene, pawns, count, &step, &error)) {
        world->physics_excess += physics_work(world->physics) - work;
        world->contacts = step.events;
        world->contact_count = step.event_count;
        move_actors(world, &step);
        return;
    }
    // The same step would fail again, so it is tried only about once a second.
    world->physics_excess = PHYSICS_WORK_BURST + FRAMES_PER_SECOND * PHYSICS_WORK_PER_FRAME;
    fall_behind(world, error.message);
}

void world_physics_step(World *world)
{
    free(world->physics_failure);
    world->physics_failure = NULL;
    world->contact_count = 0;
    world->physics_excess = MAX(world->physics_excess - PHYSICS_WORK_PER_FRAME, 0);
    world->is_physics_behind &= world->physics_excess > 0;
    grab_update(world);
    if (world_body_count(world) == 0)
        return;
    apply_shots(world);
    array_for_each (pawn, &world->pawns)
        if (pawn->present)
            free_pawn(world, pawn);
    if (world->physics_excess <= PHYSICS_WORK_BURST)
        step_bodies(world);
    else
        fall_behind(world, "too many bodies have been colliding for too long, so they now stand "
                           "still in some frames: use fewer bodies, or let them come to rest");
}
