// Finds a step's contacts.
#pragma once

#include "common/physics/workspace.h"

// These add the contacts along the path of an awake body, and stop early once the step is past its
// limits. Solids come first, since they may cut paths short.
void contacts_find_with_solids(Physics *physics, const Scene *scene, int32_t index);
// With pawns and with other bodies.
void contacts_find_with_others(Physics *physics, int32_t body);
// Most contacts never touch. This makes active those that do by the bodies' outcomes so far, and
// wakes their bodies.
void contacts_activate(Physics *physics);

// For shapes that stand for two bodies, a < b, as in shapes_approach. Returns false if there is
// none.
bool contact_between(Physics *physics, int32_t a, int32_t b, const Shape *shape_a,
                     const Shape *shape_b, Vec3 motion_cm, double margin_cm, Contact *contact);
// For the shape that found the piece. Its manifold may be empty.
Contact contact_with_piece(Physics *physics, int32_t body, const Shape *shape, const Piece *piece);
// Adds the contact to the step, unless its manifold is empty.
void contacts_append(Physics *physics, Contact *contact);
