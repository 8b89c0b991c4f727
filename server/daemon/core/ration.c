#include "server/daemon/core/ration.h"

#include "server/daemon/core/guest.h"

static const struct {
    const char *what, *advice;
} WORDS[DEMAND_COUNT] = {
    [DEMAND_MESSAGE] = {"messages", "Send actions only for frames that are to be played"},
    [DEMAND_RESUME] = {"resumes", "Send one for each seat"},
    [DEMAND_FOLLOW] = {"follows", "Wait between them"},
    [DEMAND_FETCH] = {"fetches", "Keep the assets that you have fetched"},
    [DEMAND_HURRY] = {"actions for seats that have not joined", "Wait for `joined`"},
};

static Rate rate_of(const Connection *connection, Demand demand)
{
    double seats_allowed = guest_max_seats(connection->server, connection->guest);
    double for_seats = MESSAGES_PER_SEAT_PER_S * (double)connection->most_tickets;
    switch (demand) {
    case DEMAND_RESUME:
        return (Rate){RESUMES_BURST + 2 * seats_allowed, RESUMES_PER_S};
    case DEMAND_FOLLOW:
        return (Rate){FOLLOWS_BURST, FOLLOWS_PER_S};
    case DEMAND_FETCH:
        return (Rate){FETCHES_PER_S +
                          FETCHES_PER_CHUNK * (double)connection->rations.chunks_offered,
                      FETCHES_PER_S};
    case DEMAND_HURRY:
        return (Rate){HURRIES_BURST, HURRIES_PER_S};
    default:
        return (Rate){MESSAGES_BURST + MESSAGES_EARNED * seats_allowed + for_seats,
                      MESSAGES_PER_S + for_seats};
    }
}

static bool take(Connection *connection, Demand demand, size_t amount, Refusal *fault)
{
    Rate rate = rate_of(connection, demand);
    if (allowance_take(&connection->rations.allowances[demand], rate, (double)amount,
                       ports_now_ns(&connection->server->ports)))
        return true;
    fault->code = "too_fast";
    return error_input(&fault->error,
                       "a connection may send %.0f %s at once, and then %.0f a second. %s",
                       rate.burst, WORDS[demand].what, rate.per_s, WORDS[demand].advice);
}

bool ration_take(Connection *connection, Demand demand, Refusal *fault)
{
    return take(connection, demand, 1, fault);
}

bool ration_take_message(Connection *connection, size_t size, Refusal *fault)
{
    return take(connection, DEMAND_MESSAGE, 1 + size / MESSAGE_UNIT_BYTES, fault);
}

void ration_earn(Rations *rations)
{
    allowance_give_back(&rations->allowances[DEMAND_MESSAGE], MESSAGES_EARNED);
}
