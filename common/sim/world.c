#include "common/sim/world.h"

#include <assert.h>

#include "common/base/text.h"
#include "common/sim/capsule.h"
#include "common/sim/grab.h"
#include "common/sim/lag_compensation.h"
#include "common/sim/movement.h"
#include "common/sim/pawn_collision.h"
#include "common/sim/tasks.h"
#include "common/sim/world_actors.h"
#include "common/sim/world_physics.h"
#include "common/sim/world_state.h"

#define FELL_BELOW_CM (-300.0)
#define REWARD_PER_CM 0.01
#define REWARD_FIRST_HIT 1.0
#define REWARD_GOAL 10.0

World *world_create(Scene *scene)
{
    World *world = memory_new(1, sizeof *world);
    world->scene = *scene;
    *scene = (Scene){0};
    world->frame = world->removed_frame = -1;
    world->scene.clock_frames = world->frame;
    world->goal_ends = world->rewards_progress = true;
    world->match_size = 1;
    world->sim_version = SIM_VERSION;
    world->fell_below_cm = FELL_BELOW_CM;
    world_seal(world);
    end_rule_delegate_bind(&world->end_rule, world_standard_end_rule, NULL);
    return world;
}

void world_seal(World *world)
{
    assert(world->pawns.count == 0);
    attachments_follow(world);
    scene_seal(&world->scene);
    scene_index(&world->scene);
    world->course_hash = scene_course_hash(&world->scene);
    world->moved_actors.count = world->moved_places.count = 0;
    world->live_actors = 0;
    array_for_each (actor, &world->scene.actors)
        world->live_actors += !(actor->flags & ACTOR_DESTROYED);
}

void world_destroy(World *world)
{
    tick_delegate_free(&world->on_tick);
    pawn_delegate_free(&world->on_pawn_spawned);
    pawn_delegate_free(&world->on_pawn_ended);
    shot_delegate_free(&world->on_shot);
    actor_move_delegate_free(&world->on_actor_moved);
    actor_move_delegate_free(&world->on_actor_changed);
    actor_move_delegate_free(&world->on_actor_removed);
    tick_delegate_free(&world->on_pawns_moved);
    script_event_delegate_free(&world->on_script_event);
    world_state_free(world);
    free(world);
}

// Starts are reused when there are more pawns than starts.
static void clear_start(World *world, Pawn *newcomer)
{
    PawnMove others[WORLD_PAWNS_MAX];
    size_t count = 0;
    array_for_each (pawn, &world->pawns)
        if (pawn != newcomer && pawn->end_reason == END_NONE)
            others[count++] = (PawnMove){&pawn->state};
    pawn_collision_find_room(&world->scene, &(PawnMove){&newcomer->state}, others, count);
}

static PawnId add_pawn(World *world, bool is_shared)
{
    assert(world->pawns.count < WORLD_PAWNS_MAX && world->scene.starts.count > 0);
    const Start *start = &world->scene.starts.items[world->pawns.count % world->scene.starts.count];
    Pawn pawn = {
        .id = (PawnId)world->pawns.count,
        .state = {.position_cm = start->position_cm, .yaw_deg = start->yaw_deg, .grounded = true},
        .present = !is_shared,
        .is_waiting = is_shared,
        .frame = -1,
        .last_shot_actor = ACTOR_NONE,
        .grab = {ACTOR_NONE},
    };
    movement_step(&world->scene, &pawn.state, &(Action){0});
    pawn.body = is_shared ? lag_compensation_spawn_body(world, &pawn) : ACTOR_NONE;
    array_push(&world->pawns, pawn);
    if (world->observations.count > 0)
        world_task_ensure(world, pawn.id);
    pawn_delegate_broadcast(&world->on_pawn_spawned, &world->pawns.items[pawn.id]);
    if (is_shared && rule_pawns_never_overlap(world->sim_version))
        clear_start(world, &world->pawns.items[pawn.id]);
    attachments_follow(world);
    world->pawns.items[pawn.id].cut_frame = -1; // wherever it has been put is its start
    return pawn.id;
}

PawnId world_spawn_pawn(World *world)
{
    return add_pawn(world, false);
}

PawnId world_join_pawn(World *world)
{
    return add_pawn(world, true);
}

void world_enter_pawn(World *world, PawnId id)
{
    Pawn *pawn = &world->pawns.items[id];
    if (!pawn->is_waiting || pawn->end_reason != END_NONE)
        return;
    pawn->is_waiting = false;
    lag_compensation_show_body(world, pawn);
}

