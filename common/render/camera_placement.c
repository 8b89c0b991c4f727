#include "common/render/camera_placement.h"

#include "common/base/text.h"
#include "common/model/posture.h"
#include "common/scene/sphere_cast.h"

#define CHASE_DISTANCE_CM 300.0
#define CHASE_TILT_DEG 15.0
#define TOP_HEIGHT_CM 800.0 // above the eye
// Keeps the near plane out of a wall, and is less than a pawn keeps between its eye and one.
#define CAMERA_RADIUS_CM 20.0
// An eye camera within this of the eye is the pawn's own view, as each of a stereo pair is.
#define FIRST_PERSON_RANGE_CM 100.0

typedef struct Obstacles {
    const CameraMount *mount;
    const PawnMoment *moment;
} Obstacles;

// What a top view leaves out: scenery that is wholly above the pawn's eye.
static bool is_cut_away(const CameraMount *mount, const PawnState *pawn, const Actor *actor)
{
    return mount->follow == FOLLOW_TOP &&
           actor->bounds.min.z > pawn->position_cm.z + EYE_HEIGHT_CM &&
           !(actor->flags & (ACTOR_PAWN | ACTOR_CHARACTER | ACTOR_DYNAMIC | ACTOR_TARGET));
}

static bool blocks_camera(void *context, ActorId id)
{
    const Obstacles *obstacles = context;
    const Actor *actor = scene_actor(obstacles->moment->scene, id);
    return (actor->flags & ACTOR_VISIBLE) &&
           !(actor->flags & (ACTOR_PAWN | ACTOR_CHARACTER | ACTOR_PASSABLE)) &&
           !is_cut_away(obstacles->mount, &obstacles->moment->pawn, actor);
}

// As far from the eye toward the wanted position as the camera can go.
static Vec3 stop_at_obstacle(const CameraMount *mount, const PawnMoment *moment, Vec3 wanted_cm)
{
    Vec3 eye_cm = pawn_camera(&moment->pawn).position_cm, arm_cm = vec3_sub(wanted_cm, eye_cm);
    Ray ray = {eye_cm, vec3_unit(arm_cm), vec3_length(arm_cm)};
    if (ray.length_cm == 0)
        return eye_cm;
    SphereCast cast = sphere_cast_start(ray, CAMERA_RADIUS_CM, INT64_MAX);
    sphere_cast_scene(&cast, moment->scene, ACTOR_BLOCKS_PAWNS | ACTOR_BLOCKS_SHOTS, blocks_camera,
                      &(Obstacles){mount, moment});
    return cast.hit.actor == ACTOR_NONE ? wanted_cm
                                        : vec3_along(eye_cm, ray.direction, cast.hit.distance_cm);
}

static Camera followed_view(CameraFollow follow, const PawnState *pawn)
{
    Camera view = pawn_camera(pawn);
    if (follow == FOLLOW_CHASE) {
        view.pitch_deg = greater(wrap_180_deg(view.pitch_deg) - CHASE_TILT_DEG, -90);
        view.position_cm =
            vec3_along(view.position_cm, camera_axes(view).forward, -CHASE_DISTANCE_CM);
    } else if (follow == FOLLOW_TOP) {
        view.pitch_deg = -90;
        view.position_cm.z += TOP_HEIGHT_CM;
    }
    return view;
}

Camera camera_mount_place(const CameraMount *mount, const PawnMoment *moment)
{
    const Camera *pose = &mount->pose;
    if (mount->follow == FOLLOW_NOTHING)
        return *pose;
    Camera view = followed_view(mount->follow, &moment->pawn);
    if (camera_mount_is_at_eye(mount))
        return view;
    Basis axes = camera_axes(view);
    view.position_cm = vec3_add(view.position_cm, basis_to_world(&axes, pose->position_cm));
    if (mount->follow != FOLLOW_EYE)
        view.position_cm = stop_at_obstacle(mount, moment, view.position_cm);
    if (pose->pitch_deg == 0 && pose->yaw_deg == 0 && pose->roll_deg == 0)
        return view;
    Basis turn = camera_axes(*pose);
    Basis turned = {basis_to_world(&axes, turn.forward), basis_to_world(&axes, turn.right),
                    basis_to_world(&axes, turn.up)};
    return camera_from_axes(view.position_cm, &turned);
}

bool camera_mount_shows_pawn(const CameraMount *mount)
{
    return mount->follow != FOLLOW_EYE ||
           vec3_length(mount->pose.position_cm) > FIRST_PERSON_RANGE_CM;
}

// A body is hidden before its pawn's first frame, and destroyed in its last.
static Actor *find_body(const Scene *scene, const char *name)
{
    array_for_each (actor, &scene->actors)
        if (actor->mesh == pawn_mesh() && (actor->flags & (ACTOR_PAWN | ACTOR_DESTROYED)) &&
            text_equal(actor->name, name))
            return actor;
    return NULL;
}

static void set_own_figure(Scene *scene, const PawnMoment *moment, bool is_shown)
{
    Actor figure = pawn_body_actor(moment->pawn_id, &moment->pawn);
    Actor *body = find_body(scene, figure.name);
    if (!body && is_shown && scene->actors.count < SCENE_SLOTS_MAX) {
        figure.id = OWN_FIGURE_ID;
        figure.posture = posture_of_pawn(&moment->pawn, false);
        scene_spawn(scene, &figure);
        body = scene_actor(scene, OWN_FIGURE_ID);
    }
    if (!body)
        return;
    body->flags = is_shown ? ACTOR_PAWN | ACTOR_VISIBLE | ACTOR_CASTS_SHADOW : ACTOR_PAWN;
    scene_move(scene, body->id, figure.pose);
}

// A client is sent no moves of its own body, so that has the pawn's velocity.
static Vec3 velocity_in_copy(const void *context, const Actor *actor)
{
    const PawnMoment *moment = context;
    if ((actor->flags & ACTOR_PAWN) &&
        text_equal(actor->name, pawn_body_actor(moment->pawn_id, &moment->pawn).name))
        return moment->pawn.velocity_cm_s;
    return moment->velocity_of ? moment->velocity_of(moment->velocity_context, actor) : (Vec3){0};
}

WorldMoment camera_mount_moment(const CameraMount *mount, const PawnMoment *moment, Scene *copy)
{
    Camera camera = camera_mount_place(mount, moment);
    // The renderer itself leaves out a body that it looks from.
    if (camera_mount_is_at_eye(mount))
        return (WorldMoment){moment->scene, camera, moment->velocity_of, moment->velocity_context};
    scene_rewind(copy, moment->scene);
    copy->sky = moment->scene->sky;
    copy->broad_phase = moment->scene->broad_phase;
    array_for_each (actor, &copy->actors)
        if (is_cut_away(mount, &moment->pawn, actor))
            actor->flags &= ~(uint32_t)ACTOR_VISIBLE;
    set_own_figure(copy, moment, camera_mount_shows_pawn(mount));
    return (WorldMoment){copy, camera, velocity_in_copy, moment};
}
