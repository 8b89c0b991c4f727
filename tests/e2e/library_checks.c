// Checks libsimtrace's promises against the server at argv[1], through the public header alone.
#include <math.h>
#include <simtrace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

static const SimtraceAction FORWARD = {.move_forward = 1};
static SimtraceError error;

static void check(bool holds, const char *text, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: %s (%s)\n", line, text, error.message);
        exit(1);
    }
}

static SimtraceEvent next_event(SimtraceClient *client, SimtraceEventType type)
{
    SimtraceEvent event;
    CHECK(simtrace_poll(client, -1, &event, &error));
    CHECK(event.type == type);
    return event;
}

static void wrong_calls_are_refused_and_cost_nothing(SimtraceClient *client)
{
    CHECK(!simtrace_join(client, &(SimtraceJoinOptions){.width = 1, .height = 1}, &error) &&
          error.wrong_call);
    CHECK(!simtrace_set_fov(client, 180, &error) && error.wrong_call);
    CHECK(!simtrace_set_fov(client, NAN, NULL));
    CHECK(!simtrace_join(client, &(SimtraceJoinOptions){.tag = "two\nlines"}, NULL));

    simtrace_join(client, &(SimtraceJoinOptions){.scenario = "moon"}, &error);
    SimtraceOutcome refusal = next_event(client, SIMTRACE_EVENT_CLOSED).outcome;
    CHECK(!refusal.saved && strcmp(refusal.code, "invalid") == 0 &&
          strstr(refusal.message, "moon"));

    SimtraceSeat *seat = simtrace_join(client, NULL, &error);
    CHECK(!simtrace_act(seat, &FORWARD, &error) && strstr(error.message, "no state yet"));
    next_event(client, SIMTRACE_EVENT_STATE);
    CHECK(!simtrace_act(seat, &(SimtraceAction){.look_yaw = NAN}, &error) && error.wrong_call);
    simtrace_abort(seat);
    next_event(client, SIMTRACE_EVENT_ENDED);
    CHECK(strcmp(next_event(client, SIMTRACE_EVENT_CLOSED).outcome.code, "empty") == 0);

    SimtraceEvent event;
    CHECK(simtrace_poll(client, 1, &event, &error) && event.type == SIMTRACE_EVENT_NONE);
}

static void a_seat_sees_its_world(const SimtraceSeat *seat)
{
    SimtraceActor actor;
    int32_t target = simtrace_find_actor(seat, "target_alpha");
    CHECK(simtrace_actor(seat, target, &actor) && actor.is_target && !actor.blocks_pawns);
    CHECK(actor.min_cm.x == 2930 && actor.max_cm.z == 230 && simtrace_goal_cm(seat).x == 3100);
    CHECK(!simtrace_actor(seat, simtrace_find_actor(seat, "nothing"), &actor));

    double distance_cm;
    SimtraceVec3 from_cm = {2800, 0, 170}, to_cm = {3000, 0, 170};
    CHECK(simtrace_raycast(seat, SIMTRACE_RAY_SHOT, from_cm, to_cm, &distance_cm) == target);
    CHECK(fabs(distance_cm - 130) < 1e-9);
    CHECK(simtrace_raycast(seat, SIMTRACE_RAY_BODY, from_cm, to_cm, NULL) == -1);
    CHECK(simtrace_goal_size_cm(seat).y == 600 && simtrace_changed_actor(seat, 0) == -1);
}

