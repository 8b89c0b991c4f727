#include "common/physics/contacts.h"

#include "common/physics/contact_history.h"
#include "common/physics/island.h"
#include "common/physics/solid_pieces.h"

// The cosine between the normals of a mesh's pieces that share a manifold.
#define SAME_MANIFOLD 0.9995
// A pawn presses what it stands on down at up to this speed.
#define PRESS_CM_S 150.0
// A contact is solved if it is expected to come this near, or if the solver brought it this near.
#define EXPECTED_NEAR_CM 1.0
#define SOLVED_NEAR_CM 0.0
#define MANIFOLD_WORK 8

static Finish mix_finishes(Finish a, Finish b)
{
    return (Finish){sqrt(a.friction * b.friction), greater(a.restitution, b.restitution)};
}

static void activate(Physics *physics, Contact *contact)
{
    Workspace *workspace = physics->workspace;
    contact->active = true;
    workspace->paths.items[contact->a].changed_round = workspace->round;
    workspace->contacts_changed = true;
    island_join_step(physics, contact->a);
    if (contact->b != NO_INDEX)
        island_join_step(physics, contact->b);
}

void contacts_append(Physics *physics, Contact *contact)
{
    Workspace *workspace = physics->workspace;
    if (contact->manifold.count == 0)
        return;
    if (contact->active)
        activate(physics, contact);
    Path *path = &workspace->paths.items[contact->a];
    contact->next = path->first_contact;
    path->first_contact = (int32_t)workspace->contacts.count;
    array_push(&workspace->contacts, *contact);
}

// In the first round, a mesh's pieces join. Later rounds find the same contacts again, and add only
// what is new.
static void add_contact(Physics *physics, Contact *contact)
{
    Workspace *workspace = physics->workspace;
    bool again = workspace->round > 1;
    bool may_be_known = contact->manifold.count > 0 && (again || contact->b == NO_INDEX);
    for (int32_t i = workspace->paths.items[contact->a].first_contact;
         may_be_known && i != NO_INDEX; i = workspace->contacts.items[i].next) {
        Contact *known = &workspace->contacts.items[i];
        physics->work++;
        if (contact_likeness(known, contact) < (again ? SAME_CONTACT : SAME_MANIFOLD))
            continue;
        if (!again) {
            manifold_merge(&known->manifold, &contact->manifold);
        } else if (contact->manifold.count > known->manifold.count) {
            known->manifold = contact->manifold;
            if (known->active)
                activate(physics, known);
        }
        return;
    }
    contacts_append(physics, contact);
}

bool contact_between(Physics *physics, int32_t a, int32_t b, const Shape *shape_a,
                     const Shape *shape_b, Vec3 motion_cm, double margin_cm, Contact *contact)
{
    const Path *paths = physics->workspace->paths.items;
    Approach approach;
    if (!shapes_approach(shape_a, shape_b, motion_cm, margin_cm, &approach, &physics->work) ||
        approach.fraction > lesser(paths[a].blocked, paths[b].blocked))
        return false;
    physics->work += MANIFOLD_WORK;
    const Body *bodies = physics->bodies.items;
    *contact = (Contact){a, b, .other = bodies[b].id,
                         .finish = mix_finishes(bodies[a].finish, bodies[b].finish),
                         .force_max = INFINITY};
    manifold_build(&contact->manifold, shape_a, shape_b, motion_cm, margin_cm, &approach, false);
    contact->manifold.centre_cm =
        vec3_along(shape_a->centre_cm, paths[a].motion_cm, approach.fraction);
    return contact->manifold.count > 0;
}

