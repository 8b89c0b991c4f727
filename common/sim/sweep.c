#include "common/sim/sweep.h"

#include "common/scene/raycast.h"

#define ADVANCES_MAX 32
#define ARRIVAL_TOLERANCE_CM 1e-4
#define ROUNDING_CM 1e-9
// A move may graze the outer half of the skin. Otherwise one along a wall would catch on each seam
// between the wall's pieces.
#define GRAZE_GAP_CM (SWEEP_SKIN_CM / 2)
// At any steeper angle, a touch on the skin goes deeper than that.
#define GRAZE_SINE 0.05

typedef struct Sweep {
    Vec3 from_cm, move_cm;
    Bounds reach; // of everything that the capsule could touch on its way
    ActorId actor;
    SweepHit hit;
    bool seeks_overlap; // in place of a move
    double depth_cm;    // of the overlap that it seeks
} Sweep;

// A convex part of an actor: the box if there is one, else the triangle.
typedef struct ConvexPart {
    const UprightBox *box;
    Vec3 corners_cm[3];
} ConvexPart;

// The capsule part of the way along its move, as one piece sees it.
typedef struct Approach {
    Vec3 centre_cm;
    Contact contact;
    double closing_cm; // by how much the whole move would close the gap, at this rate
    bool passes;
} Approach;

static inline Approach approach_piece(const Sweep *sweep, const ConvexPart *piece, double fraction)
{
    Vec3 centre_cm = vec3_along(sweep->from_cm, sweep->move_cm, fraction);
    Contact contact = piece->box ? capsule_to_box(centre_cm, piece->box)
                                 : capsule_to_triangle(centre_cm, piece->corners_cm);
    double closing_cm = -vec3_dot(contact.normal, sweep->move_cm);
    double final_gap_cm = contact.gap_cm - closing_cm * (1 - fraction);
    return (Approach){centre_cm, contact, closing_cm,
                      final_gap_cm >= lesser(GRAZE_GAP_CM, contact.gap_cm - ROUNDING_CM)};
}

// Looks ahead from a shallow touch. The edge of a wall's next piece seems to be in the way until
// the capsule is level with it.
static bool only_grazes(const Sweep *sweep, const ConvexPart *piece, double fraction,
                        Approach approach)
{
    double shallow_squared = GRAZE_SINE * GRAZE_SINE * vec3_dot(sweep->move_cm, sweep->move_cm);
    if (approach.closing_cm * approach.closing_cm > shallow_squared)
        return false;
    for (int advances = 0; advances < ADVANCES_MAX && !approach.passes; advances++) {
        if (approach.contact.gap_cm <= GRAZE_GAP_CM + ARRIVAL_TOLERANCE_CM)
            return false;
        fraction += (approach.contact.gap_cm - GRAZE_GAP_CM) / approach.closing_cm;
        approach = approach_piece(sweep, piece, fraction);
    }
    return approach.passes;
}

// Conservative advancement. The whole piece lies behind the plane through its nearest point, so
// the capsule can safely travel up to that plane and look again. A flat face takes one advance.
static void sweep_piece(Sweep *sweep, const ConvexPart *piece)
{
    if (sweep->seeks_overlap) {
        if (approach_piece(sweep, piece, 0).contact.gap_cm < -sweep->depth_cm)
            sweep->hit.actor = sweep->actor;
        return;
    }
    double fraction = 0;
    for (int advances = 0; fraction < sweep->hit.fraction; advances++) {
        Approach approach = approach_piece(sweep, piece, fraction);
        if (approach.passes)
            return;
        double gap_cm = approach.contact.gap_cm;
        if (gap_cm <= SWEEP_SKIN_CM + ARRIVAL_TOLERANCE_CM || advances == ADVANCES_MAX) {
            if (!only_grazes(sweep, piece, fraction, approach))
                sweep->hit =
                    (SweepHit){sweep->actor, fraction, approach.centre_cm, approach.contact};
            return;
        }
        fraction += (gap_cm - SWEEP_SKIN_CM) / approach.closing_cm;
    }
}

static Bounds bounds_in_mesh_space(const Actor *actor, Bounds world)
{
    Basis spread = {vec3_abs(actor->axes.forward), vec3_abs(actor->axes.right),
                    vec3_abs(actor->axes.up)};
    Vec3 offset = vec3_sub(bounds_centre(world), actor->pose.location_cm);
    return bounds_around(
        vec3_div(basis_to_local(&actor->axes, offset), actor->stretch),
        vec3_div(basis_to_local(&spread, bounds_half_size(world)), vec3_abs(actor->stretch)));
}

static void sweep_triangle(Sweep *sweep, const Actor *actor, const Triangle *triangle)
{
    ConvexPart piece = {0};
    Bounds bounds = BOUNDS_EMPTY;
    for (int i = 0; i < 3; i++) {
        Vec3 vertex = actor->mesh->vertices[triangle->corners[i]];
        piece.corners_cm[i] = actor_point_to_world(actor, vertex);
        bounds = bounds_include(bounds, piece.corners_cm[i]);
    }
    if (bounds_overlap(&sweep->reach, &bounds))
        sweep_piece(sweep, &piece);
}

