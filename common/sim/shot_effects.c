#include "common/sim/shot_effects.h"

#include "common/base/text.h"
#include "common/scene/shot_shapes.h"
#include "common/sim/world.h"

#define FLASH_SIZE_CM 24.0
// Each distance is a style in the store, so there are few.
#define FLASH_DISTANCE_STEP_CM 10
#define FLASH_DISTANCE_MIN_CM 20
#define MARK_SIZE_CM ((Vec3){0.6, 9, 9})
// Off the surface, so that it wins the depth test.
#define MARK_LIFT_CM 0.25
// A mark's pose is then exact as float32, which keeps it small in a snapshot.
#define MARK_STEPS_PER_CM 16
// A shot this near a mark leaves no other.
#define MARK_SPACING_CM 2.0
// A rate limit, so that a full match that holds its fire button adds one mark to a step, not 16.
#define MARK_BURST_MAX 8

static const Material FLASH_MATERIAL = {.color = {0, 0, 0}, .emissive = {255, 214, 112}};
static const Material MARK_MATERIAL = {.color = {30, 26, 24}};

// Returns ACTOR_NONE if the world is full.
static ActorId spawn(World *world, Actor actor, int32_t number, Pose pose)
{
    actor.flags |= ACTOR_VISIBLE;
    TEXT_FORMAT(actor.name, "%s_%d", actor.mesh->name, number);
    TEXT_COPY(actor.class_name, actor.mesh->name);
    actor.pose = pose;
    return world_spawn_actor(world, &actor);
}

static void place(World *world, ActorId id, Pose pose)
{
    if (!pose_is_same(&pose, &scene_actor(&world->scene, id)->pose))
        world_place_effect(world, id, pose);
}

// Flashes

// It stays on the shooter's side of a wall.
static int32_t flash_distance_cm(const World *world, Camera eye)
{
    Vec3 offset_cm = flash_offset_cm(eye, FLASH_DISTANCE_MAX_CM + FLASH_DISTANCE_STEP_CM);
    Ray ray = {eye.position_cm, vec3_unit(offset_cm), vec3_length(offset_cm)};
    RayHit hit = scene_raycast(&world->scene, ray, ACTOR_BLOCKS_SHOTS);
    if (hit.actor == ACTOR_NONE)
        return FLASH_DISTANCE_MAX_CM;
    int32_t steps =
        (int32_t)(hit.distance_cm / ray.length_cm * FLASH_DISTANCE_MAX_CM / FLASH_DISTANCE_STEP_CM);
    return MAX(steps * FLASH_DISTANCE_STEP_CM, FLASH_DISTANCE_MIN_CM);
}

static void update_flash(World *world, Pawn *pawn)
{
    PawnFlash *flash = &pawn->flash;
    if (!pawn->present) {
        if (flash->exists)
            world_restyle_actor(world, flash->actor, FLASH_MATERIAL, ACTOR_DESTROYED);
        *flash = (PawnFlash){0};
        return;
    }
    flash->frames_left = pawn->action.fire ? FLASH_FRAMES : MAX(flash->frames_left - 1, 0);
    if (flash->frames_left == 0 && flash->distance_cm == 0)
        return;
    flash->distance_cm =
        flash->frames_left > 0 ? flash_distance_cm(world, pawn_camera(&pawn->state)) : 0;
    Pose pose = pawn_flash_pose(&pawn->state, flash->distance_cm);
    if (flash->exists) {
        place(world, flash->actor, pose);
    } else if (flash->distance_cm > 0) {
        Actor actor = {.mesh = shot_flash_mesh(),
                       .size_cm = {FLASH_SIZE_CM, FLASH_SIZE_CM, FLASH_SIZE_CM},
                       .material = FLASH_MATERIAL,
                       .flags = ACTOR_SHOT_FLASH};
        flash->actor = spawn(world, actor, pawn->id, pose);
        flash->exists = flash->actor != ACTOR_NONE;
    }
}

