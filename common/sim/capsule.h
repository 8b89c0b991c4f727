// The narrow phase: the distance from a pawn's body, an upright capsule, to one convex piece of the
// world.
#pragma once

#include "common/base/maths.h"
#include "common/scene/pawn_body.h"

// From the centre to the centre of either rounded end.
#define CAPSULE_HALF_AXIS_CM (CAPSULE_HALF_HEIGHT_CM - CAPSULE_RADIUS_CM)

typedef struct Contact {
    double gap_cm; // negative if they overlap
    Vec3 point_cm; // the piece's nearest point
    Vec3 normal;   // from that point toward the capsule; zero if the capsule's axis touches it
} Contact;

// A box that is turned about Z at most.
typedef struct UprightBox {
    Vec3 centre_cm, half_size_cm;
    Basis axes;
} UprightBox;

Contact capsule_to_box(Vec3 centre_cm, const UprightBox *box);
Contact capsule_to_triangle(Vec3 centre_cm, const Vec3 corners_cm[3]);