void world_set_rewind(World *world, PawnId id, int32_t seen_world_frame)
{
    Pawn *pawn = &world->pawns.items[id];
    int64_t frames = (int64_t)world->frame - seen_world_frame;
    if (pawn->body != ACTOR_NONE)
        pawn->rewind_frames = (int32_t)MIN(MAX(frames, 0), REWIND_FRAMES_MAX);
}

static void end_pawn(World *world, Pawn *pawn, const Ending *ending)
{
    if (pawn->end_reason != END_NONE)
        return;
    pawn->end_reason = ending->reason;
    pawn->ending = *ending;
    pawn_delegate_broadcast(&world->on_pawn_ended, pawn);
}

void world_end_pawn(World *world, PawnId id, EndReason reason)
{
    end_pawn(world, &world->pawns.items[id], &(Ending){reason});
}

void world_steer_pawn(World *world, PawnId id, const Action *extra)
{
    Pawn *pawn = &world->pawns.items[id];
    pawn->is_steered |= extra->move_right != 0 || extra->move_forward != 0 ||
                        extra->look_yaw != 0 || extra->look_pitch != 0 || extra->jump;
    Action *action = &pawn->action;
    double axes[ACTION_AXES];
    for (int i = 0; i < ACTION_AXES; i++)
        axes[i] = (double)action->axes[i] + extra->axes[i];
    action_set_axes(action, axes);
    action->jump |= extra->jump;
}

void world_place_pawn(World *world, PawnId id, const PawnState *state)
{
    Pawn *pawn = &world->pawns.items[id];
    PawnState *placed = &pawn->state;
    if (vec3_distance(placed->position_cm, state->position_cm) > 0 ||
        placed->yaw_deg != state->yaw_deg)
        pawn->cut_frame = world_frame_of_change(world);
    if (vec3_distance(placed->position_cm, state->position_cm) > PLATFORM_STEP_MAX_CM)
        grab_drop(world, pawn->grab.body);
    *placed = *state;
    placed->position_cm = vec3_without_negative_zero(state->position_cm);
    placed->velocity_cm_s = vec3_without_negative_zero(state->velocity_cm_s);
    movement_turn(placed, 0, 0);
}

void world_reward_pawn(World *world, PawnId id, double reward)
{
    world->pawns.items[id].reward += reward;
}

void world_set_team(World *world, PawnId id, int32_t team)
{
    world->pawns.items[id].team = team;
}

void world_set_health(World *world, PawnId id, int32_t health)
{
    world->pawns.items[id].health = health;
}

void world_record_shot_event(World *world, PawnId shooter, int32_t shot_id, PawnId victim,
                             const char *name, const char *data)
{
    ScriptEvent event = {shooter, .data = text_duplicate(data), shot_id, victim};
    TEXT_COPY(event.name, name);
    array_push(&world->script_events, event);
}

void world_record_event(World *world, PawnId pawn, const char *name, const char *data)
{
    world_record_shot_event(world, pawn, -1, PAWN_NONE, name, data);
}

void world_standard_end_rule(void *unused, EndQuery *verdict)
{
    (void)unused;
    const Scene *scene = &verdict->world->scene;
    Vec3 position_cm = verdict->pawn->state.position_cm;
    UprightBox goal = {scene->goal_cm, vec3_scale(scene->goal_size_cm, 0.5),
                       basis_from_quat(QUAT_IDENTITY)};
    if (verdict->world->goal_ends && capsule_to_box(position_cm, &goal).gap_cm <= 0)
        verdict->ending.reason = END_GOAL;
    else if (position_cm.z < verdict->world->fell_below_cm)
        verdict->ending.reason = END_FELL;
    else if (verdict->pawn->frame + 1 >= scene->time_limit_frames)
        verdict->ending.reason = END_TIMEOUT;
}

static void take_actions(World *world, const Action *actions)
{
    array_for_each (pawn, &world->pawns) {
        pawn->present = pawn->end_reason == END_NONE && !pawn->is_waiting;
        if (pawn->end_reason != END_NONE) {
            lag_compensation_remove_body(world, pawn);
            pawn->body = ACTOR_NONE;
        }
        if (pawn->present) {
            pawn->frame++;
            if (pawn->frame == 0 && pawn->cut_frame >= 0) // moved while it waited
                pawn->cut_frame = world->frame;
            pawn->buttons_before = pawn->action.declared;
            pawn->action = actions[pawn->id];
            pawn->is_steered = false;
            pawn->reward = 0;
        }
    }
}

