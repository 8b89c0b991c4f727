// The contact solver: sequential impulses with warm starting, in soft substeps that each end with a
// relaxation pass. The Jacobians stay as they are at the start of the step.
#pragma once

#include "common/physics/workspace.h"

// Sets the outcomes of the island's bodies and the forces of its contacts. It changes no body.
void solver_run(Physics *physics, const Island *island);
void solver_memory_destroy(SolverMemory *memory); // takes NULL
