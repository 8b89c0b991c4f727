#include "common/base/token_bucket.h"

#include "common/base/clock.h"

bool token_bucket_take(TokenBucket *bucket, Rate rate, double amount, int64_t now_ns)
{
    token_bucket_give_back(bucket, rate.per_s * (double)(now_ns - bucket->at_ns) / NS_PER_S);
    bucket->at_ns = now_ns;
    if (bucket->used + amount > rate.burst)
        return false;
    bucket->used += amount;
    return true;
}
