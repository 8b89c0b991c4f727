#include "common/render/shading.h"

#include "common/scene/skinning.h"

#define CHECKER_MIN_CM 1e-3

// Which ways are right and up to someone who faces a side from outside, by the axis of its normal
// and then by whether that is positive. The top of a floor's texture lies toward +X.
static const struct Side {
    Vec3 right, up;
} SIDES[3][2] = {
    {{{0, 1, 0}, {0, 0, 1}}, {{0, -1, 0}, {0, 0, 1}}},
    {{{-1, 0, 0}, {0, 0, 1}}, {{1, 0, 0}, {0, 0, 1}}},
    {{{0, 1, 0}, {-1, 0, 0}}, {{0, 1, 0}, {1, 0, 0}}},
};

// A Gradient, before it is rounded.
typedef struct ExactGradient {
    double at_eye, first, per_x, per_y;
} ExactGradient;

// Of the quantity dot(slope, point - origin).
static inline ExactGradient gradient_along(const EyeRays *eye_rays, Vec3 origin, Vec3 slope)
{
    const PixelRays *rays = &eye_rays->rays;
    return (ExactGradient){vec3_dot(slope, vec3_sub(eye_rays->eye, origin)),
                           vec3_dot(slope, rays->first), vec3_dot(slope, rays->per_x),
                           vec3_dot(slope, rays->per_y)};
}

static inline Gradient rounded(ExactGradient exact)
{
    return (Gradient){(float)exact.at_eye, (float)exact.first, (float)exact.per_x,
                      (float)exact.per_y};
}

// Whole periods are dropped while it is a double, so that a vast floor stays sharp.
static Gradient rounded_periodic(ExactGradient exact, double period)
{
    exact.at_eye -= period * floor(exact.at_eye / period);
    return rounded(exact);
}

// The axis that a normal, of which this is the magnitude, lies closest to.
static int main_axis(Vec3 lean)
{
    return lean.z >= lean.x && lean.z >= lean.y ? 2 : lean.y >= lean.x ? 1 : 0;
}

static Vec3 lean_of(const Actor *actor, Vec3 normal)
{
    return vec3_abs(vec3_unit(vec3_div(normal, actor->stretch)));
}

// Copies start at the side's bottom left corner, so that walls on one floor line up.
void map_by_sides(Mapping *mapping, const EyeRays *in_mesh, const Actor *actor, Vec3 normal,
                  const Texture *texture)
{
    Vec3 lean = lean_of(actor, normal);
    int axis = main_axis(lean);
    struct Side side = SIDES[axis][vec3_axis(normal, axis) > 0];
    Bounds bounds = actor->mesh->nodes[0].bounds;
    Vec3 half_size = bounds_half_size(bounds);
    Vec3 corner =
        vec3_sub(bounds_centre(bounds), vec3_mul(vec3_add(side.right, side.up), half_size));

    double width_cm = actor->material.texture_cm;
    if (width_cm == 0) {
        double width = 2 * fabs(vec3_dot(side.right, half_size));
        double height = 2 * fabs(vec3_dot(side.up, half_size));
        corner = vec3_along(corner, side.up, height);
        mapping->u = rounded(gradient_along(in_mesh, corner, vec3_scale(side.right, 1 / width)));
        mapping->v = rounded(gradient_along(in_mesh, corner, vec3_scale(side.up, -1 / height)));
        return;
    }
    double height_cm = width_cm * texture->height / texture->width;
    if (actor->mesh == &MESH_RAMP) // measured along its slope
        height_cm *= vec3_axis(lean, axis);
    Vec3 stretch = vec3_abs(actor->stretch);
    Vec3 across = vec3_scale(vec3_mul(side.right, stretch), 1 / width_cm);
    Vec3 down = vec3_scale(vec3_mul(side.up, stretch), -1 / height_cm);
    mapping->u = rounded_periodic(gradient_along(in_mesh, corner, across), 1);
    mapping->v = rounded_periodic(gradient_along(in_mesh, corner, down), 1);
}

