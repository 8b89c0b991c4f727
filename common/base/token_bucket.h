// A token bucket, for rate limiting.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Rate {
    double burst; // how much at once
    double per_s; // and after that
} Rate;

// A zeroed one has its whole burst left. Its rate may differ from one call to the next.
typedef struct TokenBucket {
    double used;
    int64_t at_ns;
} TokenBucket;

// Takes nothing, and is false, if too little is left.
bool token_bucket_take(TokenBucket *bucket, Rate rate, double amount, int64_t now_ns);

static inline void token_bucket_give_back(TokenBucket *bucket, double amount)
{
    bucket->used = bucket->used > amount ? bucket->used - amount : 0;
}