static Shot fire_shot(World *world, Pawn *pawn)
{
    Camera eye = pawn_camera(&pawn->state);
    Shot shot = {.shooter = pawn, .shot_id = pawn->shots_fired++, .victim = PAWN_NONE};
    shot.ray =
        (Ray){eye.position_cm, basis_from_view(eye.pitch_deg, eye.yaw_deg).forward, SHOT_RANGE_CM};
    shot.hit = scene_raycast(&world->scene, shot.ray, ACTOR_BLOCKS_SHOTS);
    lag_compensation_stop_shot(world, &shot);

    pawn->last_shot_actor = shot.hit.actor;
    if (shot.hit.actor != ACTOR_NONE) {
        pawn->shots_hit++;
        if ((scene_actor(&world->scene, shot.hit.actor)->flags & ACTOR_TARGET) &&
            !pawn->target_hit) {
            pawn->target_hit = true;
            pawn->reward += REWARD_FIRST_HIT;
        }
    }
    return shot;
}

// Every shot is traced before any has an effect, so no pawn gains from its place in the order.
static void fire_shots(World *world)
{
    world->shots.count = 0;
    array_for_each (pawn, &world->pawns)
        if (pawn->present && pawn->action.fire)
            array_push(&world->shots, fire_shot(world, pawn));
    array_for_each (shot, &world->shots)
        shot_delegate_broadcast(&world->on_shot, shot);
}

static void list_motions(World *world)
{
    world->motions.count = 0;
    array_for_each (moved, &world->moved_actors)
        if (moved->frame == world->frame &&
            (scene_actor(&world->scene, moved->id)->flags & ACTOR_BLOCKS_PAWNS))
            array_push(&world->motions, (Motion){moved->id, moved->earlier_pose});
}

static void move_pawns(World *world)
{
    list_motions(world);
    PawnMove moves[WORLD_PAWNS_MAX];
    size_t count = 0;
    array_for_each (pawn, &world->pawns) {
        if (!pawn->present)
            continue;
        pawn->move_start_cm = pawn->state.position_cm;
        PawnMove *walker = &moves[count++];
        *walker = (PawnMove){&pawn->state, pawn->state.position_cm};
        walker->was_blocked =
            platforms_step(&world->scene, &world->motions, &pawn->state, &pawn->action);
    }
    bool is_shared = count > 1 && CONTAINER_OF(moves->state, Pawn, state)->body != ACTOR_NONE;
    size_t with_characters = characters_move(world, moves, count);
    if (is_shared || with_characters > count)
        pawn_collision_separate(&world->scene, moves, with_characters, world->sim_version);
    characters_move_actors(world);
    for (const PawnMove *walker = moves; walker < moves + count; walker++) {
        Pawn *pawn = CONTAINER_OF(walker->state, Pawn, state);
        double before_cm = vec3_distance(walker->from_cm, world->scene.goal_cm);
        double after_cm = vec3_distance(pawn->state.position_cm, world->scene.goal_cm);
        pawn->collision = walker->was_blocked;
        // Depenetration can move a pawn as far as a teleport does.
        if (pawn->collision && movement_exceeds_speed(walker->from_cm, &pawn->state))
            pawn->cut_frame = world->frame;
        if (world->rewards_progress)
            pawn->reward += (before_cm - after_cm) * REWARD_PER_CM;
    }
}

// A listener may have put one pawn on another since they moved.
static void separate_teleported_pawns(World *world)
{
    PawnMove moves[WORLD_PAWNS_MAX];
    size_t count = 0;
    bool any_teleported = false;
    array_for_each (pawn, &world->pawns) {
        if (pawn->present && pawn->body != ACTOR_NONE) {
            moves[count++] = (PawnMove){&pawn->state, pawn->state.position_cm};
            any_teleported |= pawn->cut_frame == world->frame;
        }
    }
    if (!any_teleported || !rule_pawns_never_overlap(world->sim_version))
        return;
    for (PawnMove *walker = moves; walker < moves + count; walker++) {
        Pawn *pawn = CONTAINER_OF(walker->state, Pawn, state);
        if (pawn->cut_frame == world->frame)
            pawn_collision_find_room(&world->scene, walker, moves, count);
        pawn->collision |= walker->was_blocked;
    }
}

static void end_finished_episodes(World *world)
{
    array_for_each (pawn, &world->pawns) {
        if (pawn->end_reason != END_NONE || !pawn->present)
            continue;
        EndQuery verdict = {world, pawn, {END_NONE}};
        end_rule_delegate_execute(&world->end_rule, &verdict);
        if (verdict.ending.reason == END_GOAL)
            pawn->reward += REWARD_GOAL;
        if (verdict.ending.reason != END_NONE)
            end_pawn(world, pawn, &verdict.ending);
    }
}

