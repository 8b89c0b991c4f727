#include "common/physics/turning.h"

#include "common/physics/body.h"
#include "common/physics/contacts.h"
#include "common/physics/solid_pieces.h"

// A body turns far if that may bring its surface out by more than this.
#define FAR_CM 3.0
// A shallower overlap is left for the next step to push apart.
#define OVERLAP_CM 1.0
// Past this, the chord of a point's arc says too little about its path, so corners are followed no
// farther.
#define TURN_MAX_RAD 1.5
#define CORNER_ROUNDS_MAX 4

static void add_extra(Physics *physics, Contact *contact)
{
    contact->is_extra = contact->active = true;
    contacts_append(physics, contact);
}

static Shape shape_at_end(const Body *body, const Outcome *outcome)
{
    Shape shape = body->shape;
    shape.axes = basis_from_quat(
        quat_turn(body->pose.rotation, vec3_limit(outcome->turn_rad, TURN_MAX_RAD)));
    Vec3 arm_cm =
        basis_to_world(&shape.axes, vec3_sub(body->local_centre_cm, body->local_origin_cm));
    shape.centre_cm = vec3_add(vec3_add(body->origin_cm, outcome->motion_cm), arm_cm);
    return shape;
}

// Takes an anchor at the end of the step back to the middle of its chord, where the solver's
// straight lines best fit its arc. Returns how far the point has moved.
static Vec3 rewind_anchor(const Shape *start, const Shape *end, Vec3 *anchor_cm)
{
    Vec3 before_cm = basis_to_world(&start->axes, basis_to_local(&end->axes, *anchor_cm));
    Vec3 motion_cm =
        vec3_add(vec3_sub(end->centre_cm, start->centre_cm), vec3_sub(*anchor_cm, before_cm));
    *anchor_cm = vec3_scale(vec3_add(*anchor_cm, before_cm), 0.5);
    return motion_cm;
}

// For a manifold between shapes at the end of the step. `end_b` is NULL for a solid.
static void add_rewound(Physics *physics, Contact *contact, const Shape *end_a, const Shape *end_b)
{
    const Body *bodies = physics->bodies.items;
    Manifold *manifold = &contact->manifold;
    for (ManifoldPoint *point = manifold->points; point < manifold->points + manifold->count;
         point++) {
        Vec3 motion_cm = rewind_anchor(&bodies[contact->a].shape, end_a, &point->anchor_a_cm);
        if (end_b)
            motion_cm = vec3_sub(
                motion_cm, rewind_anchor(&bodies[contact->b].shape, end_b, &point->anchor_b_cm));
        point->separation_cm =
            greater(point->separation_cm - vec3_dot(motion_cm, manifold->normal), 0);
    }
    add_extra(physics, contact);
}

static void check_corners_with_solids(Physics *physics, const Scene *scene, int32_t index)
{
    Workspace *workspace = physics->workspace;
    const Body *body = &physics->bodies.items[index];
    Shape end = shape_at_end(body, &workspace->outcomes.items[index]);
    Probe probe = {body, &end, shape_bounds(&end), .margin_cm = -CONTACT_MARGIN_CM - OVERLAP_CM};
    solid_pieces_find(physics, scene, &probe);
    array_for_each (piece, &workspace->pieces) {
        if (find_by_id(&workspace->moving, piece->solid->id) || !step_is_within_limits(physics))
            continue;
        Contact contact = contact_with_piece(physics, index, &end, piece);
        add_rewound(physics, &contact, &end, NULL);
    }
}

static void check_corners_of_pair(Physics *physics, int32_t a, int32_t b)
{
    const Body *bodies = physics->bodies.items;
    const Outcome *outcomes = physics->workspace->outcomes.items;
    Shape end_a = shape_at_end(&bodies[a], &outcomes[a]),
          end_b = shape_at_end(&bodies[b], &outcomes[b]);
    Contact contact;
    physics->work += 4;
    if (contact_between(physics, a, b, &end_a, &end_b, (Vec3){0, 0, 0}, -OVERLAP_CM, &contact))
        add_rewound(physics, &contact, &end_a, &end_b);
}

