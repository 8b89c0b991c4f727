#include "common/physics/island.h"

// A body is at rest while none of its points is faster.
#define REST_CM_S 1.5
#define REST_STEPS 15

void island_wake(Physics *physics, Body *body)
{
    body->rest_steps = 0;
    if (!body->asleep)
        return;
    physics->work += 1 + (int64_t)physics->bodies.count / 8;
    array_for_each (other, &physics->bodies)
        if (other->island == body->island)
            other->asleep = false;
}

void island_join_step(Physics *physics, int32_t body)
{
    Body *bodies = physics->bodies.items;
    if (!bodies[body].asleep)
        return;
    physics->work += 1 + (int64_t)physics->bodies.count / 8;
    for (int32_t i = 0; i < (int32_t)physics->bodies.count; i++)
        if (bodies[i].asleep && bodies[i].island == bodies[body].island) {
            bodies[i].asleep = false;
            array_push(&physics->workspace->awake, i);
        }
}

void physics_wake(Physics *physics, Bounds bounds)
{
    bounds = bounds_widen(bounds, 2 * CONTACT_MARGIN_CM);
    physics->work += (int64_t)physics->bodies.count / 8;
    array_for_each (body, &physics->bodies)
        if (bounds_overlap(&bounds, &body->bounds))
            island_wake(physics, body);
}

Bounds pawn_reach(const PhysicsPawn *pawn)
{
    Bounds bounds = bounds_around(pawn->centre_cm,
                                  (Vec3){pawn->radius_cm, pawn->radius_cm, pawn->half_height_cm});
    return bounds_widen(bounds_sweep(bounds, vec3_scale(pawn->push_velocity_cm_s, STEP_S)),
                        STANDING_GAP_CM);
}

// Union-find, with path halving.
static int32_t find_root(int32_t *parents, int32_t body)
{
    while (parents[body] != body)
        body = parents[body] = parents[parents[body]];
    return body;
}

static void label_bodies(Workspace *workspace, size_t body_count)
{
    array_set_count(&workspace->parents, body_count);
    array_set_count(&workspace->island_of, body_count);
    int32_t *parents = workspace->parents.items, *island_of = workspace->island_of.items;
    array_for_each (body, &workspace->awake)
        parents[*body] = *body;
    array_for_each (contact, &workspace->contacts)
        if (contact->active && contact->b != NO_INDEX) {
            int32_t a = find_root(parents, contact->a), b = find_root(parents, contact->b);
            parents[MAX(a, b)] = MIN(a, b);
        }
    workspace->islands.count = 0;
    array_for_each (body, &workspace->awake)
        if (parents[*body] == *body) {
            island_of[*body] = (int32_t)workspace->islands.count;
            array_push(&workspace->islands, (Island){0});
        }
    array_for_each (body, &workspace->awake)
        island_of[*body] = island_of[find_root(parents, *body)];
}

// A counting sort.
void islands_build(Physics *physics)
{
    Workspace *workspace = physics->workspace;
    label_bodies(workspace, physics->bodies.count);
    const int32_t *island_of = workspace->island_of.items;
    Island *islands = workspace->islands.items;
    array_for_each (body, &workspace->awake)
        islands[island_of[*body]].body_count++;
    array_for_each (contact, &workspace->contacts)
        if (contact->active)
            islands[island_of[contact->a]].contact_count++;
    int32_t bodies = 0, contacts = 0;
    array_for_each (island, &workspace->islands) {
        Island counted = *island;
        *island = (Island){.first_body = bodies, .first_contact = contacts};
        bodies += counted.body_count;
        contacts += counted.contact_count;
    }

    array_set_count(&workspace->island_bodies, workspace->awake.count);
    array_set_count(&workspace->island_contacts, workspace->contacts.count);
    array_for_each (body, &workspace->awake) {
        Island *island = &islands[island_of[*body]];
        workspace->island_bodies.items[island->first_body + island->body_count++] = *body;
    }
    for (int with_solid = 0; with_solid < 2; with_solid++)
        for (int32_t i = 0; i < (int32_t)workspace->contacts.count; i++) {
            const Contact *contact = &workspace->contacts.items[i];
            if (!contact->active || (contact->b == NO_INDEX) != with_solid)
                continue;
            Island *island = &islands[island_of[contact->a]];
            workspace->island_contacts.items[island->first_contact + island->contact_count++] = i;
        }
}

// A body that is being pushed out of another moves without having a velocity.
static bool is_at_rest(const Body *body, const Outcome *outcome)
{
    double radius_cm = body->outer_radius_cm;
    Vec3 motion_cm = vec3_sub(body->origin_cm, outcome->start_cm);
    return vec3_length(body->velocity_cm_s) + vec3_length(body->spin_rad_s) * radius_cm <
               REST_CM_S &&
           vec3_length(motion_cm) + vec3_length(outcome->turn_rad) * radius_cm < REST_CM_S * STEP_S;
}

void islands_sleep(Physics *physics)
{
    Workspace *workspace = physics->workspace;
    Body *bodies = physics->bodies.items;
    array_for_each (island, &workspace->islands) {
        const int32_t *members = &workspace->island_bodies.items[island->first_body];
        bool rested = true;
        for (int32_t i = 0; i < island->body_count; i++) {
            Body *body = &bodies[members[i]];
            bool at_rest = is_at_rest(body, &workspace->outcomes.items[members[i]]);
            body->rest_steps = at_rest ? MIN(body->rest_steps + 1, REST_STEPS) : 0;
            rested = rested && body->rest_steps == REST_STEPS;
        }
        for (int32_t i = 0; rested && i < island->body_count; i++) {
            Body *body = &bodies[members[i]];
            body->asleep = true;
            body->island = bodies[members[0]].id;
            body->velocity_cm_s = body->spin_rad_s = (Vec3){0, 0, 0};
        }
    }
}
