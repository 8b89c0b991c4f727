#include "common/sim/slide.h"

#include "common/sim/ground.h"

#define DEFLECTIONS_MAX 4
#define PROGRESS_CM 1e-6

// A move under way.
typedef struct Slide {
    Vec3 position_cm, velocity_cm_s;
    Vec3 remaining_cm;
    Vec3 last_normal; // zero until something blocks the move
    bool blocked;
} Slide;

static Vec3 along_plane(Vec3 motion, Vec3 normal)
{
    return vec3_along(motion, normal, -lesser(vec3_dot(motion, normal), 0));
}

static Vec3 deflected(Vec3 motion, Vec3 normal, Vec3 last_normal)
{
    // Pushing against a steep face gives no lift, or it could be climbed.
    if (normal.z > 0) {
        Vec3 level = along_plane(vec3_flat(motion), vec3_unit(vec3_flat(normal)));
        motion = (Vec3){level.x, level.y, motion.z};
    }
    motion = along_plane(motion, normal);
    if (vec3_dot(motion, last_normal) >= -PROGRESS_CM)
        return motion;
    // Turned back into the previous surface: only their crease is left.
    Vec3 crease = vec3_unit(vec3_cross(normal, last_normal));
    return vec3_scale(crease, vec3_dot(motion, crease));
}

static void deflect(Slide *slide, Vec3 normal)
{
    slide->remaining_cm = deflected(slide->remaining_cm, normal, slide->last_normal);
    slide->velocity_cm_s = deflected(slide->velocity_cm_s, normal, slide->last_normal);
    slide->last_normal = normal;
    slide->blocked = true;
}

// Moves as far as the way is clear. Returns whether something was hit.
static bool advance(const Scene *scene, Slide *slide, SweepHit *hit)
{
    *hit = sweep_capsule(scene, slide->position_cm, slide->remaining_cm);
    slide->position_cm = hit->centre_cm;
    slide->remaining_cm = vec3_scale(slide->remaining_cm, 1 - hit->fraction);
    return hit->actor != ACTOR_NONE;
}

// Treats everything as an upright wall.
static Slide slide_level(const Scene *scene, Slide slide)
{
    SweepHit hit;
    for (int i = 0; i < DEFLECTIONS_MAX && advance(scene, &slide, &hit); i++)
        deflect(&slide, vec3_unit(vec3_flat(hit.contact.normal)));
    return slide;
}

// Makes the same move a step's height further up, then comes down. This climbs slopes too.
static bool slide_over_step(const Scene *scene, Slide start, Slide *result)
{
    Slide raised = start;
    raised.position_cm =
        sweep_capsule(scene, start.position_cm, (Vec3){0, 0, STEP_HEIGHT_CM}).centre_cm;
    *result = slide_level(scene, raised);

    double lift_cm = raised.position_cm.z - start.position_cm.z;
    Footing footing = ground_find(scene, result->position_cm, lift_cm + STEP_HEIGHT_CM);
    result->position_cm = footing.centre_cm;
    double sole_cm = start.position_cm.z - CAPSULE_HALF_HEIGHT_CM - GROUND_HOVER_CM;
    return footing.found && footing.height_cm - sole_cm <= STEP_HEIGHT_CM + SWEEP_SKIN_CM;
}

static bool goes_further(const Slide *a, const Slide *b, Vec3 move_cm)
{
    return vec3_dot(vec3_sub(a->position_cm, b->position_cm), vec3_unit(move_cm)) > PROGRESS_CM;
}

bool slide_on_ground(const Scene *scene, PawnState *pawn, Vec3 move_cm)
{
    Slide start = {pawn->position_cm, vec3_flat(pawn->velocity_cm_s), move_cm};
    Slide slide = slide_level(scene, start), stepped;
    if (slide.blocked && slide_over_step(scene, start, &stepped) &&
        goes_further(&stepped, &slide, move_cm))
        slide = stepped;

    Footing footing = ground_find(scene, slide.position_cm, STEP_HEIGHT_CM);
    pawn->position_cm = footing.centre_cm;
    pawn->velocity_cm_s = slide.velocity_cm_s;
    pawn->grounded = footing.found;
    return slide.blocked;
}

bool slide_in_air(const Scene *scene, PawnState *pawn, Vec3 move_cm)
{
    Slide slide = {pawn->position_cm, pawn->velocity_cm_s, move_cm};
    bool landed = false;
    SweepHit hit;
    for (int i = 0; i < DEFLECTIONS_MAX && !landed && advance(scene, &slide, &hit); i++) {
        landed =
            move_cm.z < 0 ? ground_is_under(scene, &hit) : ground_is_gentle(hit.contact.normal);
        if (!landed)
            deflect(&slide, hit.contact.normal);
    }
    pawn->position_cm = slide.position_cm;
    pawn->velocity_cm_s = slide.velocity_cm_s;
    pawn->grounded = false;
    bool blocked_after_landing =
        landed && slide_on_ground(scene, pawn, vec3_flat(slide.remaining_cm));
    return slide.blocked || blocked_after_landing;
}
