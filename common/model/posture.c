#include "common/model/posture.h"

#define AIRBORNE_BIT (1 << 5)
#define CARRYING_BIT (1 << 6)

typedef struct BitField {
    int shift, bits;
    double step, limit;
} BitField;

static const BitField FORWARD = {0, 5, 40, POSTURE_SPEED_MAX_CM_S};
static const BitField RIGHT = {7, 5, 40, POSTURE_SPEED_MAX_CM_S};
static const BitField PITCH = {12, 6, 3, 90};

static Posture pack_field(BitField field, double value)
{
    int32_t steps = (int32_t)floor(clamp(value, -field.limit, field.limit) / field.step + 0.5);
    return (steps & ((1 << field.bits) - 1)) << field.shift;
}

static double unpack_field(BitField field, Posture posture)
{
    int32_t sign = 1 << (field.bits - 1);
    int32_t steps = (((posture >> field.shift) & (2 * sign - 1)) ^ sign) - sign;
    return clamp(steps * field.step, -field.limit, field.limit);
}

Posture posture_pack(PostureParts parts)
{
    return pack_field(FORWARD, parts.forward_cm_s) | pack_field(RIGHT, parts.right_cm_s) |
           pack_field(PITCH, parts.pitch_deg) | (parts.is_airborne ? AIRBORNE_BIT : 0) |
           (parts.is_carrying ? CARRYING_BIT : 0);
}

PostureParts posture_unpack(Posture posture)
{
    return (PostureParts){unpack_field(FORWARD, posture), unpack_field(RIGHT, posture),
                          unpack_field(PITCH, posture), posture & AIRBORNE_BIT,
                          posture & CARRYING_BIT};
}

Posture posture_of_pawn(const PawnState *pawn, bool is_carrying)
{
    SinCos yaw = sin_cos_deg((float)pawn->yaw_deg);
    double x = (float)pawn->velocity_cm_s.x, y = (float)pawn->velocity_cm_s.y;
    return posture_pack((PostureParts){x * yaw.cos + y * yaw.sin, y * yaw.cos - x * yaw.sin,
                                       wrap_180_deg((float)pawn->pitch_deg), !pawn->grounded,
                                       is_carrying});
}
