// A token bucket: how often something may be done.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Rate {
    double burst; // how much at once
    double per_s; // and after that
} Rate;

// A zeroed one has its whole burst left. Its rate may differ from one call to the next.
typedef struct Allowance {
    double used;
    int64_t at_ns;
} Allowance;

// Takes nothing, and is false, if too little is left.
bool allowance_take(Allowance *allowance, Rate rate, double amount, int64_t now_ns);

static inline void allowance_give_back(Allowance *allowance, double amount)
{
    allowance->used = allowance->used > amount ? allowance->used - amount : 0;
}
