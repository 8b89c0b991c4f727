// How many processor cores this process may use.
#pragma once

// Those in its affinity mask, and at least one.
int cores_available(void);