Contact contact_with_piece(Physics *physics, int32_t body, const Shape *shape, const Piece *piece)
{
    physics->work += MANIFOLD_WORK;
    const Solid *solid = piece->solid;
    const SolidFinish *set = find_by_id(&physics->finishes, solid->id);
    Finish finish = set ? set->finish : (Finish){PHYSICS_DEFAULT_FRICTION, 0};
    Contact contact = {body,
                       NO_INDEX,
                       .other = solid->id,
                       .finish = mix_finishes(physics->bodies.items[body].finish, finish),
                       .motion_cm = solid->motion_cm,
                       .turn_rad = solid->turn_rad,
                       .force_max = INFINITY};
    Manifold *manifold = &contact.manifold;
    manifold_build(manifold, shape, &piece->shape, piece->motion_cm, piece->margin_cm,
                   &piece->approach, piece->is_flush);
    manifold->centre_cm =
        vec3_along(manifold->centre_cm, solid->motion_cm, piece->approach.fraction);
    Vec3 offset_cm = vec3_sub(piece->shape.centre_cm, solid->location_cm);
    for (int i = 0; i < manifold->count; i++)
        manifold->points[i].anchor_b_cm = vec3_add(manifold->points[i].anchor_b_cm, offset_cm);
    return contact;
}

// Whether the spheres that hold two bodies, however they turn, stay apart all along their motion.
static bool spheres_miss(const Body *a, const Body *b, Vec3 motion_cm)
{
    Vec3 offset_cm = vec3_sub(a->origin_cm, b->origin_cm);
    double closing = -vec3_dot(offset_cm, motion_cm);
    if (closing > 0)
        offset_cm = vec3_along(offset_cm, motion_cm, lesser(closing / vec3_square(motion_cm), 1));
    double reach_cm = a->outer_radius_cm + b->outer_radius_cm + 2 * CONTACT_MARGIN_CM;
    return vec3_square(offset_cm) > reach_cm * reach_cm;
}

static void collide_bodies(Physics *physics, int32_t a, int32_t b)
{
    const Body *bodies = physics->bodies.items;
    const Path *paths = physics->workspace->paths.items;
    Contact contact;
    Vec3 motion_cm = vec3_sub(paths[a].motion_cm, paths[b].motion_cm);
    physics->work++;
    if (spheres_miss(&bodies[a], &bodies[b], motion_cm) ||
        !contact_between(physics, a, b, &bodies[a].shape, &bodies[b].shape, motion_cm,
                         paths[a].margin_cm + paths[b].margin_cm, &contact))
        return;
    add_contact(physics, &contact);
}

void contacts_find_with_solids(Physics *physics, const Scene *scene, int32_t index)
{
    const Body *body = &physics->bodies.items[index];
    Path *path = &physics->workspace->paths.items[index];
    path->blocked = solid_pieces_find(
        physics, scene,
        &(Probe){body, &body->shape, body->bounds, path->motion_cm, path->margin_cm});
    array_for_each (piece, &physics->workspace->pieces) {
        if (!step_is_within_limits(physics))
            return;
        Contact contact = contact_with_piece(physics, index, &body->shape, piece);
        add_contact(physics, &contact);
    }
}

// A push is a contact with a moving surface, which gives way at its greatest force.
static void add_push(Physics *physics, Contact contact, Vec3 velocity_cm_s, double force)
{
    contact.motion_cm = vec3_scale(velocity_cm_s, STEP_S);
    contact.force_max = lesser(force, physics->bodies.items[contact.a].mass_kg * DRIVE_MAX_CM_S2);
    add_contact(physics, &contact);
}