// Marks

// Whether the surface is seen where shots meet it, and has stayed there through this frame.
static bool holds_marks(const World *world, ActorId id)
{
    const Actor *surface = scene_actor(&world->scene, id);
    if (!surface || !(surface->flags & ACTOR_VISIBLE) ||
        (surface->flags & (ACTOR_PAWN | ACTOR_CHARACTER | ACTOR_DYNAMIC)) ||
        animation_is_set(&surface->animation))
        return false;
    const MovedActor *moved = world_find_moved(world, id);
    return !moved || moved->frame != world->frame ||
           pose_is_same(&moved->earlier_pose, &surface->pose);
}

static void hide_loose_marks(World *world)
{
    for (int32_t i = 0; i < world->shot_effects.mark_count; i++) {
        ShotMark *mark = &world->shot_effects.marks[i];
        if (mark->surface != ACTOR_NONE && !holds_marks(world, mark->surface)) {
            mark->surface = ACTOR_NONE;
            place(world, mark->actor, (Pose){.rotation = QUAT_IDENTITY});
        }
    }
}

static Pose mark_pose(const RayHit *hit)
{
    Vec3 at_cm = vec3_along(hit->point_cm, hit->normal, MARK_LIFT_CM);
    Pose pose = pose_facing(vec3_round_to_grid(at_cm, MARK_STEPS_PER_CM), hit->normal);
    Quat turn = pose.rotation;
    Vec3 axis = vec3_round_to_grid((Vec3){turn.x, turn.y, turn.z}, BODY_ROTATION_STEPS);
    pose.rotation = (Quat){axis.x, axis.y, axis.z, round_to_grid(turn.w, BODY_ROTATION_STEPS)};
    return pose;
}

static bool is_marked(const World *world, ActorId surface, Vec3 at_cm)
{
    for (int32_t i = 0; i < world->shot_effects.mark_count; i++) {
        const ShotMark *mark = &world->shot_effects.marks[i];
        if (mark->surface == surface &&
            vec3_distance(scene_actor(&world->scene, mark->actor)->pose.location_cm, at_cm) <
                MARK_SPACING_CM)
            return true;
    }
    return false;
}

static void add_mark(World *world, const RayHit *hit)
{
    ShotEffects *effects = &world->shot_effects;
    if (effects->recent_marks >= MARK_BURST_MAX || hit->actor == ACTOR_NONE ||
        !holds_marks(world, hit->actor))
        return;
    Pose pose = mark_pose(hit);
    if (!pose_is_valid(&pose) || is_marked(world, hit->actor, pose.location_cm))
        return;
    ShotMark *mark = &effects->marks[effects->next_mark];
    if (effects->next_mark < effects->mark_count) {
        place(world, mark->actor, pose);
    } else {
        Actor actor = {.mesh = shot_mark_mesh(),
                       .size_cm = MARK_SIZE_CM,
                       .material = MARK_MATERIAL,
                       .flags = ACTOR_SHOT_MARK};
        mark->actor = spawn(world, actor, effects->next_mark, pose);
        if (mark->actor == ACTOR_NONE)
            return;
        effects->mark_count++;
    }
    mark->surface = hit->actor;
    effects->recent_marks++;
    effects->next_mark = (effects->next_mark + 1) % SHOT_MARKS_MAX;
}

void shot_effects_update(World *world)
{
    if (!world->shot_effects.are_shown)
        return;
    array_for_each (pawn, &world->pawns)
        update_flash(world, pawn);
    hide_loose_marks(world);
    world->shot_effects.recent_marks = MAX(world->shot_effects.recent_marks - 1, 0);
    // The first shooter changes, so that the limit favours none.
    for (size_t i = 0; i < world->shots.count; i++)
        add_mark(world, &world->shots.items[(i + (size_t)world->frame) % world->shots.count].hit);
}
