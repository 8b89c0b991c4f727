#include "server/session/rate_limit.h"

static const struct {
    const char *what, *advice;
} REFUSAL_TEXTS[REQUEST_KIND_COUNT] = {
    [REQUEST_KIND_MESSAGE] = {"messages", "Send actions only for frames that are to be played"},
    [REQUEST_KIND_RESUME] = {"resumes", "Send one for each seat"},
    [REQUEST_KIND_FOLLOW] = {"follows", "Wait between them"},
    [REQUEST_KIND_FETCH] = {"fetches", "Keep the assets that you have fetched"},
    [REQUEST_KIND_EXPEDITE] = {"actions for seats that have not joined", "Wait for `joined`"},
};

static Rate rate_of(const RateLimits *rate_limits, RequestKind request_kind, double seats_allowed)
{
    double for_seats = MESSAGES_PER_SEAT_PER_S * (double)rate_limits->most_sessions;
    switch (request_kind) {
    case REQUEST_KIND_RESUME:
        return (Rate){RESUMES_BURST + 2 * seats_allowed, RESUMES_PER_S};
    case REQUEST_KIND_FOLLOW:
        return (Rate){FOLLOWS_BURST, FOLLOWS_PER_S};
    case REQUEST_KIND_FETCH:
        return (Rate){FETCHES_PER_S + FETCHES_PER_CHUNK * (double)rate_limits->chunks_offered,
                      FETCHES_PER_S};
    case REQUEST_KIND_EXPEDITE:
        return (Rate){EXPEDITES_BURST, EXPEDITES_PER_S};
    default:
        return (Rate){MESSAGES_BURST + MESSAGES_EARNED * seats_allowed + for_seats,
                      MESSAGES_PER_S + for_seats};
    }
}

bool rate_limit_take(RateLimits *rate_limits, RequestKind request_kind, size_t amount,
                     int max_seats, int64_t now_ns, Refusal *fault)
{
    Rate rate = rate_of(rate_limits, request_kind, max_seats);
    if (token_bucket_take(&rate_limits->buckets[request_kind], rate, (double)amount, now_ns))
        return true;
    fault->code = "too_fast";
    return error_input(&fault->error,
                       "a connection may send %.0f %s at once, and then %.0f a second. %s",
                       rate.burst, REFUSAL_TEXTS[request_kind].what, rate.per_s,
                       REFUSAL_TEXTS[request_kind].advice);
}

void rate_limit_add_credit(RateLimits *rate_limits)
{
    token_bucket_give_back(&rate_limits->buckets[REQUEST_KIND_MESSAGE], MESSAGES_EARNED);
}