static void collide_with_pawn(Physics *physics, int32_t index, const PhysicsPawn *pawn)
{
    const Body *body = &physics->bodies.items[index];
    const Path *path = &physics->workspace->paths.items[index];
    Bounds reach = pawn_reach(pawn);
    if (!bounds_overlap(&reach, &physics->workspace->reaches.items[index]) ||
        (body->held && body->hold.holder == pawn->actor))
        return;
    Shape capsule =
        shape_primitive(CONVEX_CAPSULE, pawn->centre_cm, &(Basis){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                        (Vec3){pawn->radius_cm, pawn->radius_cm, pawn->half_height_cm});
    Contact contact = {index, NO_INDEX, .other = pawn->actor, .active = true,
                       .force_max = INFINITY};
    Manifold *manifold = &contact.manifold;
    if (pawn->standing_on == body->id) {
        Separation nearest = shapes_separation(&body->shape, &capsule, INFINITY, &physics->work);
        *manifold = (Manifold){{0, 0, -1},
                               body->shape.centre_cm,
                               nearest.distance_cm < STANDING_GAP_CM,
                               {{vec3_sub(nearest.point_cm, body->shape.centre_cm)}}};
        add_push(physics, contact, (Vec3){0, 0, -PRESS_CM_S},
                 pawn->mass_kg * PHYSICS_GRAVITY_CM_S2);
        return;
    }
    double margin_cm =
        path->margin_cm + CONTACT_MARGIN_CM + vec3_length(pawn->push_velocity_cm_s) * STEP_S;
    Approach approach;
    if (!shapes_approach(&body->shape, &capsule, path->motion_cm, margin_cm, &approach,
                         &physics->work) ||
        approach.fraction > path->blocked)
        return;
    manifold_build(manifold, &body->shape, &capsule, path->motion_cm, margin_cm, &approach, false);
    add_push(physics, contact, pawn->push_velocity_cm_s, pawn->push_force_kg_cm_s2);
    // With any force, it keeps the body from coming farther in.
    for (int i = 0; i < manifold->count; i++)
        manifold->points[i].separation_cm = greater(manifold->points[i].separation_cm, 0);
    contact.finish.restitution = body->finish.restitution;
    add_contact(physics, &contact);
}

void contacts_find_with_others(Physics *physics, int32_t body)
{
    Workspace *workspace = physics->workspace;
    Path *paths = workspace->paths.items;
    const Bounds *reaches = workspace->reaches.items, reach = reaches[body];
    int32_t count = (int32_t)physics->bodies.count;
    paths[body].searched_round = workspace->round;
    physics->work += 1 + (count + (int64_t)physics->pawns.count) / 8;
    for (int32_t other = 0; other < count; other++)
        if (bounds_overlap(&reach, &reaches[other]) &&
            paths[other].searched_round != workspace->round && step_is_within_limits(physics))
            collide_bodies(physics, MIN(body, other), MAX(body, other));
    array_for_each (pawn, &physics->pawns)
        collide_with_pawn(physics, body, pawn);
}

// How far a point moves along the normal, by the solver's straight lines.
static double advance_cm(const Outcome *outcome, Vec3 arm_cm, Vec3 normal)
{
    return vec3_dot(vec3_add(outcome->motion_cm, vec3_cross(outcome->turn_rad, arm_cm)), normal);
}

static Vec3 arm_to(const Body *body, Vec3 anchor_cm)
{
    return vec3_add(anchor_cm, vec3_sub(body->shape.centre_cm, body->origin_cm));
}

static bool comes_near(const Physics *physics, const Contact *contact, double near_cm)
{
    const Body *bodies = physics->bodies.items;
    const Outcome *outcomes = physics->workspace->outcomes.items;
    const Manifold *manifold = &contact->manifold;
    bool with_body = contact->b != NO_INDEX;
    Outcome other = with_body
                        ? outcomes[contact->b]
                        : (Outcome){.motion_cm = contact->motion_cm, .turn_rad = contact->turn_rad};
    for (int i = 0; i < manifold->count; i++) {
        const ManifoldPoint *point = &manifold->points[i];
        Vec3 arm_a = arm_to(&bodies[contact->a], point->anchor_a_cm);
        Vec3 arm_b =
            with_body ? arm_to(&bodies[contact->b], point->anchor_b_cm) : point->anchor_b_cm;
        double parting_cm = advance_cm(&outcomes[contact->a], arm_a, manifold->normal) -
                            advance_cm(&other, arm_b, manifold->normal);
        if (point->separation_cm + lesser(parting_cm, 0) < near_cm)
            return true;
    }
    return false;
}

void contacts_activate(Physics *physics)
{
    Workspace *workspace = physics->workspace;
    physics->work += (int64_t)workspace->contacts.count;
    array_for_each (contact, &workspace->contacts) {
        const Path *paths = workspace->paths.items;
        bool solved = paths[contact->a].solved_round > 0 &&
                      (contact->b == NO_INDEX || paths[contact->b].solved_round > 0);
        if (!contact->active &&
            comes_near(physics, contact, solved ? SOLVED_NEAR_CM : EXPECTED_NEAR_CM))
            activate(physics, contact);
    }
}
