// One step, as the list of its phases.
//
// Nothing tunnels because contacts are speculative: they are found along each body's expected path,
// at the time of impact. A collision may send a body off that path. The step is then searched again
// along the path that it took, and the islands where that finds more are solved again.
#include "common/physics/body.h"
#include "common/physics/contact_history.h"
#include "common/physics/contacts.h"
#include "common/physics/island.h"
#include "common/physics/solver.h"
#include "common/physics/turning.h"

#define ROUNDS_MAX 12
// A pawn that rides on a settling body moves a little with it, which must not keep the body awake.
#define STILL_CM 0.01

static bool pawn_is_same(const PhysicsPawn *a, const PhysicsPawn *b)
{
    return a->actor == b->actor && a->standing_on == b->standing_on &&
           vec3_distance(a->centre_cm, b->centre_cm) < STILL_CM &&
           vec3_distance(a->push_velocity_cm_s, b->push_velocity_cm_s) * STEP_S < STILL_CM &&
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

static void set_path(Physics *physics, int32_t index, Vec3 motion_cm, double margin_cm)
{
    Workspace *workspace = physics->workspace;
    workspace->paths.items[index].motion_cm = motion_cm;
    workspace->paths.items[index].margin_cm = margin_cm;
    workspace->paths.items[index].blocked = 1;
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
        Outcome *expected = &workspace->outcomes.items[i];
        *expected = (Outcome){.motion_cm = vec3_scale(body->velocity_cm_s, STEP_S),
                              .turn_rad = vec3_scale(body->spin_rad_s, STEP_S)};
        set_path(physics, i, expected->motion_cm,
                 CONTACT_MARGIN_CM + body_turn_reach_cm(body, expected->turn_rad));
    }
    physics->work += (int64_t)count + 8 * (int64_t)workspace->awake.count;
}

// Gives each body that left its path the one that it took.
static void correct_paths(Physics *physics)
{
    Workspace *workspace = physics->workspace;
    array_for_each (index, &workspace->awake) {
        Path *path = &workspace->paths.items[*index];
        const Outcome *outcome = &workspace->outcomes.items[*index];
        double square = vec3_square(path->motion_cm);
        double along =
            square > 0 ? clamp(vec3_dot(outcome->motion_cm, path->motion_cm) / square, 0, 1) : 0;
        double margin_cm = CONTACT_MARGIN_CM +
                           body_turn_reach_cm(&physics->bodies.items[*index], outcome->turn_rad);
        double aside_cm = vec3_length(vec3_along(outcome->motion_cm, path->motion_cm, -along));
        // One that stops short is in the way of what follows it.
        double short_cm = (1 - along) * sqrt(square);
        path->strayed = path->blocked < 1 ||
                        aside_cm + margin_cm > path->margin_cm + CONTACT_MARGIN_CM ||
                        short_cm > greater(physics->bodies.items[*index].inner_radius_cm,
                                           4 * CONTACT_MARGIN_CM);
        if (path->strayed)
            set_path(physics, *index, outcome->motion_cm, greater(margin_cm, path->margin_cm));
    }
}

static bool needs_searching(const Physics *physics, size_t awake_index)
{
    const Workspace *workspace = physics->workspace;
    const Path *path = &workspace->paths.items[workspace->awake.items[awake_index]];
    return (path->searched_round == 0 || path->strayed) && step_is_within_limits(physics);
}

// More bodies may wake on the way, and are searched in their turn.
static void find_contacts(Physics *physics, const Scene *scene)
{
    const Indices *awake = &physics->workspace->awake;
    for (size_t first = 0, end; first < awake->count; first = end) {
        end = awake->count;
        for (size_t i = first; i < end; i++)
            if (needs_searching(physics, i))
                contacts_find_with_solids(physics, scene, awake->items[i]);
        for (size_t i = first; i < end; i++)
            if (needs_searching(physics, i))
                contacts_find_with_others(physics, awake->items[i]);
        contacts_activate(physics);
    }
}

static bool needs_solving(const Workspace *workspace, const Island *island)
{
    for (int32_t i = 0; i < island->body_count; i++) {
        const Path *path =
            &workspace->paths.items[workspace->island_bodies.items[island->first_body + i]];
        if (path->solved_round == 0 || path->changed_round == workspace->round)
            return true;
    }
    return false;
}

static void solve(Physics *physics)
{
    Workspace *workspace = physics->workspace;
    islands_build(physics);
    array_for_each (island, &workspace->islands) {
        if (!needs_solving(workspace, island))
            continue;
        for (int32_t i = 0; i < island->contact_count; i++)
            contact_warm_start(
                physics, &workspace->contacts
                              .items[workspace->island_contacts.items[island->first_contact + i]]);
        solver_run(physics, island);
        for (int32_t i = 0; i < island->body_count; i++)
            workspace->paths.items[workspace->island_bodies.items[island->first_body + i]]
                .solved_round = workspace->round;
    }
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
        workspace->contacts_changed = false;
        if (workspace->round > 1)
            turning_find_contacts(physics, scene);
        find_contacts(physics, scene);
        if (workspace->contacts.count > PHYSICS_CONTACTS_MAX)
            return error_failed(error,
                                "the bodies have more than %d contacts: use fewer bodies, or do "
                                "not spawn them inside each other",
                                PHYSICS_CONTACTS_MAX);
        if (!step_is_within_limits(physics))
            return error_failed(error,
                                "the bodies' collisions take too long to work out: use fewer "
                                "bodies, do not spawn them inside each other, or use solids with "
                                "fewer triangles");
        if (workspace->round > 1 && !workspace->contacts_changed)
            return true;
        solve(physics);
        correct_paths(physics);
        if (workspace->round == ROUNDS_MAX || !step_may_iterate(physics)) {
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
        body_advance(body, outcome->motion_cm, outcome->turn_rad, outcome->velocity_cm_s,
                     outcome->spin_rad_s);
        body->hinge.limit_rad_s2 = outcome->limit_rad_s2;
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
