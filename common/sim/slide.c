#include "common/sim/slide.h"

#include "common/sim/ground.h"

#define DEFLECTIONS_MAX 4
#define PROGRESS_CM 1e-6
// How far above the capsule's lowest point a walkable surface can touch its round end.
#define BEARING_HEIGHT_MAX_CM 10.0

// The surfaces that a move has met.
typedef struct Obstacles {
    Vec3 normals[DEFLECTIONS_MAX];
    int count;
} Obstacles;

// A move under way.
typedef struct Slide {
    Vec3 position_cm, velocity_cm_s;
    Vec3 remaining_cm;
    double lift_needed_cm; // to clear the slopes and steps that stopped a level move
    bool blocked;
} Slide;

static Vec3 along_plane(Vec3 motion, Vec3 normal)
{
    return vec3_along(motion, normal, -lesser(vec3_dot(motion, normal), 0));
}

// Pushing against a steep face gives no lift, or it could be climbed.
static Vec3 along_face(Vec3 motion, Vec3 normal)
{
    if (normal.z > 0) {
        Vec3 level = along_plane(vec3_flat(motion), vec3_unit(vec3_flat(normal)));
        motion = (Vec3){level.x, level.y, motion.z};
    }
    return along_plane(motion, normal);
}

// Nor does pushing into a steep crease between two faces.
static Vec3 along_crease(Vec3 motion, Vec3 normal, Vec3 other_normal)
{
    Vec3 crease = vec3_unit(vec3_cross(normal, other_normal));
    bool steep = fabs(crease.z) > vec3_length(vec3_flat(crease));
    if (steep && vec3_dot(vec3_flat(motion), crease) * crease.z > 0)
        motion = (Vec3){0, 0, motion.z};
    return vec3_scale(crease, vec3_dot(motion, crease));
}

static bool avoids(Vec3 motion, const Obstacles *obstacles)
{
    for (int i = 0; i < obstacles->count; i++)
        if (vec3_dot(motion, obstacles->normals[i]) < -PROGRESS_CM)
            return false;
    return true;
}

// What is left of a motion that may enter none of the obstacles.
static Vec3 deflected(Vec3 motion, const Obstacles *obstacles)
{
    for (int i = obstacles->count - 1; i >= 0; i--) {
        Vec3 rest = along_face(motion, obstacles->normals[i]);
        if (avoids(rest, obstacles))
            return rest;
    }
    for (int i = obstacles->count - 1; i > 0; i--) {
        for (int j = i - 1; j >= 0; j--) {
            Vec3 rest = along_crease(motion, obstacles->normals[i], obstacles->normals[j]);
            if (avoids(rest, obstacles))
                return rest;
        }
    }
    return (Vec3){0, 0, 0};
}

// Always deflects the move as it was intended. Deflecting what is already deflected would turn it
// round a wide corner and out again, so that a pawn pushed into one would shake.
static void deflect(Slide *slide, const Slide *intended, Obstacles *obstacles, Vec3 normal)
{
    obstacles->normals[obstacles->count++] = normal;
    slide->remaining_cm = deflected(intended->remaining_cm, obstacles);
    slide->velocity_cm_s = deflected(intended->velocity_cm_s, obstacles);
    slide->blocked = true;
}

// Moves as far as the way is clear. Returns whether something was hit.
static bool advance(const Scene *scene, Slide *slide, Slide *intended, SweepHit *hit)
{
    *hit = sweep_capsule(scene, slide->position_cm, slide->remaining_cm);
    slide->position_cm = hit->centre_cm;
    slide->remaining_cm = vec3_scale(slide->remaining_cm, 1 - hit->fraction);
    intended->remaining_cm = vec3_scale(intended->remaining_cm, 1 - hit->fraction);
    return hit->actor != ACTOR_NONE;
}

// The least lift that takes a level move over what it hit, or 0 if that is too high.
static double lift_to_clear_cm(const SweepHit *hit, Vec3 move_cm)
{
    const Contact *contact = &hit->contact;
    double lift_cm = ground_is_walkable(contact->normal)
                         ? -vec3_dot(move_cm, contact->normal) / contact->normal.z
                         : contact->point_cm.z - (hit->centre_cm.z - CAPSULE_HALF_HEIGHT_CM);
    return lift_cm < STEP_HEIGHT_CM ? lift_cm + SWEEP_SKIN_CM : 0;
}

// Treats everything as an upright wall.
static Slide slide_level(const Scene *scene, Slide intended)
{
    Slide slide = intended;
    Obstacles obstacles;
    obstacles.count = 0;
    SweepHit hit;
    while (obstacles.count < DEFLECTIONS_MAX && advance(scene, &slide, &intended, &hit)) {
        slide.lift_needed_cm =
            greater(slide.lift_needed_cm, lift_to_clear_cm(&hit, intended.remaining_cm));
        deflect(&slide, &intended, &obstacles, vec3_unit(vec3_flat(hit.contact.normal)));
    }
    return slide;
}

