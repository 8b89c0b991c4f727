#include "common/base/allowance.h"

#include "common/base/clock.h"

bool allowance_take(Allowance *allowance, Rate rate, double amount, int64_t now_ns)
{
    allowance_give_back(allowance, rate.per_s * (double)(now_ns - allowance->at_ns) / NS_PER_S);
    allowance->at_ns = now_ns;
    if (allowance->used + amount > rate.burst)
        return false;
    allowance->used += amount;
    return true;
}
