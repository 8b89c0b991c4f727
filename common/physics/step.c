// One step, as the list of its phases.
//
// Nothing tunnels because contacts are speculative: they are found along each body's expected path,
// at the time of impact. A collision may send a body off that path. The step is then searched again
// along the path that it took, and solved again if that finds more.
#include "common/physics/body.h"
#include "common/physics/contacts.h"
#include "common/physics/island.h"
#include "common/physics/solver.h"

#define ROUNDS_MAX 8

static bool pawn_is_same(const PhysicsPawn *a, const PhysicsPawn *b)
{
    return a->actor == b->actor && a->standing_on == b->standing_on &&
           vec3_distance(a->centre_cm, b->centre_cm) == 0 &&
           vec3_distance(a->push_velocity_cm_s, b->push_velocity_cm_s) == 0 &&
           a->radius_cm == b->radius_cm && a->half_height_cm == b->half_height_cm &&
           a->push_force_kg_cm_s2 == b->push_force_kg_cm_s2 && a->mass_kg == b->mass_kg;
}

// A pawn that does anything new wakes the bodies where it was and where it is.
static void update_pawns(Physics *physics, const PhysicsPawn *pawns, size_t count)
{
    size_t old_count = physics->pawns.count;
    for (size_t i = 0; i < MAX(count, old_count); i++) {
        if (i < count && i < old_count && pawn_is_same(&pawns[i], &physics->pawns.items[i]))
            continue;
        if (i < old_count)
            physics_wake(physics, pawn_reach(&physics->pawns.items[i]));
        if (i < count)
            physics_wake(physics, pawn_reach(&pawns[i]));
    }
    physics->pawns.count = 0;
    for (size_t i = 0; i < count; i++)
        array_push(&physics->pawns, pawns[i]);
}

static double margin_for_turn(const Body *body, Vec3 turn_rad)
{
    return CONTACT_MARGIN_CM + lesser(vec3_length(turn_rad) * body->outer_radius_cm,
                                      body->outer_radius_cm - body->inner_radius_cm);
}

static void set_path(Physics *physics, int32_t index, Vec3 motion_cm, double margin_cm)
{
    Workspace *workspace = physics->workspace;
    workspace->paths.items[index].motion_cm = motion_cm;
    workspace->paths.items[index].margin_cm = margin_cm;
    workspace->reaches.items[index] =
        bounds_widen(bounds_sweep(physics->bodies.items[index].bounds, motion_cm), margin_cm);
}

static void predict_paths(Physics *physics)
{
    Workspace *workspace = physics->workspace;
    size_t count = physics->bodies.count;
    array_set_count(&workspace->paths, count);
    array_set_count(&workspace->reaches, count);
    array_set_count(&workspace->outcomes, count);
    for (int32_t i = 0; i < (int32_t)count; i++) {
        const Body *body = &physics->bodies.items[i];
        workspace->paths.items[i] = (Path){.first_contact = NO_INDEX};
        set_path(physics, i, vec3_scale(body->velocity_cm_s, STEP_S),
                 margin_for_turn(body, vec3_scale(body->spin_rad_s, STEP_S)));
    }
    physics->work += (int64_t)count + 8 * (int64_t)workspace->awake.count;
}

// Gives each body that left its path the one that it took. Returns whether any did.
static bool correct_paths(Physics *physics)
{
    Workspace *workspace = physics->workspace;
    bool any = false;
    array_for_each (index, &workspace->awake) {
        Path *path = &workspace->paths.items[*index];
        const Outcome *outcome = &workspace->outcomes.items[*index];
        double square = vec3_square(path->motion_cm);
        double along = square > 0 ? clamp(vec3_dot(outcome->motion_cm, path->motion_cm) / square, 0, 1) : 0;
        double margin_cm = margin_for_turn(&physics->bodies.items[*index], outcome->turn_rad);
        double aside_cm = vec3_length(vec3_along(outcome->motion_cm, path->motion_cm, -along));
        // One that stops short is in the way of what follows it.
        double short_cm = (1 - along) * sqrt(square);
        path->strayed = aside_cm + margin_cm > path->margin_cm + CONTACT_MARGIN_CM ||
                        short_cm > greater(physics->bodies.items[*index].inner_radius_cm, 4 * CONTACT_MARGIN_CM);
        if (path->strayed)
            set_path(physics, *index, outcome->motion_cm, greater(margin_cm, path->margin_cm));
        any |= path->strayed;
    }
    return any;
}