// The action is hashed too, so that a replay notices a changed input even where it had no effect.
static void hash_pawn(const Pawn *pawn, Hasher *hasher)
{
    const Action *action = &pawn->action;
    const bool flags[] = {action->jump, action->fire, pawn->state.grounded, pawn->collision,
                          pawn->target_hit};
    const double numbers[] = {action->move_right, action->move_forward,  action->look_yaw,
                              action->look_pitch, pawn->state.pitch_deg, pawn->state.yaw_deg,
                              pawn->reward};
    const int32_t counts[] = {pawn->id,        pawn->frame,           pawn->shots_fired,
                              pawn->shots_hit, pawn->last_shot_actor, (int32_t)pawn->end_reason};
    uint64_t flag_bits = 0;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        flag_bits = flag_bits << 1 | flags[i];
    hasher_add(hasher, flag_bits);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        hasher_add_double(hasher, numbers[i]);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        hasher_add(hasher, (uint64_t)counts[i]);
    hasher_add_vec3(hasher, pawn->state.position_cm);
    hasher_add_vec3(hasher, pawn->state.velocity_cm_s);
    if (pawn->team || pawn->health || pawn->rewind_frames)
        hasher_add_vec3(hasher, (Vec3){pawn->team, pawn->health, pawn->rewind_frames});
    if (action->declared)
        hasher_add(hasher, action->declared);
    if (pawn->end_reason != END_NONE && (pawn->ending.word[0] || pawn->ending.success)) {
        hasher_add_text(hasher, pawn->ending.word);
        hasher_add(hasher, pawn->ending.success);
    }
}

// Each frame's hash builds on the last, so an actor costs nothing while it is left alone.
static void hash_changes(World *world)
{
    array_for_each (moved, &world->moved_actors) {
        if (moved->frame != world->frame)
            continue;
        const Actor *actor = scene_actor(&world->scene, moved->id);
        Hasher hasher = {.seed = world->changes_hash};
        hasher_add(&hasher, (uint64_t)moved->id);
        if (moved->body_frame == world->frame)
            actor_hash(actor, &hasher);
        else
            pose_hash(&actor->pose, &hasher);
        if (actor->posture)
            hasher_add(&hasher, (uint32_t)actor->posture);
        world->changes_hash = hasher_finish(&hasher);
    }
}

// Those for a pawn that waits are kept until it has entered.
static void deliver_script_events(World *world)
{
    size_t kept = 0;
    array_for_each (event, &world->script_events) {
        const Pawn *pawn = event->pawn == PAWN_ALL ? NULL : &world->pawns.items[event->pawn];
        if (pawn && pawn->is_waiting && pawn->end_reason == END_NONE) {
            world->script_events.items[kept++] = *event;
            continue;
        }
        script_event_delegate_broadcast(&world->on_script_event, event);
        free(event->data);
    }
    world->script_events.count = kept;
}

static uint64_t hash_state(const World *world)
{
    Hasher hasher = {0};
    hasher_add(&hasher, world->course_hash);
    hasher_add(&hasher, (uint64_t)world->frame);
    array_for_each (pawn, &world->pawns)
        if (pawn->present)
            hash_pawn(pawn, &hasher);
    for (size_t id = 0; id < world->tasks.count; id++)
        if (world->tasks.items[id].hash && world->pawns.items[id].present)
            hasher_add(&hasher, world->tasks.items[id].hash + id);
    for (int team = 0; team < TEAMS_MAX; team++)
        if (world->scores[team])
            hasher_add(&hasher, (uint64_t)team << 32 | (uint32_t)world->scores[team]);
    if (world->moved_actors.count > 0 || world->removed_frame >= 0)
        hasher_add(&hasher, world->changes_hash);
    characters_hash(&world->characters, &hasher);
    if (world->physics)
        physics_hash(world->physics, &hasher);
    return hasher_finish(&hasher);
}

void world_step(World *world, const Action *actions)
{
    world->frame++;
    world->scene.clock_frames = world->frame;
    world->is_stepping = true;
    if (world->scene.destroyed_count >= SCENE_REMOVAL_BATCH)
        world_remove_destroyed(world);
    take_actions(world, actions);
    tick_delegate_broadcast(&world->on_tick, world);
    attachments_follow(world);
    // Shots go before moves: a player aims with what the previous frame showed.
    fire_shots(world);
    characters_follow_actors(world);
    if (world->physics) {
        world_physics_step(world);
        attachments_follow(world);
    }
    move_pawns(world);
    attachments_follow(world);
    tick_delegate_broadcast(&world->on_pawns_moved, world);
    end_finished_episodes(world);
    separate_teleported_pawns(world);
    lag_compensation_follow_pawns(world);
    attachments_follow(world);
    shot_effects_update(world);
    world->is_stepping = false;
    hash_changes(world);
    world->state_hash = hash_state(world);
    deliver_script_events(world);
}
