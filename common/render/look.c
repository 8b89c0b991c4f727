#include "common/render/look.h"

// A face that is turned straight away from the sun loses this share of the ambient light, so that
// the shaded sides of a shape still differ.
#define FAR_SIDE_DIMMING 0.2

// The sine of the angle over which the horizon's colour gives way, above it and below it.
#define ZENITH_SOFTNESS 0.55f
#define GROUND_SOFTNESS 0.06f

#define LEVEL_COSINE_MIN (1 - 1e-12)

// Shade is lit by the sky, and so is a little blue. The sun makes up the rest of white.
static const Vec3 SHADE_TINT = {0.95, 1, 1.08};

ActorView look_at_actor(const View *view, const Sky *sky, const Actor *actor)
{
    const Basis *axes = &actor->axes;
    PixelRays rays = view_rays(view);
    Sight sight = {basis_to_local(axes, vec3_sub(view->eye_cm, actor->pose.location_cm)),
                   {basis_to_local(axes, rays.first), basis_to_local(axes, rays.per_x),
                    basis_to_local(axes, rays.per_y)}};
    Vec3 stretch = actor->stretch;
    return (ActorView){
        .actor = actor,
        .in_actor = sight,
        .in_mesh = {vec3_div(sight.eye, stretch),
                    {vec3_div(sight.rays.first, stretch), vec3_div(sight.rays.per_x, stretch),
                     vec3_div(sight.rays.per_y, stretch)}},
        .per_stretch = vec3_div((Vec3){1, 1, 1}, stretch),
        .sun_direction = basis_to_local(axes, sky->sun_direction),
        .ambient = sky->ambient,
    };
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
    return color_pack((Color){light_channel(color.r, shade.x, sunlight),
                              light_channel(color.g, shade.y, sunlight),
                              light_channel(color.b, shade.z, sunlight)});
}

// An actor's own texture replaces the materials of its mesh.
static bool uses_mesh_materials(const Actor *actor)
{
    return actor->mesh->material_count > 0 && !actor->material.texture;
}

uint32_t look_coat_count(const Actor *actor)
{
    return uses_mesh_materials(actor) ? actor->mesh->material_count : 1;
}

Coat look_coat(const ActorView *seen, uint32_t index)
{
    const Actor *actor = seen->actor;
    Coat coat = {actor->material.texture, actor->material.color};
    if (uses_mesh_materials(actor)) {
        const MeshMaterial *material = &actor->mesh->materials[index];
        coat = (Coat){material->texture, color_tint(material->color, coat.color)};
    }
    coat.sunlit = light_color(coat.color, seen->ambient, 1);
    coat.shaded = light_color(coat.color, seen->ambient, 0);
    coat.far_side = light_color(coat.color, seen->ambient, -1);
    return coat;
}

// Of unit length, in the actor's axes, on the side that is seen.
static Vec3 flat_normal(const Actor *actor, const Plane *plane)
{
    return vec3_unit(vec3_div(plane->normal, actor->stretch));
}

static bool receives_shadows(const Actor *actor, const Plane *plane)
{
    return (actor->flags & ACTOR_RECEIVES_SHADOW) &&
           actor_point_to_world(actor, plane->corner).z >=
               actor->bounds.max.z - LEVEL_TOLERANCE_CM &&
           basis_to_world(&actor->axes, flat_normal(actor, plane)).z >= LEVEL_COSINE_MIN;
}

// Returns false if a corner has no normal. Normals are turned to the side that is seen, whichever
// way the triangle is wound.
static bool find_corner_facings(const ActorView *seen, const Plane *plane, const Surface *surface,
                                double facings[3])
{
    Vec3 sum = {0, 0, 0};
    for (int i = 0; i < 3; i++) {
        Vec3 normal = {surface->normals[i].x, surface->normals[i].y, surface->normals[i].z};
        sum = vec3_add(sum, normal);
        normal = vec3_mul(normal, seen->per_stretch);
        double length = vec3_length(normal);
        if (!(length > 0))
            return false;
        facings[i] = vec3_dot(normal, seen->sun_direction) / length;
    }
    double side = vec3_dot(sum, plane->normal) < 0 ? -1 : 1;
    for (int i = 0; i < 3; i++)
        facings[i] *= side;
    return true;
}

void look_face(const ActorView *seen, const Coat *coats, const Face *face, FaceLook *look)
{
    static const Surface BARE = {0};
    const Actor *actor = seen->actor;
    const Mesh *mesh = actor->mesh;
    const Surface *surface = mesh->surfaces ? &mesh->surfaces[face->triangle] : &BARE;
    const Coat *coat = &coats[uses_mesh_materials(actor) ? surface->material : 0];
    Plane plane = plane_of(mesh, &mesh->triangles[face->triangle]);
    if (face->is_back)
        plane.normal = vec3_scale(plane.normal, -1);

    double facings[3];
    bool has_checker = !coat->texture && actor->material.checker_cm > 0;
    bool is_smooth = !has_checker && find_corner_facings(seen, &plane, surface, facings);
    bool uses_uvs = coat->texture && surface->has_uvs;
    CornerShares shares = {0};
    if (is_smooth || uses_uvs)
        shares = corner_shares(&seen->in_mesh, &plane);

    look->finish = coat->texture || is_smooth ? FINISH_COAT
                   : has_checker              ? FINISH_CHECKER
                                              : FINISH_PLAIN;
    look->receives_shadows = receives_shadows(actor, &plane);
    look->repeats = uses_uvs || actor->material.texture_cm > 0;
    look->coat = coat;
    if (is_smooth) {
        look->facing = gradient_between(&shares, facings[0], facings[1], facings[2]);
    } else {
        double facing = vec3_dot(flat_normal(actor, &plane), seen->sun_direction);
        look->facing = (Gradient){(float)facing};
        look->lit_color = light_color(coat->color, seen->ambient, facing);
    }

    DepthPlane depth = depth_plane(&seen->in_mesh, &plane);
    if (uses_uvs)
        look->mapping = mapping_by_uvs(&shares, surface->uvs, coat->texture, &depth);
    else if (coat->texture)
        look->mapping = mapping_by_sides(&seen->in_mesh, actor, &plane, coat->texture, &depth);
    else if (has_checker)
        look->mapping = mapping_of_checker(&seen->in_actor, actor, &plane, &depth);
    else
        look->mapping = (Mapping){0};
}

// The camera never rolls, so all the rays of a row rise by the same amount.
SkyRow look_sky_row(const View *view, const Sky *sky, int y)
{
    double focal_px = view->pinhole.fx, above_px = view->pinhole.cy - (y + 0.5);
    double rise = view->axes.forward.z * focal_px + view->axes.up.z * above_px;
    float softness = rise >= 0 ? ZENITH_SOFTNESS : GROUND_SOFTNESS;
    return (SkyRow){
        .horizon_color = color_pack(sky->horizon),
        .far_color = color_pack(rise >= 0 ? sky->zenith : sky->ground),
        .centre_x = (float)(view->pinhole.cx - 0.5),
        .centre_length_squared = (float)(focal_px * focal_px + above_px * above_px),
        .rise = (float)fabs(rise),
        .gain = 256.5f * (1 + softness),
        .softness = softness,
    };
}