static Gradient checker_gradient(const EyeRays *in_actor, const Actor *actor, int axis)
{
    Vec3 along = {axis == 0, axis == 1, axis == 2};
    double squares_per_cm = 1 / greater(actor->material.checker_cm, CHECKER_MIN_CM);
    ExactGradient exact =
        gradient_along(in_actor, (Vec3){0, 0, 0}, vec3_scale(along, squares_per_cm));
    // The kernels' wave peaks at 0. Half a square puts an edge at the actor's origin.
    exact.at_eye -= 0.5;
    return rounded_periodic(exact, 2);
}

// The pattern is laid along the two axes of the actor that lie closest to the face.
void map_checker(Mapping *mapping, const EyeRays *in_actor, const Actor *actor, Vec3 normal)
{
    int axis = main_axis(lean_of(actor, normal));
    mapping->u = checker_gradient(in_actor, actor, (axis + 1) % 3);
    mapping->v = checker_gradient(in_actor, actor, (axis + 2) % 3);
}

// The sine of the angle over which the horizon's colour gives way, above it and below it.
#define ZENITH_SOFTNESS 0.55f
#define GROUND_SOFTNESS 0.06f
// In fog the horizon and the ground have its colour, which gives way more slowly. The zenith is
// fogged as a surface this far away is.
#define FOG_SOFTNESS 16.0f
#define FOG_HEIGHT_CM 2000.0

#define LEVEL_COSINE_MIN (1 - 1e-12)

// Shade is lit by the sky, and so is a little blue. The sun makes up the rest of white.
static const Vec3 SHADE_TINT = {0.95, 1, 1.08};

ActorView shading_at_actor(const View *view, const Sky *sky, LightModel light_model,
                           const Actor *actor)
{
    const Basis *axes = &actor->axes;
    PixelRays rays = view_rays(view);
    EyeRays eye_rays = {basis_to_local(axes, vec3_sub(view->eye_cm, actor->pose.location_cm)),
                        {basis_to_local(axes, rays.first), basis_to_local(axes, rays.per_x),
                         basis_to_local(axes, rays.per_y)}};
    Vec3 stretch = actor->stretch;
    EyeRays in_mesh = {vec3_div(eye_rays.eye, stretch),
                       {vec3_div(eye_rays.rays.first, stretch),
                        vec3_div(eye_rays.rays.per_x, stretch),
                        vec3_div(eye_rays.rays.per_y, stretch)}};
    Vec3 normal_scale = vec3_unit(vec3_div((Vec3){1, 1, 1}, stretch));
    Vec3 sun_direction = basis_to_local(axes, sky->sun_direction);
    return (ActorView){
        .actor = actor,
        .in_actor = eye_rays,
        .in_mesh = in_mesh,
        .terms = eye_ray_terms(&in_mesh.rays),
        .normal_scale = terms_of(normal_scale),
        .sun_terms = terms_of(sun_direction),
        .sun_direction = sun_direction,
        .ambient = sky->ambient,
        .light_model = light_model,
        .is_floor = light_model == LIGHT_PLANAR_SHADOWS && shading_is_floor(view, actor),
    };
}

Vec3 shading_ambient_tint(double ambient)
{
    return vec3_along((Vec3){1, 1, 1}, vec3_sub(SHADE_TINT, (Vec3){1, 1, 1}), 2 * (1 - ambient));
}

static uint8_t light_channel(uint8_t channel, double shade, double sunlight)
{
    return (uint8_t)clamp(channel * (shade + (1 - shade) * sunlight) + 0.5, 0, 255);
}

