#include "server/session/rate_limit.h"

#include "server/session/user.h"

static const struct {
    const char *what, *advice;
} WORDS[REQUEST_KIND_COUNT] = {
    [REQUEST_KIND_MESSAGE] = {"messages", "Send actions only for frames that are to be played"},
    [REQUEST_KIND_RESUME] = {"resumes", "Send one for each seat"},
    [REQUEST_KIND_FOLLOW] = {"follows", "Wait between them"},
    [REQUEST_KIND_FETCH] = {"fetches", "Keep the assets that you have fetched"},
    [REQUEST_KIND_HURRY] = {"actions for seats that have not joined", "Wait for `joined`"},
};

static Rate rate_of(const Connection *connection, RequestKind request_kind)
{
    double seats_allowed = user_max_seats(connection->server, connection->user);
    double for_seats = MESSAGES_PER_SEAT_PER_S * (double)connection->most_sessions;
    switch (request_kind) {
    case REQUEST_KIND_RESUME:
        return (Rate){RESUMES_BURST + 2 * seats_allowed, RESUMES_PER_S};
    case REQUEST_KIND_FOLLOW:
        return (Rate){FOLLOWS_BURST, FOLLOWS_PER_S};
    case REQUEST_KIND_FETCH:
        return (Rate){FETCHES_PER_S +
                          FETCHES_PER_CHUNK * (double)connection->rate_limits.chunks_offered,
                      FETCHES_PER_S};
    case REQUEST_KIND_HURRY:
        return (Rate){HURRIES_BURST, HURRIES_PER_S};
    default:
        return (Rate){MESSAGES_BURST + MESSAGES_EARNED * seats_allowed + for_seats,
                      MESSAGES_PER_S + for_seats};
    }
}

static bool take(Connection *connection, RequestKind request_kind, size_t amount, Refusal *fault)
{
    Rate rate = rate_of(connection, request_kind);
    if (token_bucket_take(&connection->rate_limits.allowances[request_kind], rate, (double)amount,
                          server_io_now_ns(&connection->server->io)))
        return true;
    fault->code = "too_fast";
    return error_input(
        &fault->error, "a connection may send %.0f %s at once, and then %.0f a second. %s",
        rate.burst, WORDS[request_kind].what, rate.per_s, WORDS[request_kind].advice);
}

bool rate_limit_take(Connection *connection, RequestKind request_kind, Refusal *fault)
{
    return take(connection, request_kind, 1, fault);
}

bool rate_limit_take_message(Connection *connection, size_t size, Refusal *fault)
{
    return take(connection, REQUEST_KIND_MESSAGE, 1 + size / MESSAGE_UNIT_BYTES, fault);
}

void rate_limit_add_credit(RateLimits *rate_limits)
{
    token_bucket_give_back(&rate_limits->allowances[REQUEST_KIND_MESSAGE], MESSAGES_EARNED);
}
