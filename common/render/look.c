#include "common/render/look.h"

// A face that is turned straight away from the sun loses this share of the ambient light, so that
// the shaded sides of a shape still differ.
#define FAR_SIDE_DIMMING 0.2

// The sine of the angle over which the horizon's colour gives way, above it and below it.
#define ZENITH_SOFTNESS 0.55f
#define GROUND_SOFTNESS 0.06f

// These keep every float in the kernels finite.
#define PLANE_DISTANCE_MIN_CM 1e-9
#define CHECKER_MIN_CM 1e-3

// How far a face may be from the level top of its actor, and still be part of it.
#define LEVEL_TOLERANCE_CM 1e-3
#define LEVEL_COSINE_MIN (1 - 1e-12)

// Shade is lit by the sky, and so is a little blue. The sun makes up the rest of white.
static const Vec3 SHADE_TINT = {0.95, 1, 1.08};

ActorView look_at_actor(const View *view, const Sky *sky, const Actor *actor)
{
    const Basis *axes = &actor->axes;
    PixelRays rays = view_rays(view);
    return (ActorView){
        .actor = actor,
        .eye_cm = basis_to_local(axes, vec3_sub(view->eye_cm, actor->pose.location_cm)),
        .rays = {basis_to_local(axes, rays.first), basis_to_local(axes, rays.per_x),
                 basis_to_local(axes, rays.per_y)},
        .sun_direction = basis_to_local(axes, sky->sun_direction),
        .ambient = sky->ambient,
    };
}

Plane look_plane(const Actor *actor, const Triangle *triangle)
{
    const Vec3 *vertices = actor->mesh->vertices;
    Vec3 a = vertices[triangle->corners[0]];
    Vec3 outward = vec3_cross(vec3_sub(vertices[triangle->corners[1]], a),
                              vec3_sub(vertices[triangle->corners[2]], a));
    Vec3 normal = vec3_unit(vec3_div(outward, actor->stretch));
    return (Plane){normal, vec3_dot(normal, vec3_mul(a, actor->stretch))};
}

DepthPlane look_depth_plane(const ActorView *seen, const Plane *plane)
{
    double distance_cm = vec3_dot(plane->normal, seen->eye_cm) - plane->offset_cm;
    Vec3 closing = vec3_scale(plane->normal, -1 / greater(distance_cm, PLANE_DISTANCE_MIN_CM));
    return (DepthPlane){vec3_dot(closing, seen->rays.first), vec3_dot(closing, seen->rays.per_x),
                        vec3_dot(closing, seen->rays.per_y)};
}

static PackedColor pack_color(Color color)
{
    return color.r | (PackedColor)color.g << 8 | (PackedColor)color.b << 16;
}

static uint8_t light_channel(uint8_t channel, double shade, double sunlight)
{
    return (uint8_t)clamp(channel * (shade + (1 - shade) * sunlight) + 0.5, 0, 255);
}

// `facing` is the cosine of the angle between the face's normal and the sun.
static PackedColor light_color(Color color, double ambient, double facing)
{
    Vec3 tint =
        vec3_along((Vec3){1, 1, 1}, vec3_sub(SHADE_TINT, (Vec3){1, 1, 1}), 2 * (1 - ambient));
    Vec3 shade = vec3_scale(tint, ambient * (1 + FAR_SIDE_DIMMING * lesser(facing, 0)));
    double sunlight = greater(facing, 0);
    return pack_color((Color){light_channel(color.r, shade.x, sunlight),
                              light_channel(color.g, shade.y, sunlight),
                              light_channel(color.b, shade.z, sunlight)});
}

static bool receives_shadows(const Actor *actor, const Plane *plane)
{
    if (!(actor->flags & ACTOR_RECEIVES_SHADOW))
        return false;
    double height_cm = actor->pose.location_cm.z + plane->offset_cm;
    return basis_to_world(&actor->axes, plane->normal).z >= LEVEL_COSINE_MIN &&
           height_cm >= actor->bounds.max.z - LEVEL_TOLERANCE_CM;
}

static CheckerAxis checker_axis(const ActorView *seen, int axis)
{
    double squares_per_cm = 1 / greater(seen->actor->material.checker_cm, CHECKER_MIN_CM);
    // The kernels' wave peaks at 0. Half a square puts an edge at the actor's origin.
    double at_eye = vec3_axis(seen->eye_cm, axis) * squares_per_cm - 0.5;
    return (CheckerAxis){
        // Whole periods are dropped while it is a double, so a vast floor keeps a sharp pattern.
        .at_eye = (float)(at_eye - 2 * floor(at_eye / 2)),
        .first = (float)(vec3_axis(seen->rays.first, axis) * squares_per_cm),
        .per_x = (float)(vec3_axis(seen->rays.per_x, axis) * squares_per_cm),
        .per_y = (float)(vec3_axis(seen->rays.per_y, axis) * squares_per_cm),
    };
}

// The pattern is laid along the two axes of the actor that lie closest to the face.
static Checker face_checker(const ActorView *seen, const Plane *plane, const DepthPlane *depth)
{
    Vec3 lean = vec3_abs(plane->normal);
    int across = lean.z >= lean.x && lean.z >= lean.y ? 2 : lean.y >= lean.x ? 1 : 0;
    return (Checker){checker_axis(seen, (across + 1) % 3), checker_axis(seen, (across + 2) % 3),
                     (float)depth->per_x, (float)depth->per_y};
}

Face look_face(const ActorView *seen, const Plane *plane, const DepthPlane *depth)
{
    const Material *material = &seen->actor->material;
    double facing = vec3_dot(plane->normal, seen->sun_direction);
    Face face = {.lit_color = light_color(material->color, seen->ambient, facing),
                 .has_checker = material->checker_cm > 0};
    face.shadowed_color = receives_shadows(seen->actor, plane)
                              ? light_color(material->color, seen->ambient, 0)
                              : face.lit_color;
    if (face.has_checker)
        face.checker = face_checker(seen, plane, depth);
    return face;
}

// The camera never rolls, so all the rays of a row rise by the same amount.
SkyRow look_sky_row(const View *view, const Sky *sky, int y)
{
    double focal_px = view->pinhole.fx, above_px = view->pinhole.cy - (y + 0.5);
    double rise = view->axes.forward.z * focal_px + view->axes.up.z * above_px;
    float softness = rise >= 0 ? ZENITH_SOFTNESS : GROUND_SOFTNESS;
    return (SkyRow){
        .horizon_color = pack_color(sky->horizon),
        .far_color = pack_color(rise >= 0 ? sky->zenith : sky->ground),
        .centre_x = (float)(view->pinhole.cx - 0.5),
        .centre_length_squared = (float)(focal_px * focal_px + above_px * above_px),
        .rise = (float)fabs(rise),
        .gain = 256.5f * (1 + softness),
        .softness = softness,
    };
}
