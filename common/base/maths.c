#include "common/base/maths.h"

#define RADIANS_PER_DEGREE 0.017453292519943295

// Taylor series, nested. Within 45 degrees the first term left out is below 1e-17.
static SinCos sin_cos_near_zero(double x)
{
    static const double RATIOS[][2] = {
        {1.0 / (16 * 17), 1.0 / (15 * 16)}, {1.0 / (14 * 15), 1.0 / (13 * 14)},
        {1.0 / (12 * 13), 1.0 / (11 * 12)}, {1.0 / (10 * 11), 1.0 / (9 * 10)},
        {1.0 / (8 * 9), 1.0 / (7 * 8)},     {1.0 / (6 * 7), 1.0 / (5 * 6)},
        {1.0 / (4 * 5), 1.0 / (3 * 4)},     {1.0 / (2 * 3), 1.0 / (1 * 2)},
    };
    SinCos sum = {1, 1};
    for (int i = 0; i < 8; i++) {
        sum.sin = 1 - x * x * RATIOS[i][0] * sum.sin;
        sum.cos = 1 - x * x * RATIOS[i][1] * sum.cos;
    }
    return (SinCos){x * sum.sin, sum.cos};
}

SinCos sin_cos_deg(double angle_deg)
{
    double quarters = floor(angle_deg / 90 + 0.5);
    SinCos rest = sin_cos_near_zero((angle_deg - quarters * 90) * RADIANS_PER_DEGREE);
    double quadrant = quarters - 4 * floor(quarters / 4);
    if (quadrant == 1)
        return (SinCos){rest.cos, -rest.sin};
    if (quadrant == 2)
        return (SinCos){-rest.sin, -rest.cos};
    if (quadrant == 3)
        return (SinCos){-rest.cos, rest.sin};
    return rest;
}

// For a slope in 0..1. Halving the angle twice brings it below 0.2, where the series is short.
static double atan_deg(double slope)
{
    static const double TERMS[] = {1.0 / 21, 1.0 / 19, 1.0 / 17, 1.0 / 15, 1.0 / 13, 1.0 / 11,
                                   1.0 / 9,  1.0 / 7,  1.0 / 5,  1.0 / 3,  1.0};
    for (int i = 0; i < 2; i++)
        slope /= 1 + sqrt(1 + slope * slope);
    double sum = 0;
    for (int i = 0; i < 11; i++)
        sum = TERMS[i] - slope * slope * sum;
    return slope * sum * (4 / RADIANS_PER_DEGREE);
}

double atan2_deg(double y, double x)
{
    double across = fabs(y), along = fabs(x);
    if (across == 0 && along == 0)
        return 0;
    double angle = across <= along ? atan_deg(across / along) : 90 - atan_deg(along / across);
    if (x < 0)
        angle = 180 - angle;
    return y < 0 ? -angle : angle;
}

double wrap_360_deg(double angle_deg)
{
    double wrapped = angle_deg - 360 * floor(angle_deg / 360);
    // A tiny negative angle rounds up to 360.
    return wrapped > 0 && wrapped < 360 ? wrapped : 0;
}

double wrap_180_deg(double angle_deg)
{
    double wrapped = wrap_360_deg(angle_deg);
    return wrapped < 180 ? wrapped : wrapped - 360;
}

Quat quat_from_euler_deg(double x_deg, double y_deg, double z_deg)
{
    SinCos x = sin_cos_deg(x_deg / 2), y = sin_cos_deg(y_deg / 2), z = sin_cos_deg(z_deg / 2);
    return (Quat){
        .x = z.cos * y.cos * x.sin - z.sin * y.sin * x.cos,
        .y = z.cos * y.sin * x.cos + z.sin * y.cos * x.sin,
        .z = z.sin * y.cos * x.cos - z.cos * y.sin * x.sin,
        .w = z.cos * y.cos * x.cos + z.sin * y.sin * x.sin,
    };
}

Basis basis_from_quat(Quat rotation)
{
    Quat q = rotation;
    return (Basis){
        {1 - 2 * (q.y * q.y + q.z * q.z), 2 * (q.x * q.y + q.z * q.w), 2 * (q.x * q.z - q.y * q.w)},
        {2 * (q.x * q.y - q.z * q.w), 1 - 2 * (q.x * q.x + q.z * q.z), 2 * (q.y * q.z + q.x * q.w)},
        {2 * (q.x * q.z + q.y * q.w), 2 * (q.y * q.z - q.x * q.w), 1 - 2 * (q.x * q.x + q.y * q.y)},
    };
}

Basis basis_from_view(double pitch_deg, double yaw_deg)
{
    // Every move asks for a level view.
    SinCos pitch = pitch_deg == 0 ? (SinCos){0, 1} : sin_cos_deg(pitch_deg);
    SinCos yaw = sin_cos_deg(yaw_deg);
    return (Basis){
        .forward = {pitch.cos * yaw.cos, pitch.cos * yaw.sin, pitch.sin},
        .right = {-yaw.sin, yaw.cos, 0},
        .up = {-pitch.sin * yaw.cos, -pitch.sin * yaw.sin, pitch.cos},
    };
}

Quat quat_unit(Quat quat)
{
    double length = sqrt(quat.x * quat.x + quat.y * quat.y + quat.z * quat.z + quat.w * quat.w);
    return (Quat){quat.x / length, quat.y / length, quat.z / length, quat.w / length};
}

Quat quat_compose(Quat second, Quat first)
{
    Quat a = second, b = first;
    return quat_unit((Quat){a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                            a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
                            a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
                            a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z});
}
