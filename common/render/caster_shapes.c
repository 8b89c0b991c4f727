#include "common/render/caster_shapes.h"

// A round caster is this much thinner than its mesh's corners, so that it lies within the facets
// that are drawn.
#define CYLINDER_SHARE 0.99
#define SPHERE_SHARE 0.98

// A point that is measured from the eye lies at eye + basis_to_local(rows, point) in the mesh.
typedef struct MeshSpace {
    Basis rows;
    Vec3 eye;
} MeshSpace;

static MeshSpace mesh_space_of(const Actor *actor, Vec3 eye_cm)
{
    Basis rows = {vec3_scale(actor->axes.forward, 1 / actor->stretch.x),
                  vec3_scale(actor->axes.right, 1 / actor->stretch.y),
                  vec3_scale(actor->axes.up, 1 / actor->stretch.z)};
    return (MeshSpace){rows, basis_to_local(&rows, vec3_sub(eye_cm, actor->pose.location_cm))};
}

// Takes the slab in the mesh's space.
static Slab slab_of(const MeshSpace *space, Vec3 normal, double min, double max)
{
    double at_eye = vec3_dot(normal, space->eye);
    Slab slab = {.min = (float)(min - at_eye), .max = (float)(max - at_eye)};
    floats_from_vec3(basis_to_world(&space->rows, normal), slab.normal);
    return slab;
}

Polyhedron caster_polyhedron(const Actor *actor, Vec3 eye_cm)
{
    MeshSpace space = mesh_space_of(actor, eye_cm);
    return (Polyhedron){
        actor->mesh == &MESH_RAMP ? 4 : 3,
        {slab_of(&space, (Vec3){1, 0, 0}, -0.5, 0.5), slab_of(&space, (Vec3){0, 1, 0}, -0.5, 0.5),
         slab_of(&space, (Vec3){0, 0, 1}, -0.5, 0.5), slab_of(&space, (Vec3){1, 0, -1}, 0, 1)}};
}

// It is centred on the mesh's axis, and cut off at `reach` above and below the origin. A height of
// infinity makes a cylinder.
static Quadric quadric_of(const MeshSpace *space, double width, double height, double centre,
                          double reach)
{
    const Basis *rows = &space->rows;
    return (Quadric){
        {affine_row(vec3_scale(rows->forward, 2 / width), space->eye.x * 2 / width),
         affine_row(vec3_scale(rows->right, 2 / width), space->eye.y * 2 / width),
         affine_row(vec3_scale(rows->up, 2 / height), (space->eye.z - centre) * 2 / height)},
        slab_of(space, (Vec3){0, 0, 1}, -reach, reach)};
}

RoundShape caster_round_shape(const Actor *actor, Vec3 eye_cm)
{
    MeshSpace space = mesh_space_of(actor, eye_cm);
    if (actor->mesh->shape == SHAPE_CYLINDER)
        return (RoundShape){1, {quadric_of(&space, CYLINDER_SHARE, INFINITY, 0, 0.5)}};
    double ends = actor->mesh->round_share, centre = (1 - ends) / 2;
    return (RoundShape){centre > 0 ? 3 : 1,
                        {quadric_of(&space, SPHERE_SHARE, SPHERE_SHARE * ends, centre, 0.5),
                         quadric_of(&space, SPHERE_SHARE, SPHERE_SHARE * ends, -centre, 0.5),
                         quadric_of(&space, SPHERE_SHARE, INFINITY, 0, centre)}};
}
