#include "common/importer/axes.h"

static Vec3 vec3_from(struct aiVector3D v)
{
    return (Vec3){v.x, v.y, v.z};
}

bool file_axes_are_mirrored(const FileAxes *axes)
{
    return vec3_dot(vec3_cross(axes->world.forward, axes->world.right), axes->world.up) < 0;
}

Vec3 file_axes_direction(const FileAxes *axes, struct aiVector3D direction)
{
    return vec3_without_negative_zero(basis_to_local(&axes->world, vec3_from(direction)));
}

Vec3 file_axes_point(const FileAxes *axes, struct aiVector3D point)
{
    return vec3_scale(file_axes_direction(axes, point), axes->cm_per_unit);
}

Vec3 file_axes_scale(const FileAxes *axes, struct aiVector3D scale)
{
    const Basis *world = &axes->world;
    Basis order = {vec3_abs(world->forward), vec3_abs(world->right), vec3_abs(world->up)};
    return basis_to_local(&order, vec3_from(scale));
}

Quat file_axes_rotation(const FileAxes *axes, struct aiQuaternion rotation)
{
    Vec3 axis = file_axes_direction(axes, (struct aiVector3D){rotation.x, rotation.y, rotation.z});
    if (file_axes_are_mirrored(axes))
        axis = vec3_without_negative_zero(vec3_scale(axis, -1));
    return (Quat){axis.x, axis.y, axis.z, rotation.w};
}

static Vec3 transform_axis(const FileAxes *axes, const Basis *in_file, Vec3 world_axis)
{
    return vec3_without_negative_zero(
        basis_to_local(&axes->world, basis_to_world(in_file, world_axis)));
}

Affine file_axes_transform(const FileAxes *axes, const struct aiMatrix4x4 *matrix)
{
    const struct aiMatrix4x4 m = *matrix;
    Basis in_file = {{m.a1, m.b1, m.c1}, {m.a2, m.b2, m.c2}, {m.a3, m.b3, m.c3}};
    return (Affine){{transform_axis(axes, &in_file, axes->world.forward),
                     transform_axis(axes, &in_file, axes->world.right),
                     transform_axis(axes, &in_file, axes->world.up)},
                    file_axes_point(axes, (struct aiVector3D){m.a4, m.b4, m.c4})};
}