// Searches for the bodies that are new to the step or have strayed. More may wake on the way.
static void find_contacts(Physics *physics, const Scene *scene)
{
    Workspace *workspace = physics->workspace;
    workspace->contacts_changed = false;
    for (size_t i = 0; i < workspace->awake.count && step_is_within_limits(physics); i++) {
        const Path *path = &workspace->paths.items[workspace->awake.items[i]];
        if (path->searched_round == 0 || path->strayed)
            contacts_find(physics, scene, workspace->awake.items[i]);
    }
}

static void solve(Physics *physics)
{
    contacts_warm_start(physics);
    islands_build(physics);
    array_for_each (island, &physics->workspace->islands)
        solver_run(physics, island);
}

// When the rounds run out, a body whose path has not been searched waits for the next step.
static void hold_back_strays(Workspace *workspace)
{
    array_for_each (index, &workspace->awake)
        if (workspace->paths.items[*index].strayed)
            workspace->outcomes.items[*index].motion_cm = (Vec3){0, 0, 0};
}

static bool find_outcomes(Physics *physics, const Scene *scene, Error *error)
{
    Workspace *workspace = physics->workspace;
    workspace->contacts.count = 0;
    predict_paths(physics);
    for (workspace->round = 1;; workspace->round++) {
        find_contacts(physics, scene);
        if (workspace->contacts.count > PHYSICS_CONTACTS_MAX)
            return error_failed(error,
                                "the bodies have more than %d contacts: use fewer bodies, or do "
                                "not spawn them inside each other",
                                PHYSICS_CONTACTS_MAX);
        if (!step_is_within_limits(physics))
            return error_failed(error, "the bodies' collisions take too long to work out: use fewer "
                                       "bodies, or solids with fewer triangles");
        if (workspace->round > 1 && !workspace->contacts_changed)
            return true;
        solve(physics);
        if (!correct_paths(physics))
            return true;
        if (workspace->round == ROUNDS_MAX || physics->work > workspace->work_limit - PHYSICS_STEP_WORK_MAX / 2) {
            hold_back_strays(workspace);
            return true;
        }
    }
}

static void move_bodies(Physics *physics)
{
    Workspace *workspace = physics->workspace;
    for (size_t i = 0; i < physics->bodies.count; i++) {
        Body *body = &physics->bodies.items[i];
        if (body->asleep)
            continue;
        const Outcome *outcome = &workspace->outcomes.items[i];
        Pose before = body->pose;
        body_advance(body, outcome->motion_cm, outcome->turn_rad, outcome->velocity_cm_s,
                     outcome->spin_rad_s);
        if (!pose_is_same(&before, &body->pose))
            array_push(&workspace->moved, body->id);
    }
}

bool physics_step(Physics *physics, const Scene *scene, const PhysicsPawn *pawns, size_t pawn_count,
                  PhysicsStep *step, Error *error)
{
    Workspace *workspace = physics->workspace;
    *step = (PhysicsStep){0};
    workspace->work_limit = physics->work + PHYSICS_STEP_WORK_MAX;
    workspace->awake.count = workspace->moved.count = workspace->events.count = 0;
    solids_find_moving(physics, scene, &workspace->moving);
    update_pawns(physics, pawns, pawn_count);
    for (int32_t i = 0; i < (int32_t)physics->bodies.count; i++)
        if (!physics->bodies.items[i].asleep)
            array_push(&workspace->awake, i);
    if (workspace->awake.count == 0)
        return true;

    if (!find_outcomes(physics, scene, error))
        return false;
    contacts_finish(physics);
    move_bodies(physics);
    islands_sleep(physics);
    *step = (PhysicsStep){workspace->moved.items, workspace->moved.count, workspace->events.items,
                          workspace->events.count};
    return true;
}
