// How many processor cores this process may use.
#pragma once

// Those in its affinity mask, and at least one.
int cpu_count_available(void);
