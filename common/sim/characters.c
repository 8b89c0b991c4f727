#include "common/sim/characters.h"

#include "common/model/posture.h"
#include "common/sim/depenetration.h"
#include "common/sim/ground.h"
#include "common/sim/movement.h"
#include "common/sim/overlap.h"
#include "common/sim/world.h"

#define STEP_REACH_CM 25.0
// As on a pawn's own, with all the tries of a move that is blocked.
#define SWEEPS_PER_MOVE 4
// A character is destroyed this far below the height at which a pawn has fallen.
#define LOST_DEPTH_CM 10000.0

static bool is_gone(const World *world, const Character *character)
{
    const Actor *actor = scene_actor(&world->scene, character->actor);
    return !actor || (actor->flags & ACTOR_DESTROYED);
}

Character *character_find(const World *world, ActorId id)
{
    const Characters *all = &world->characters;
    size_t index = array_lower_bound(&all->list, actor, id);
    Character *found = index < all->list.count ? &all->list.items[index] : NULL;
    return found && found->actor == id && !is_gone(world, found) ? found : NULL;
}

size_t characters_count(const World *world)
{
    size_t count = 0;
    array_for_each (character, &world->characters.list)
        count += !is_gone(world, character);
    return count;
}

bool character_is_solid(const World *world, const Character *character)
{
    return scene_actor(&world->scene, character->actor)->flags & ACTOR_PASSABLE;
}

static bool is_in_solid(const Scene *scene, Vec3 centre_cm)
{
    Bounds reach = overlap_pawn_bounds(centre_cm);
    for (BroadPhaseWalk walk = scene_walk(scene, &reach); broad_phase_walk_next(&walk);)
        if (sweep_overlaps(&scene->actors.items[walk.slot], centre_cm))
            return true;
    return false;
}

// A location that is on the floor, or not far above it, stands for a character on that floor.
static void take_pose(const Scene *scene, Character *character, const Actor *actor)
{
    PawnState *state = &character->state;
    Vec3 location_cm = actor->pose.location_cm;
    if (!(vec3_distance(location_cm, character->pose.location_cm) == 0)) {
        Vec3 centre_cm = ground_standing_place(scene, location_cm, CAPSULE_HALF_HEIGHT_CM);
        centre_cm.z = greater(centre_cm.z, location_cm.z + character->centre_cm);
        if (is_in_solid(scene, centre_cm))
            centre_cm = depenetration_find(scene, centre_cm);
        Footing footing = ground_find(scene, centre_cm, GROUND_HOVER_CM);
        if (lengths_are_valid(footing.centre_cm))
            *state = (PawnState){footing.centre_cm, .grounded = footing.found};
    }
    Vec3 forward = actor->axes.forward;
    state->yaw_deg = wrap_360_deg(atan2_deg(forward.y, forward.x));
    character->pose = actor->pose;
}

static void move_actor(World *world, Character *character)
{
    const Actor *actor = scene_actor(&world->scene, character->actor);
    const PawnState *state = &character->state;
    // On a grid, as a body's is, so that it takes few bytes to store.
    Vec3 location_cm = vec3_along(state->position_cm, (Vec3){0, 0, -1}, character->centre_cm);
    Pose pose = {vec3_round_to_grid(location_cm, BODY_STEPS_PER_CM), pawn_body_pose(state).rotation,
                 actor->pose.scale};
    if (!pose_is_same(&pose, &actor->pose) && pose_is_valid(&pose))
        world_move_actor(world, character->actor, pose);
    character->pose = actor->pose;
    if (actor->mesh == pawn_mesh())
        world_set_actor_posture(world, character->actor, posture_of_pawn(state, false));
}

static void forget_destroyed(World *world)
{
    Characters *all = &world->characters;
    size_t kept = 0;
    array_for_each (character, &all->list)
        if (!is_gone(world, character))
            all->list.items[kept++] = *character;
    all->list.count = kept;
}

static double centre_height_cm(const Actor *actor)
{
    Bounds own = actor->mesh->nodes[0].bounds;
    // The built-in figure hovers, as a pawn's body does.
    double height_cm = actor->mesh == pawn_mesh() ? CAPSULE_HALF_HEIGHT_CM : STANDING_HEIGHT_CM;
    return height_cm + lesser(own.min.z * actor->stretch.z, own.max.z * actor->stretch.z);
}

void character_add(World *world, ActorId id)
{
    const Actor *actor = scene_actor(&world->scene, id);
    const Pose nowhere = {{INFINITY}};
    Character character = {id, .centre_cm = centre_height_cm(actor), .pose = nowhere};
    take_pose(&world->scene, &character, actor);
    character.move_start_cm = character.state.position_cm;
    move_actor(world, &character);
    world_mark_teleport(world, id);
    // Its floor may have yet to be built.
    if (world->frame < 0)
        character.pose = nowhere;
    forget_destroyed(world);
    array_push(&world->characters.list, character);
}

void characters_follow_actors(World *world)
{
    forget_destroyed(world);
    array_for_each (character, &world->characters.list) {
        const Actor *actor = scene_actor(&world->scene, character->actor);
        character->centre_cm = centre_height_cm(actor);
        if (!pose_is_same(&actor->pose, &character->pose))
            take_pose(&world->scene, character, actor);
    }
}

// A character never walks off a ledge.
static void move(const World *world, Character *character)
{
    PawnState *state = &character->state, before = *state;
    platforms_step(&world->scene, &world->motions, state, &character->action);
    if (before.grounded && !state->grounded) {
        *state = before;
        state->velocity_cm_s = (Vec3){0, 0, 0};
        platforms_step(&world->scene, &world->motions, state,
                       &(Action){.look_yaw = character->action.look_yaw});
    }
}

size_t characters_move(World *world, PawnMove *moves, size_t count)
{
    Characters *all = &world->characters;
    int64_t work = 0;
    for (size_t i = 0; i < all->list.count && work < CHARACTERS_WORK_PER_FRAME; i++) {
        all->next_turn %= all->list.count;
        Character *character = &all->list.items[all->next_turn++];
        character->move_start_cm = character->state.position_cm;
        work += (int64_t)world->motions.count +
                SWEEPS_PER_MOVE * overlap_estimate_work(&world->scene, character->state.position_cm,
                                                        STEP_REACH_CM);
        move(world, character);
    }
    array_for_each (character, &all->list) {
        character->action = (Action){0};
        if (count < WORLD_PAWNS_MAX && character_is_solid(world, character))
            moves[count++] = (PawnMove){&character->state, character->move_start_cm};
    }
    return count;
}

void characters_move_actors(World *world)
{
    array_for_each (character, &world->characters.list) {
        move_actor(world, character);
        if (character->state.position_cm.z < world->fell_below_cm - LOST_DEPTH_CM)
            world_restyle_actor(world, character->actor,
                                scene_actor(&world->scene, character->actor)->material,
                                ACTOR_DESTROYED);
    }
}

void characters_hash(const Characters *characters, Hasher *hasher)
{
    array_for_each (character, &characters->list) {
        const PawnState *state = &character->state;
        hasher_add(hasher, (uint64_t)character->actor << 1 | state->grounded);
        hasher_add_vec3(hasher, state->position_cm);
        hasher_add_vec3(hasher, state->velocity_cm_s);
        hasher_add_double(hasher, state->yaw_deg);
    }
}
