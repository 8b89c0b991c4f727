// Presses the buttons of test_buttons.py's world through simtrace.h: one seat, and then a batch.
#include <simtrace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                               \
    do {                                                               \
        if (!(condition)) {                                            \
            fprintf(stderr, "line %d: %s\n", __LINE__, error.message); \
            exit(1);                                                   \
        }                                                              \
    } while (0)

static SimtraceError error;

static void play_seat(const SimtraceConnectOptions *server)
{
    SimtraceClient *client = simtrace_connect(server, &error);
    CHECK(client);
    SimtraceSeat *seat = simtrace_join(client, &(SimtraceJoinOptions){.tag = "seat"}, &error);
    SimtraceEvent event;
    CHECK(seat && simtrace_seat_button_count(seat) == 0);
    CHECK(simtrace_poll(client, -1, &event, &error) && event.type == SIMTRACE_EVENT_STATE);

    SimtraceButton button;
    CHECK(simtrace_seat_button_count(seat) == 2 && !simtrace_seat_button(seat, 2, &button));
    CHECK(simtrace_find_button(seat, "drop") == 1 && simtrace_find_button(seat, "other") == -1);
    CHECK(simtrace_seat_button(seat, 0, &button));
    printf("%s/%s/%s\n", button.name, button.key, button.help);

    // A released program may leave anything in the struct's padding.
    SimtraceAction action;
    memset(&action, 0xff, sizeof action);
    action.move_right = action.move_forward = action.look_yaw = action.look_pitch = 0;
    action.jump = action.fire = false;
    CHECK(!simtrace_act_with_buttons(seat, &action, 4, &error) && error.wrong_call);
    CHECK(!simtrace_act_with_buttons(seat, &action, 1 << 16, &error) && error.wrong_call);
    CHECK(simtrace_act_with_buttons(seat, &action, 2, &error) &&
          simtrace_act(seat, &action, &error));
    simtrace_close(client);
}

static SimtraceProgress step(SimtraceBatch *batch, const double *actions, int button_count)
{
    SimtraceSlot results[2];
    SimtraceProgress progress;
    while ((progress = simtrace_batch_step_with_buttons(batch, actions, button_count, results, NULL,
                                                        &error)) == SIMTRACE_WAITING)
        actions = NULL;
    return progress;
}

static void play_batch(const SimtraceConnectOptions *server)
{
    SimtraceBatch *batch =
        simtrace_batch_open(server, &(SimtraceBatchOptions){.slots = 2, .frame_skip = 2}, &error);
    CHECK(batch && simtrace_batch_join(batch, 0, &(SimtraceJoinOptions){.tag = "slot0"}, &error));
    CHECK(simtrace_batch_join(batch, 1, &(SimtraceJoinOptions){.tag = "slot1"}, &error));
    SimtraceButton button;
    CHECK(step(batch, NULL, 0) == SIMTRACE_DONE && simtrace_batch_button(batch, 1, 1, &button));
    CHECK(strcmp(button.name, "drop") == 0 && !simtrace_batch_button(batch, 2, 0, &button));
    CHECK(step(batch, (double[18]){[6] = 1, [17] = 1}, 3) == SIMTRACE_FAILED && error.wrong_call);
    CHECK(step(batch, (double[16]){[6] = 1, [7] = 0.5, [15] = 0.6}, 2) == SIMTRACE_DONE);
    CHECK(step(batch, (double[12]){[7] = 1}, 0) == SIMTRACE_DONE);
    while (simtrace_batch_leave(batch, &error) == SIMTRACE_WAITING)
        continue;
    simtrace_batch_close(batch);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    play_seat(&(SimtraceConnectOptions){.address = argv[1]});
    play_batch(&(SimtraceConnectOptions){.address = argv[1]});
    return 0;
}