static void moves_can_be_tried_out(const SimtraceSeat *seat)
{
    int32_t hurdle = simtrace_find_actor(seat, "hurdle");
    SimtraceVec3 before_cm = {1600, 0, 98.15}, beyond_cm = {2000, 0, 98.15};
    double distance_cm;
    CHECK(simtrace_sweep(seat, before_cm, beyond_cm, &distance_cm) == hurdle);
    CHECK(fabs(distance_cm - 146) < 0.1);

    SimtraceTerrain *terrain = simtrace_terrain_create(seat, NULL, 0);
    SimtraceWalk walk = simtrace_terrain_walk(terrain, before_cm, beyond_cm);
    CHECK(walk.blocked && walk.grounded && fabs(walk.end_cm.x - 1746) < 0.1);
    CHECK(!simtrace_terrain_walk(terrain, before_cm, (SimtraceVec3){NAN, 0, 0}).grounded);
    CHECK(!simtrace_terrain_walk(terrain, (SimtraceVec3){0, 0, 98.15}, (SimtraceVec3){-500, 0, 0})
               .grounded);
    SimtraceState state = {.position_cm = before_cm, .grounded = true};
    for (int frame = 0; frame < 40; frame++)
        simtrace_terrain_step(terrain, &state,
                              &(SimtraceAction){.move_forward = 1, .jump = frame == 0});
    CHECK(state.grounded && state.position_cm.x > 2000);
    simtrace_terrain_destroy(terrain);

    terrain = simtrace_terrain_create(seat, (int32_t[]){hurdle, -1, 9999}, 3);
    CHECK(simtrace_terrain_sweep(terrain, before_cm, beyond_cm, NULL));
    simtrace_terrain_destroy(terrain);
}

static void sensors_are_drawn_by_name_and_by_number(SimtraceSeat *seat)
{
    SimtraceSensor sensor;
    CHECK(simtrace_sensor(1, &sensor) && strcmp(sensor.name, "depth") == 0 &&
          sensor.element_bytes == 2);
    CHECK(!simtrace_sensor(-1, &sensor) && !simtrace_sensor(63, &sensor));
    uint16_t named[64] = {0}, numbered[64] = {0};
    void *buffers[64] = {NULL, numbered};
    SimtraceSensorImages images = {8, 8, 64, buffers};
    SimtracePainter *painter = simtrace_painter_create(1);
    CHECK(simtrace_draw(painter, &seat, 1, &(SimtraceImages){8, 8, NULL, named, NULL}, &error));
    CHECK(simtrace_draw_sensors(painter, &seat, 1, &images, &error));
    CHECK(named[63] > 0 && memcmp(named, numbered, sizeof named) == 0);
    buffers[63] = named;
    CHECK(!simtrace_draw_sensors(painter, &seat, 1, &images, &error) && error.wrong_call);
    simtrace_painter_destroy(painter);
}

// Leaves the episode running, for simtrace_close to save.
static void actions_may_be_given_ahead(SimtraceClient *client)
{
    SimtraceJoinOptions options = {
        .human = true, .settings = "{\"sensitivity\":2}", .user_data = &error};
    CHECK(simtrace_set_fov(client, 72.5, &error));
    SimtraceSeat *seat = simtrace_join(client, &options, &error);
    SimtraceEvent start = next_event(client, SIMTRACE_EVENT_STATE);
    CHECK(simtrace_seat_fov_deg(seat) == 72.5);
    sensors_are_drawn_by_name_and_by_number(seat);
    CHECK(start.seat == seat && simtrace_seat_user_data(seat) == &error);
    CHECK(start.state.frame == -1 && start.state.grounded &&
          start.state.goal_relative_cm.x == 3000);
    a_seat_sees_its_world(seat);
    moves_can_be_tried_out(seat);

    for (int i = 0; i < 64; i++)
        CHECK(simtrace_act(seat, &FORWARD, &error));
    CHECK(!simtrace_act(seat, &FORWARD, &error));
    SimtraceState predicted = simtrace_seat_predict(seat);
    for (int frame = 0; frame < 64; frame++)
        CHECK(next_event(client, SIMTRACE_EVENT_STATE).state.frame == frame);
    const SimtraceState *actual = simtrace_seat_state(seat);
    CHECK(predicted.frame == 63 && predicted.position_cm.x > 1000);
    CHECK(predicted.position_cm.x == actual->position_cm.x &&
          predicted.position_cm.y == actual->position_cm.y);
    CHECK(simtrace_act(seat, &FORWARD, &error));
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    CHECK(!simtrace_connect(&(SimtraceConnectOptions){.address = "no port"}, &error) &&
          error.wrong_call);
    SimtraceClient *client =
        simtrace_connect(&(SimtraceConnectOptions){argv[1], "checker"}, &error);
    CHECK(client != NULL);
    CHECK(simtrace_is_connected(client) && simtrace_ping_ms(client) >= 0);
    wrong_calls_are_refused_and_cost_nothing(client);
    actions_may_be_given_ahead(client);
    simtrace_close(client);
    return 0;
}