// The largest sphere about the centre of mass is inside the body however it turns, so keeping that
// out of other shapes stops tunnelling at any spin.
static Shape inner_sphere(const Body *body)
{
    double radius_cm = body->inner_radius_cm;
    return shape_primitive(CONVEX_SPHERE, body->shape.centre_cm, &body->shape.axes,
                           (Vec3){radius_cm, radius_cm, radius_cm});
}

static void add_if_passed(Physics *physics, Contact *contact, Vec3 motion_cm, double radius_cm)
{
    ManifoldPoint *point = &contact->manifold.points[0];
    // A sphere that began in an overlap may go no deeper.
    double end_cm = point->separation_cm + vec3_dot(motion_cm, contact->manifold.normal);
    bool passed = end_cm < -radius_cm / 2 && end_cm < point->separation_cm - radius_cm / 20;
    point->separation_cm = greater(point->separation_cm, 0);
    if (passed)
        add_extra(physics, contact);
}

static void check_centre_with_solids(Physics *physics, const Scene *scene, int32_t index)
{
    const Body *body = &physics->bodies.items[index];
    Shape sphere = inner_sphere(body);
    Probe probe = {body, &sphere, shape_bounds(&sphere),
                   physics->workspace->outcomes.items[index].motion_cm, -CONTACT_MARGIN_CM};
    solid_pieces_find(physics, scene, &probe);
    array_for_each (piece, &physics->workspace->pieces) {
        Contact contact = contact_with_piece(physics, index, &sphere, piece);
        if (step_is_within_limits(physics))
            add_if_passed(physics, &contact, piece->motion_cm, sphere.radius_cm);
    }
}

// Of the two, the one that turns more is taken as its inner sphere.
static void check_centre_of_pair(Physics *physics, int32_t a, int32_t b)
{
    const Body *bodies = physics->bodies.items;
    const Outcome *outcomes = physics->workspace->outcomes.items;
    bool first = vec3_square(outcomes[a].turn_rad) > vec3_square(outcomes[b].turn_rad);
    Shape sphere = inner_sphere(&bodies[first ? a : b]);
    Vec3 motion_cm = vec3_sub(outcomes[a].motion_cm, outcomes[b].motion_cm);
    Contact contact;
    if (sphere.radius_cm > 0 && vec3_length(motion_cm) > sphere.radius_cm / 2 &&
        contact_between(physics, a, b, first ? &sphere : &bodies[a].shape,
                        first ? &bodies[b].shape : &sphere, motion_cm, 0, &contact))
        add_if_passed(physics, &contact, motion_cm, sphere.radius_cm);
}

static bool turns_far(const Physics *physics, int32_t index)
{
    const Workspace *workspace = physics->workspace;
    const Body *body = &physics->bodies.items[index];
    Vec3 turn_rad = workspace->outcomes.items[index].turn_rad;
    if (workspace->paths.items[index].solved_round != workspace->round - 1 ||
        body->shape.kind == CONVEX_SPHERE)
        return false;
    double far_cm = body->hinged ? FAR_CM : lesser(FAR_CM, body->inner_radius_cm / 2);
    return body_turn_reach_cm(body, turn_rad) > far_cm || vec3_length(turn_rad) > TURN_MAX_RAD;
}

void turning_find_contacts(Physics *physics, const Scene *scene)
{
    Workspace *workspace = physics->workspace;
    array_for_each (index, &workspace->awake) {
        const Body *body = &physics->bodies.items[*index];
        if (workspace->paths.items[*index].first_contact == NO_INDEX ||
            !turns_far(physics, *index) || !step_is_within_limits(physics))
            continue;
        if (workspace->round <= CORNER_ROUNDS_MAX)
            check_corners_with_solids(physics, scene, *index);
        if (vec3_length(workspace->outcomes.items[*index].motion_cm) > body->inner_radius_cm / 4)
            check_centre_with_solids(physics, scene, *index);
    }
    for (size_t i = 0, count = workspace->contacts.count;
         i < count && step_is_within_limits(physics); i++) {
        int32_t a = workspace->contacts.items[i].a, b = workspace->contacts.items[i].b;
        if (b == NO_INDEX || workspace->contacts.items[i].is_extra ||
            !(turns_far(physics, a) || turns_far(physics, b)))
            continue;
        if (workspace->round <= CORNER_ROUNDS_MAX)
            check_corners_of_pair(physics, a, b);
        check_centre_of_pair(physics, a, b);
    }
}
