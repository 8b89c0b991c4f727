// Plays one episode: walks straight ahead, hops over what blocks it, and fires once.
//
//     cc walk.c -lsimtrace -o walk
//     ./walk 127.0.0.1:7430
#include <simtrace.h>
#include <stdio.h>

static SimtraceAction decide(const SimtraceState *state)
{
    return (SimtraceAction){
        .move_forward = 1, .jump = state->collision, .fire = state->frame == 140};
}

// Returns once the episode is closed, with its last event in `event`.
static bool play(SimtraceClient *client, SimtraceEvent *event, SimtraceError *error)
{
    if (!simtrace_join(client, &(SimtraceJoinOptions){.seed = 7, .tag = "example"}, error))
        return false;
    while (simtrace_poll(client, -1, event, error)) {
        if (event->type == SIMTRACE_EVENT_CLOSED)
            return true;
        if (event->type == SIMTRACE_EVENT_STATE) {
            SimtraceAction action = decide(&event->state);
            if (!simtrace_act(event->seat, &action, error))
                return false;
        }
    }
    return false;
}

int main(int argc, char **argv)
{
    SimtraceConnectOptions options = {.address = argc > 1 ? argv[1] : NULL, .name = "walker"};
    SimtraceError error;
    SimtraceEvent event;
    SimtraceClient *client = simtrace_connect(&options, &error);
    bool played = client && play(client, &event, &error);
    bool saved = played && event.outcome.saved;
    if (saved)
        printf("%s: %s after %d frames\n", simtrace_seat_episode_id(event.seat),
               event.outcome.end_reason, event.outcome.frame_count);
    else
        fprintf(stderr, "walk: %s\n", played ? event.outcome.message : error.message);
    simtrace_close(client);
    return saved ? 0 : 1;
}
