#include "common/render/gradients.h"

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
static inline ExactGradient gradient_along(const EyeRays *sight, Vec3 origin, Vec3 slope)
{
    const PixelRays *rays = &sight->rays;
    return (ExactGradient){vec3_dot(slope, vec3_sub(sight->eye, origin)),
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