// `facing` is the cosine of the angle between the face's normal and the sun.
static PackedColor light_color(Color color, double ambient, double facing)
{
    Vec3 shade = vec3_scale(shading_ambient_tint(ambient),
                            ambient * (1 + FAR_SIDE_DIMMING * lesser(facing, 0)));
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

uint32_t shading_material_count(const Actor *actor)
{
    return uses_mesh_materials(actor) ? actor->mesh->material_count : 1;
}

ShadedMaterial shading_material(const ActorView *seen, uint32_t index)
{
    const Actor *actor = seen->actor;
    ShadedMaterial material = {actor->material.texture, actor->material.color};
    if (uses_mesh_materials(actor)) {
        const MeshMaterial *own = &actor->mesh->materials[index];
        material = (ShadedMaterial){own->texture, color_tint(own->color, material.color)};
        material.emissions[1] = (Emission){color_pack(own->emissive), own->emissive_texture};
    }
    material.emissions[0] = (Emission){color_pack(actor->material.emissive), material.texture};
    if (seen->light_model == LIGHT_LAMPS) {
        material.sunlit = material.shaded = material.far_side = color_pack(material.color);
        return material;
    }
    material.sunlit = light_color(material.color, seen->ambient, 1);
    material.shaded = light_color(material.color, seen->ambient, 0);
    material.far_side = light_color(material.color, seen->ambient, -1);
    return material;
}

// Of unit length, and in the actor's axes.
static Vec3 flat_normal(const Actor *actor, Vec3 mesh_normal)
{
    return vec3_unit(vec3_div(mesh_normal, actor->stretch));
}

static bool is_level_top(const ActorView *seen, Vec3 corner, Vec3 normal)
{
    const Actor *actor = seen->actor;
    const Basis *axes = &actor->axes;
    Vec3 rise_cm = vec3_mul((Vec3){axes->forward.z, axes->right.z, axes->up.z}, actor->stretch);
    double top_cm = actor->bounds.max.z - actor->pose.location_cm.z;
    return vec3_dot(rise_cm, corner) >= top_cm - LEVEL_TOLERANCE_CM &&
           basis_to_world(&actor->axes, flat_normal(actor, normal)).z >= LEVEL_COSINE_MIN;
}

// The normals of a triangle's corners, in the actor's axes.
typedef struct CornerNormals {
    Terms x, y, z;
    Terms lengths; // negative if they are to be turned
} CornerNormals;

// Returns false if a corner has no normal. The corners' normals are turned to the side that is
// seen, whichever way the triangle is wound.
static bool find_corner_normals(const ActorView *seen, Vec3 seen_normal, const Normal normals[3],
                                CornerNormals *corners)
{
    Terms x = {normals[0].x, normals[1].x, normals[2].x, normals[2].x};
    Terms y = {normals[0].y, normals[1].y, normals[2].y, normals[2].y};
    Terms z = {normals[0].z, normals[1].z, normals[2].z, normals[2].z};
    x *= seen->normal_scale[0];
    y *= seen->normal_scale[1];
    z *= seen->normal_scale[2];
    Terms lengths = x * x + y * y + z * z;
    if (!(lengths[0] > 0 && lengths[1] > 0 && lengths[2] > 0))
        return false;
    for (int i = 0; i < 4; i++)
        lengths[i] = sqrtf(lengths[i]);
    Terms flat = terms_of(seen_normal) * seen->normal_scale;
    Terms agreements = x * flat[0] + y * flat[1] + z * flat[2];
    bool agrees = agreements[0] + agreements[1] + agreements[2] >= 0;
    *corners = (CornerNormals){x, y, z, agrees ? lengths : -lengths};
    return true;
}

// Of the normal's part along a direction in the actor's axes.
static inline Gradient normal_gradient(const Barycentrics *shares, const CornerNormals *corners,
                                       Terms direction)
{
    Terms parts =
        (corners->x * direction[0] + corners->y * direction[1] + corners->z * direction[2]) /
        corners->lengths;
    return gradient_between(shares, parts[0], parts[1], parts[2]);
}

static void shade_smoothly(const ActorView *seen, const Barycentrics *shares,
                           const CornerNormals *corners, FaceShading *shading)
{
    if (seen->light_model != LIGHT_LAMPS) {
        shading->kind = MATERIAL_SAMPLED;
        shading->facing = normal_gradient(shares, corners, seen->sun_terms);
        return;
    }
    const Basis *axes = &seen->actor->axes;
    shading->is_smooth = true;
    for (int i = 0; i < 3; i++) {
        Vec3 world_axis = {vec3_axis(axes->forward, i), vec3_axis(axes->right, i),
                           vec3_axis(axes->up, i)};
        shading->normals[i] = normal_gradient(shares, corners, terms_of(world_axis));
    }
}

// The normal is in the mesh's space.
static void shade_flat(const ActorView *seen, Vec3 normal, FaceShading *shading)
{
    normal = flat_normal(seen->actor, normal);
    if (seen->light_model == LIGHT_LAMPS) {
        float in_world[3];
        floats_from_vec3(basis_to_world(&seen->actor->axes, normal), in_world);
        shading->normal = normal_pack(in_world);
        return;
    }
    const ShadedMaterial *material = shading->material;
    double facing = vec3_dot(normal, seen->sun_direction);
    shading->facing = (Gradient){(float)facing};
    if (material->texture)
        return;
    shading->colors[0] = light_color(material->color, seen->ambient, facing);
    if (seen->light_model == LIGHT_SUN)
        shading->colors[1] =
            facing > 0 ? light_color(material->color, seen->ambient, -facing) : shading->colors[0];
}

static void tint_by_corners(const Barycentrics *shares, const Color corners[3],
                            FaceShading *shading)
{
    Terms channels[3];
    for (int i = 0; i < 3; i++)
        channels[i] = (Terms){corners[i].r, corners[i].g, corners[i].b} / 255;
    for (int i = 0; i < 3; i++)
        shading->tint[i] = gradient_between(shares, channels[0][i], channels[1][i], channels[2][i]);
    shading->is_tinted =
        (color_pack(corners[0]) & color_pack(corners[1]) & color_pack(corners[2])) != 0xffffff;
}

// Of a coordinate's change from pixel to pixel, over the square of the depth. Across, it is
// `across + twist * y`. Down, it is `down - twist * x`.
typedef struct Derivatives {
    double across, down, twist;
} Derivatives;

static Derivatives derivatives_of(Gradient axis, DepthPlane depth)
{
    return (Derivatives){axis.per_x * depth.first - axis.first * depth.per_x,
                         axis.per_y * depth.first - axis.first * depth.per_y,
                         axis.per_x * depth.per_y - axis.per_y * depth.per_x};
}

// The scaled square of the length of (u + u_slope * t, v + v_slope * t), as a quadratic in t.
static void set_footprint_terms(float terms[3], double u, double u_slope, double v, double v_slope)
{
    double scale = ATLAS_FOOTPRINT_SCALE * ATLAS_SIDE * ATLAS_SIDE;
    terms[0] = (float)(scale * (u * u + v * v));
    terms[1] = (float)(scale * 2 * (u * u_slope + v * v_slope));
    terms[2] = (float)(scale * (u_slope * u_slope + v_slope * v_slope));
}

static Gradient in_atlas_steps(Gradient copies)
{
    return gradient_of((Terms){copies.at_eye, copies.first, copies.per_x, copies.per_y} *
                       ATLAS_STEPS);
}

// For a flat face whose mapping is set. It does nothing unless the texture is in the atlas.
static void use_atlas(FaceShading *shading, DepthPlane depth)
{
    const AtlasEntry *entry = texture_atlas_find(shading->material->texture);
    if (!entry)
        return;
    Mapping mapping = shading->mapping;
    AtlasMapping *atlas = &shading->atlas;
    *atlas = (AtlasMapping){in_atlas_steps(mapping.u), in_atlas_steps(mapping.v),
                            .repeats = shading->repeats, .entry = entry};
    Derivatives u = derivatives_of(mapping.u, depth), v = derivatives_of(mapping.v, depth);
    set_footprint_terms(atlas->width_squared, u.across, u.twist, v.across, v.twist);
    set_footprint_terms(atlas->height_squared, u.down, -u.twist, v.down, -v.twist);
    shading->kind = MATERIAL_ATLAS;
    shading->colors[0] = material_lit_color(shading->material, shading->facing.at_eye);
    shading->colors[1] = material_lit_color(shading->material, -fabsf(shading->facing.at_eye));
}

void shading_face(const ActorView *seen, const ShadedMaterial *materials, const Face *face,
                  FaceShading *shading)
{
    static const Surface BARE = {0};
    const Actor *actor = seen->actor;
    const Surface *surface = actor->mesh->surfaces ? &actor->mesh->surfaces[face->triangle] : &BARE;
    const ShadedMaterial *material = &materials[uses_mesh_materials(actor) ? surface->material : 0];
    const Texture *texture = material->texture;
    Plane plane = plane_of(actor->mesh, face->triangle);
    Vec3 normal = face->is_back ? vec3_scale(plane.normal, -1) : plane.normal;
    Barycentrics shares = {0};
    if (actor->mesh->surfaces || actor->mesh->colors)
        shares = barycentrics_of(&seen->terms, seen->in_mesh.eye, &plane);

    shading->material = material;
    bool has_pattern = actor->material.checker_cm > 0 && !material->emissions[1].texture;
    shading->kind = texture ? MATERIAL_SAMPLED : has_pattern ? MATERIAL_CHECKER : MATERIAL_PLAIN;
    bool clamps = uses_mesh_materials(actor) && actor->mesh->materials[surface->material].clamps;
    shading->repeats = surface->has_uvs ? !clamps : actor->material.texture_cm > 0;
    shading->receives_shadows = seen->light_model == LIGHT_SUN ||
                                (seen->is_floor && is_level_top(seen, plane.corner, normal));
    shading->is_emissive = (material->emissions[0].color | material->emissions[1].color) != 0;
    shading->is_smooth = shading->is_tinted = false;
    shading->colors[0] = shading->colors[1] = material->shaded;
    shading->facing = (Gradient){0};
    if (actor->mesh->colors && !actor->material.texture)
        tint_by_corners(&shares, actor->mesh->colors[face->triangle].corners, shading);

    CornerNormals corners;
    Normal posed[3];
    if (shading->kind != MATERIAL_CHECKER &&
        find_corner_normals(seen, normal, mesh_normals(actor->mesh, surface, posed), &corners))
        shade_smoothly(seen, &shares, &corners, shading);
    else
        shade_flat(seen, normal, shading);

    shading->mapping.width = texture ? (float)texture->width : 0;
    shading->mapping.height = texture ? (float)texture->height : 0;
    if (shading->kind != MATERIAL_CHECKER && (!texture || surface->has_uvs)) {
        map_by_uvs(&shading->mapping, &shares, surface->uvs);
        return;
    }
    DepthPlane depth = depth_plane(&seen->in_mesh, &plane);
    shading->mapping.inverse_depth_per_x = (float)depth.per_x;
    shading->mapping.inverse_depth_per_y = (float)depth.per_y;
    if (!texture) {
        map_checker(&shading->mapping, &seen->in_actor, actor, normal);
        return;
    }
    map_by_sides(&shading->mapping, &seen->in_mesh, actor, normal, texture);
    // The faces of a mesh with surfaces may be as small as a pixel, and are best painted together.
    // An emissive face is filtered as its emission is.
    if (seen->light_model != LIGHT_PLANAR_SHADOWS && !actor->mesh->surfaces &&
        !shading->is_emissive)
        use_atlas(shading, depth);
}

// The rows below the middle mirror those above it.
void shading_ray_lengths(const View *view, RayLengths *lengths)
{
    double focal_px = view->pinhole.fx;
    float centre_x = (float)(view->pinhole.cx - 0.5);
    lengths->count = 0;
    for (int y = 0; 2 * y < view->height; y++) {
        double above_px = view->pinhole.cy - (y + 0.5);
        float centre_squared = (float)(focal_px * focal_px + above_px * above_px);
        array_reserve(lengths, (size_t)view->width + ROW_PADDING);
        for (int x = 0; x < view->width; x++) {
            float aside = (float)x - centre_x;
            lengths->items[lengths->count++] = sqrtf(aside * aside + centre_squared);
        }
    }
    memset(lengths->items + lengths->count, 0, ROW_PADDING * sizeof(float));
}

static const float *lengths_of_row(const View *view, const RayLengths *lengths, int y)
{
    return lengths->items + MIN(y, view->height - 1 - y) * view->width;
}

static double fog_depth_cm(const Fog *fog)
{
    return greater(fog->end_cm - fog->start_cm, FOG_DEPTH_MIN_CM);
}

static Color fogged_zenith(const Sky *sky)
{
    Color from = sky->zenith, to = sky->fog.color;
    double share = clamp((FOG_HEIGHT_CM - sky->fog.start_cm) / fog_depth_cm(&sky->fog), 0, 1);
    return (Color){(uint8_t)(from.r + (to.r - from.r) * share + 0.5),
                   (uint8_t)(from.g + (to.g - from.g) * share + 0.5),
                   (uint8_t)(from.b + (to.b - from.b) * share + 0.5)};
}

// Of the ray through the middle of the row. Unless the camera rolls, all its rays rise as much.
static double row_rise(const View *view, int y)
{
    double focal_px = view->pinhole.fx, above_px = view->pinhole.cy - (y + 0.5);
    return view->axes.forward.z * focal_px + view->axes.up.z * above_px;
}

static SkyRow sky_row_with_rise(const View *view, const RayLengths *lengths, const Sky *sky, int y,
                                double rise)
{
    float softness = rise >= 0 ? ZENITH_SOFTNESS : GROUND_SOFTNESS;
    Color horizon = sky->horizon, far = rise >= 0 ? sky->zenith : sky->ground;
    if (sky->fog.end_cm > 0) {
        softness = FOG_SOFTNESS;
        horizon = sky->fog.color;
        far = rise >= 0 ? fogged_zenith(sky) : horizon;
    }
    return (SkyRow){
        .horizon_color = color_pack(horizon),
        .far_color = color_pack(far),
        .lengths = lengths_of_row(view, lengths, y),
        .rise = (float)fabs(rise),
        .gain = 256.5f * (1 + softness),
        .softness = softness,
    };
}

SkyRow shading_sky_row(const View *view, const RayLengths *lengths, const Sky *sky, int y)
{
    return sky_row_with_rise(view, lengths, sky, y, row_rise(view, y));
}

void shading_paint_rolled_sky(PackedColor *colors, Run run, const View *view,
                              const RayLengths *lengths, const Sky *sky, int y)
{
    SkyRow above = sky_row_with_rise(view, lengths, sky, y, 1);
    SkyRow below = sky_row_with_rise(view, lengths, sky, y, -1);
    double middle = row_rise(view, y);
    for (int x = run.left; x < run.right; x++) {
        double rise = middle + view->axes.right.z * (x + 0.5 - view->pinhole.cx);
        SkyRow *half = rise >= 0 ? &above : &below;
        half->rise = (float)fabs(rise);
        KERNELS_PORTABLE.paint_sky(colors, (Run){x, x + 1}, half);
    }
}

FogRow shading_fog_row(const View *view, const RayLengths *lengths, const Fog *fog, int y)
{
    double parts_per_cm = 256 / fog_depth_cm(fog);
    return (FogRow){color_pack(fog->color), lengths_of_row(view, lengths, y),
                    (float)(parts_per_cm / view->pinhole.fx),
                    (float)(parts_per_cm * fog->start_cm - 0.5)};
}
