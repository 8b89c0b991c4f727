// Follows contacts from one step to the next, for warm starting and for events.
#pragma once

#include "common/physics/workspace.h"

// The likeness above which two are one contact, found again.
#define SAME_CONTACT 0.95

// For two contacts of one body: the cosine between their normals, or -1 if they differ in kind or
// in what they are with.
double contact_likeness(const Contact *a, const Contact *b);
// Gives it the forces that it had in the last step.
void contact_warm_start(Physics *physics, Contact *contact);
// Hands the solved contacts to their bodies, and lists those that began. Call it before bodies
// move.
void contacts_finish(Physics *physics);