static bool has_found_overlap(const Sweep *sweep)
{
    return sweep->seeks_overlap && sweep->hit.actor != ACTOR_NONE;
}

static void sweep_mesh(Sweep *sweep, const Actor *actor)
{
    Bounds reach = bounds_in_mesh_space(actor, sweep->reach);
    const MeshNode *node;
    for (MeshWalk walk = mesh_walk(actor->mesh);
         !has_found_overlap(sweep) && (node = mesh_walk_next(&walk));)
        if (bounds_overlap(&reach, &node->bounds) && !mesh_walk_enter(&walk, node))
            for (uint32_t i = 0; i < node->triangle_count; i++)
                sweep_triangle(sweep, actor, &actor->mesh->triangles[node->first_triangle + i]);
}

static void sweep_actor(Sweep *sweep, const Actor *actor)
{
    // Most of a world is upright boxes, and one test of a box stands in for twelve of triangles.
    if (actor->mesh == &MESH_BOX && actor->pose.rotation.x == 0 && actor->pose.rotation.y == 0) {
        UprightBox box = {actor->pose.location_cm, vec3_scale(vec3_abs(actor->stretch), 0.5),
                          actor->axes};
        sweep_piece(sweep, &(ConvexPart){.box = &box});
    } else {
        sweep_mesh(sweep, actor);
    }
}

static Sweep sweep_start(Vec3 from_cm, Vec3 move_cm)
{
    Vec3 to_cm = vec3_add(from_cm, move_cm);
    Vec3 body_cm = {CAPSULE_RADIUS_CM + SWEEP_SKIN_CM, CAPSULE_RADIUS_CM + SWEEP_SKIN_CM,
                    CAPSULE_HALF_HEIGHT_CM + SWEEP_SKIN_CM};
    return (Sweep){
        .from_cm = from_cm,
        .move_cm = move_cm,
        .reach = {vec3_sub(vec3_min(from_cm, to_cm), body_cm),
                  vec3_add(vec3_max(from_cm, to_cm), body_cm)},
        .hit = {.actor = ACTOR_NONE, .fraction = 1, .centre_cm = to_cm},
    };
}

// The bounds come first. They rule out most actors, whose other cache lines are then never read.
static inline bool may_touch(const Sweep *sweep, const Actor *actor)
{
    return bounds_overlap(&sweep->reach, &actor->bounds) && (actor->flags & ACTOR_BLOCKS_PAWNS) &&
           actor_has_volume(actor);
}

SweepHit sweep_capsule_among(const Scene *scene, SweepFilter *accepts, const void *object,
                             Vec3 from_cm, Vec3 move_cm)
{
    Sweep sweep = sweep_start(from_cm, move_cm);
    for (BroadPhaseWalk walk = scene_walk(scene, &sweep.reach); broad_phase_walk_next(&walk);) {
        const Actor *actor = &scene->actors.items[walk.slot];
        if (may_touch(&sweep, actor) && (!accepts || accepts(object, actor->id))) {
            sweep.actor = actor->id;
            sweep_actor(&sweep, actor);
        }
    }
    return sweep.hit;
}

SweepHit sweep_capsule(const Scene *scene, Vec3 from_cm, Vec3 move_cm)
{
    return sweep_capsule_among(scene, NULL, NULL, from_cm, move_cm);
}

// Distances to faces do not show a capsule that is deep in a mesh, or whose axis a face cuts.
static bool holds_axis(Actor actor, Vec3 centre_cm)
{
    Scene alone = {.actors = {&actor, 1}};
    Ray up = {centre_cm, {0, 0, 1}, SCENE_LENGTH_MAX_CM}, down = up;
    down.direction.z = -1;
    RayHit above = scene_raycast(&alone, up, ACTOR_BLOCKS_PAWNS);
    RayHit below = scene_raycast(&alone, down, ACTOR_BLOCKS_PAWNS);
    return (above.from_behind && below.from_behind) ||
           lesser(above.distance_cm, below.distance_cm) < CAPSULE_HALF_AXIS_CM;
}

bool sweep_penetrates(const Actor *actor, Vec3 centre_cm, double depth_cm)
{
    Sweep sweep = sweep_start(centre_cm, (Vec3){0, 0, 0});
    sweep.seeks_overlap = true;
    sweep.depth_cm = depth_cm;
    if (!may_touch(&sweep, actor))
        return false;
    sweep_actor(&sweep, actor);
    return sweep.hit.actor != ACTOR_NONE || holds_axis(*actor, centre_cm);
}

bool sweep_overlaps(const Actor *actor, Vec3 centre_cm)
{
    return sweep_penetrates(actor, centre_cm, 0);
}
