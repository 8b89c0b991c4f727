#include "common/base/token_bucket.h"

#include "common/base/clock.h"

bool token_bucket_take(TokenBucket *allowance, Rate rate, double amount, int64_t now_ns)
{
    token_bucket_give_back(allowance, rate.per_s * (double)(now_ns - allowance->at_ns) / NS_PER_S);
    allowance->at_ns = now_ns;
    if (allowance->used + amount > rate.burst)
        return false;
    allowance->used += amount;
    return true;
}