// A level move toward a wall that leans back ends over the wall, and must slip down it to the
// ground.
static Footing slip_down(const Scene *scene, Slide *slide, Vec3 move_cm, double drop_cm)
{
    SweepHit hit = sweep_capsule(scene, slide->position_cm, (Vec3){0, 0, -drop_cm});
    Vec3 normal = hit.contact.normal, outward = vec3_unit(vec3_flat(normal));
    if (normal.z <= 0 || ground_is_walkable(normal) || vec3_dot(outward, move_cm) >= 0)
        return (Footing){.centre_cm = slide->position_cm};

    Vec3 slip_cm = along_plane((Vec3){0, 0, -1}, normal);
    slip_cm = vec3_scale(slip_cm, (1 - hit.fraction) * drop_cm / -slip_cm.z);
    slip_cm =
        vec3_scale(slip_cm, lesser(vec3_length(move_cm) / vec3_length(vec3_flat(slip_cm)), 1));
    Footing footing = ground_find(scene, sweep_capsule(scene, hit.centre_cm, slip_cm).centre_cm, 0);
    if (!footing.found)
        return (Footing){.centre_cm = slide->position_cm};
    slide->velocity_cm_s = along_plane(slide->velocity_cm_s, outward);
    slide->blocked = true;
    return footing;
}

// Ends a level move on the ground, if there is any within `drop_cm`.
static Footing come_down(const Scene *scene, Slide *slide, Vec3 move_cm, double drop_cm)
{
    Footing footing = ground_find(scene, slide->position_cm, drop_cm);
    if (!footing.found)
        footing = slip_down(scene, slide, move_cm, drop_cm);
    slide->position_cm = footing.centre_cm;
    return footing;
}

static bool is_within_a_step(const Scene *scene, Vec3 centre_cm, double height_cm)
{
    double lowest_cm = height_cm - STEP_HEIGHT_CM - SWEEP_SKIN_CM;
    double sole_cm = centre_cm.z - CAPSULE_HALF_HEIGHT_CM - GROUND_HOVER_CM;
    if (sole_cm >= lowest_cm)
        return true;
    // On the edge of a stair, the capsule hangs below the point that bears it.
    if (sole_cm + BEARING_HEIGHT_MAX_CM < lowest_cm)
        return false;
    Footing footing = ground_find(scene, centre_cm, 0);
    return footing.found && footing.height_cm >= lowest_cm;
}

// Makes the same move further up, then comes down. This climbs slopes too. Replaces `best` if it
// gets further that way.
static void try_over_step(const Scene *scene, const Slide *start, double lift_cm, Slide *best)
{
    Slide slide = *start;
    slide.position_cm = sweep_capsule(scene, start->position_cm, (Vec3){0, 0, lift_cm}).centre_cm;
    double drop_cm = slide.position_cm.z - start->position_cm.z + STEP_HEIGHT_CM;
    slide = slide_level(scene, slide);
    Footing footing = come_down(scene, &slide, start->remaining_cm, drop_cm);
    Vec3 gain_cm = vec3_sub(slide.position_cm, best->position_cm);
    if (footing.found && vec3_dot(gain_cm, vec3_unit(start->remaining_cm)) > PROGRESS_CM &&
        is_within_a_step(scene, start->position_cm, footing.height_cm))
        *best = slide;
}

// Whether steep faces hold the capsule up between them. That counts as ground, or a pawn that fell
// into such a place could never jump out.
static bool is_wedged(const Scene *scene, Vec3 centre_cm)
{
    Slide intended = {centre_cm, {0, 0, -1}, {0, 0, -GROUND_HOVER_CM}}, slide = intended;
    Obstacles obstacles = {0};
    SweepHit hit;
    while (obstacles.count < DEFLECTIONS_MAX && advance(scene, &slide, &intended, &hit))
        deflect(&slide, &intended, &obstacles, hit.contact.normal);
    return slide.velocity_cm_s.z > -PROGRESS_CM;
}

bool slide_on_ground(const Scene *scene, PawnState *pawn, Vec3 move_cm)
{
    Slide start = {pawn->position_cm, vec3_flat(pawn->velocity_cm_s), move_cm};
    Slide slide = slide_level(scene, start);
    double lift_needed_cm = slide.lift_needed_cm;
    if (slide.blocked)
        try_over_step(scene, &start, STEP_HEIGHT_CM, &slide);
    // A full step up may have met something overhead that a smaller one passes under.
    if (slide.blocked && lift_needed_cm > 0)
        try_over_step(scene, &start, lift_needed_cm, &slide);

    pawn->grounded = come_down(scene, &slide, move_cm, STEP_HEIGHT_CM).found ||
                     is_wedged(scene, slide.position_cm);
    pawn->position_cm = slide.position_cm;
    pawn->velocity_cm_s = slide.velocity_cm_s;
    return slide.blocked;
}

bool slide_in_air(const Scene *scene, PawnState *pawn, Vec3 move_cm)
{
    Slide intended = {pawn->position_cm, pawn->velocity_cm_s, move_cm}, slide = intended;
    Obstacles obstacles = {0};
    bool landed = false;
    SweepHit hit;
    while (obstacles.count < DEFLECTIONS_MAX && !landed &&
           advance(scene, &slide, &intended, &hit)) {
        landed =
            move_cm.z < 0 ? ground_is_under(scene, &hit) : ground_is_walkable(hit.contact.normal);
        if (!landed)
            deflect(&slide, &intended, &obstacles, hit.contact.normal);
    }
    if (!landed && move_cm.z < 0 && obstacles.count > 1)
        landed = is_wedged(scene, slide.position_cm);
    pawn->position_cm = slide.position_cm;
    pawn->velocity_cm_s = slide.velocity_cm_s;
    pawn->grounded = false;
    bool blocked_after_landing =
        landed && slide_on_ground(scene, pawn, vec3_flat(slide.remaining_cm));
    return slide.blocked || blocked_after_landing;
}
