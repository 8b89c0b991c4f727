// libsimtrace: plays on a SimTrace server. Link with -lsimtrace.
//
// A client is one connection, and holds any number of seats. A seat controls one pawn for one
// episode, which the server simulates and records. The program waits for events and answers them:
//
//     SimtraceClient *client = simtrace_connect(&(SimtraceConnectOptions){0}, &error);
//     simtrace_join(client, &(SimtraceJoinOptions){.seed = 7}, &error);
//     while (simtrace_poll(client, -1, &event, &error) && event.type != SIMTRACE_EVENT_CLOSED)
//         if (event.type == SIMTRACE_EVENT_STATE && !event.state.last)
//             simtrace_act(event.seat, &(SimtraceAction){.move_forward = 1}, &error);
//     simtrace_close(client);
//
// A zeroed options struct gives the defaults, also for members that later versions add.
//
// A function that can fail returns false or NULL and fills in `error`, which may be NULL. The
// library never prints, leaves no thread running, and aborts only if memory runs out. Use a client
// and its seats from one thread at a time. A lost connection is restored inside simtrace_poll, and
// seats carry on.
//
// Units are centimetres, seconds and degrees. X is forward, Y right and Z up.
#ifndef SIMTRACE_H
#define SIMTRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SIMTRACE_API __attribute__((visibility("default")))

#define SIMTRACE_FRAMES_PER_SECOND 30

typedef struct SimtraceClient SimtraceClient;
typedef struct SimtraceSeat SimtraceSeat;

typedef struct SimtraceError {
    bool wrong_call; // an argument was at fault, not the server or the network
    char message[512];
} SimtraceError;

typedef struct SimtraceVec3 {
    double x, y, z;
} SimtraceVec3;

// Such as "0.2.0".
SIMTRACE_API const char *simtrace_version(void);

// Connecting

typedef struct SimtraceConnectOptions {
    const char *address; // HOST:PORT; by default the invite's, or else 127.0.0.1:7430
    const char *name;    // recorded as each episode's client_name; at most 64 bytes
    // How long the server waits for a program that has stopped calling simtrace_poll, before it
    // treats it as gone. From 1 to 3600; by default 600.
    int timeout_s;
    // What `simtrace invite` printed, as text or in a file. With one, traffic is encrypted, only
    // the server that made it is accepted, and the invite's name replaces `name`.
    const char *invite, *invite_file;
} SimtraceConnectOptions;

// Returns once the server has answered, or within 3 seconds; 10 with an invite.
SIMTRACE_API SimtraceClient *simtrace_connect(const SimtraceConnectOptions *options,
                                              SimtraceError *error);

// Aborts the episodes that are still running, waits up to 10 seconds for them to be saved, and
// frees the client with its seats. NULL is allowed.
SIMTRACE_API void simtrace_close(SimtraceClient *client);

// How many episodes the server runs at once: for all its clients together, or for this invite if
// that is fewer.
SIMTRACE_API int simtrace_server_max_seats(const SimtraceClient *client);

// The scenario of a seat that names none. It lasts as long as the client.
SIMTRACE_API const char *simtrace_server_scenario(const SimtraceClient *client);

// As of the latest poll or flush. False while the server is silent, and during a reconnect.
SIMTRACE_API bool simtrace_is_connected(const SimtraceClient *client);
// The smoothed time of a round trip to the server, or -1 while it is not connected.
SIMTRACE_API int simtrace_ping_ms(const SimtraceClient *client);

// Playing

typedef enum SimtracePace {
    SIMTRACE_PACE_LOCKSTEP, // the world steps when the action arrives
    SIMTRACE_PACE_REALTIME, // it steps 30 times a second, and fills in for a late action
} SimtracePace;

typedef struct SimtraceJoinOptions {
    const char *scenario; // by default the server's
    int64_t seed;         // 0 or more
    SimtracePace pace;
    // Realtime: the world starts once it has this many actions, and simtrace_seat_actions_due then
    // keeps about this many waiting at the server. By default 1. A lossy link needs 4 or more.
    int lead;
    bool human;           // record the mode as `human`, not `bot`
    const char *tag;      // at most 128 bytes
    const char *settings; // a JSON object of at most 512 bytes, recorded as it is
    bool no_capture;
    int width, height, capture_every; // of the recorded images; by default the server's
    void *user_data;
    const char *
        params; // for the scenario: a JSON object of numbers, flags and texts, of at most 512 bytes
    bool notes; // give SIMTRACE_EVENT_NOTE

    // A shared world. Seats that give the same `match` meet in it. Without one, they are grouped if
    // the scenario or `match_size` asks for more than one pawn. The first seat's seed builds the
    // world.
    const char *match; // at most 64 bytes
    int match_size;    // 1 to 16; by default the scenario's, or 16 for a named match of a solo
                       // scenario

    // A branch: the server plays this stored episode again, and hands over its pawn. The first
    // state is that of `from_frame` - 1. The scenario and the seed are the episode's.
    const char *from_episode_id;
    int32_t from_frame;
} SimtraceJoinOptions;

// Asks for a new world, and returns at once. The seat's first event is its starting state, or
// SIMTRACE_EVENT_CLOSED if the server refuses.
SIMTRACE_API SimtraceSeat *simtrace_join(SimtraceClient *client, const SimtraceJoinOptions *options,
                                         SimtraceError *error);

// Sets the horizontal field of view of the seats that this client joins from now on: 1 to 170
// degrees. It starts as 0, which asks for the server's, or in a branch for the parent's.
SIMTRACE_API bool simtrace_set_fov(SimtraceClient *client, double fov_deg, SimtraceError *error);

// Follows a running episode, which need not be this client's. The seat gets states, perhaps not
// every one, and cannot act. Its last event is SIMTRACE_EVENT_CLOSED, with the code "watched", or
// "not_running" or "forbidden" if the server refuses. simtrace_abort only stops following.
//
// With an `offset` of 1 or -1 it follows the running episode after or before the named one. It
// follows the newest if `episode_id` is NULL, or if there is an offset and that one has ended.
SIMTRACE_API SimtraceSeat *simtrace_follow(SimtraceClient *client, const char *episode_id,
                                           int offset, SimtraceError *error);

typedef struct SimtraceAction {
    float move_right, move_forward; // clamped to -1..1
    float look_yaw, look_pitch;     // clamped to -72..72; one unit turns 2.5 degrees right, or down
    bool jump, fire;
} SimtraceAction;

// Gives the action for the first frame that has none and, as far as the client knows, has not yet
// been played. Up to 64 may be given ahead. It leaves with the next simtrace_poll that has to wait,
// or with simtrace_flush. It is ignored once the episode has ended.
//
// Fails for a NaN or an infinity, before the seat's first state, or too far ahead.
SIMTRACE_API bool simtrace_act(SimtraceSeat *seat, const SimtraceAction *action,
                               SimtraceError *error);

// A button that the scenario declares with World:AddButton. The strings last as long as the seat.
typedef struct SimtraceButton {
    const char *name;
    const char *key;  // for a person: a capital letter, a digit, "Shift" or "MouseRight"
    const char *help; // may be empty
} SimtraceButton;

#define SIMTRACE_BUTTONS_MAX 16

// A seat knows its buttons from its first state on. They count from 0, in the order declared.
SIMTRACE_API int simtrace_seat_button_count(const SimtraceSeat *seat);
// Returns false past the last.
SIMTRACE_API bool simtrace_seat_button(const SimtraceSeat *seat, int index, SimtraceButton *button);
// Returns -1 if no button has the name.
SIMTRACE_API int simtrace_find_button(const SimtraceSeat *seat, const char *name);

// simtrace_act, with button i down if bit i of `buttons` is set. It also fails for a bit that is no
// button of the seat's world.
SIMTRACE_API bool simtrace_act_with_buttons(SimtraceSeat *seat, const SimtraceAction *action,
                                            uint32_t buttons, SimtraceError *error);

// How many actions the seat should be given now. In realtime this is a clock of 30 Hz, which starts
// with the first action and is adjusted by how early the server says that actions arrive. Ask it
// at least once a frame, whether or not a state has come.
SIMTRACE_API int simtrace_seat_actions_due(const SimtraceSeat *seat);

// Ends the episode as `manual_abort`, after the actions given so far.
SIMTRACE_API void simtrace_abort(SimtraceSeat *seat);

// Pauses a realtime seat, for up to 10 minutes: no action falls due. A solo world stands still
// after the actions given so far, and a shared one fills the seat's frames. Keep polling meanwhile.
SIMTRACE_API void simtrace_pause(SimtraceSeat *seat);
// Starts the seat's clock again. So does simtrace_act.
SIMTRACE_API void simtrace_unpause(SimtraceSeat *seat);

SIMTRACE_API void simtrace_flush(SimtraceClient *client);

// Events

typedef struct SimtraceState {
    int32_t frame; // the action whose result this is; -1 for the starting state
    bool last;     // the world has ended the episode
    bool filled;   // the action was late, so the server made one up
    bool grounded, collision;
    SimtraceVec3 position_cm, eye_cm, velocity_cm_s;
    SimtraceVec3 goal_relative_cm; // forward, right, up
    double pitch_deg, yaw_deg;     // 0..360
    double reward;                 // of this frame
    uint64_t state_hash;
    int32_t shots_fired, shots_hit;
    int32_t last_shot_actor; // what the latest shot hit, or -1
    int32_t filled_frames;   // so far
    int32_t early_frames;    // later frames whose actions the server had; negative if they are late
    double total_reward;     // so far, with that of any frames whose states were skipped
} SimtraceState;

// The strings are never NULL, and last as long as the seat.
typedef struct SimtraceOutcome {
    bool saved;          // the episode is `complete`, and safe from a crash or a power cut
    const char *code;    // "saved", "incomplete", "empty", "invalid", "full", "stopping", ...
    const char *message; // what went wrong, if anything
    const char *end_reason;
    int32_t frame_count, filled_frames;
    int32_t capture_frames, capture_dropped;
    int32_t script_errors;
} SimtraceOutcome;

// An event of the episode, other than a shot's. The strings last until the next simtrace_poll.
typedef struct SimtraceNote {
    const char *name; // "log", "reload", "script_error", or a script's own
    const char *data; // a JSON object
} SimtraceNote;

typedef enum SimtraceEventType {
    SIMTRACE_EVENT_NONE, // the time ran out, or a signal arrived
    // `state` is newer than the seat's previous one. Frames are skipped only in realtime, or when a
    // connection is lost with several actions given ahead.
    SIMTRACE_EVENT_STATE,
    // The episode is over, for `outcome.end_reason`, and is being saved. Another may start now.
    SIMTRACE_EVENT_ENDED,
    // The seat's last event, with its whole `outcome`. The next simtrace_poll frees the seat.
    SIMTRACE_EVENT_CLOSED,
    // `note` has happened. It comes before its frame's state, and is missed while the link is down.
    SIMTRACE_EVENT_NOTE,
} SimtraceEventType;

typedef struct SimtraceEvent {
    SimtraceEventType type;
    SimtraceSeat *seat;
    SimtraceState state;
    SimtraceOutcome outcome;
    SimtraceNote note;
} SimtraceEvent;

// Gives the next event, waiting up to `timeout_ms` for one; -1 waits without limit. Fails once the
// connection is lost for good and the events before that have been given.
SIMTRACE_API bool simtrace_poll(SimtraceClient *client, int timeout_ms, SimtraceEvent *event,
                                SimtraceError *error);

// Looking at a seat. Before its first state, its world is empty.

SIMTRACE_API void *simtrace_seat_user_data(const SimtraceSeat *seat);
SIMTRACE_API const char *simtrace_seat_episode_id(const SimtraceSeat *seat);
SIMTRACE_API const char *simtrace_seat_scenario(const SimtraceSeat *seat);
SIMTRACE_API const char *simtrace_seat_match_id(const SimtraceSeat *seat);
// How many seats its match has room for. It is 1 in a world of its own, and in a branch.
SIMTRACE_API int simtrace_seat_match_size(const SimtraceSeat *seat);
// The horizontal field of view with which it is recorded and drawn. 0 before its first state.
SIMTRACE_API double simtrace_seat_fov_deg(const SimtraceSeat *seat);

// The strings last as long as the seat.
typedef struct SimtraceScriptError {
    const char *file, *message;
    int32_t line;  // 0 if no one line is at fault
    int32_t frame; // -1 if it failed before the episode's first frame
    int64_t seed;  // of its world
} SimtraceScriptError;

// Whether a script of the seat's world has failed. If so, fills in the first failure. The episode
// goes on without that script. In lockstep the failure is known by the time of its frame's state.
SIMTRACE_API bool simtrace_seat_script_error(const SimtraceSeat *seat, SimtraceScriptError *error);

// The newest that has arrived, which may be ahead of the events given so far.
SIMTRACE_API const SimtraceState *simtrace_seat_state(const SimtraceSeat *seat);

// The state that the actions given so far will lead to, worked out here with the server's own
// movement code. It lets a realtime seat act several frames ahead, so that no action is late. It is
// exact unless a frame is filled or something else moves, which is taken to go on as it is. Shots,
// reward, the hash and the end are not predicted, and stay as in the newest state.
SIMTRACE_API SimtraceState simtrace_seat_predict(SimtraceSeat *seat);

typedef struct SimtraceActor {
    const char *name;            // lasts until the seat's next state arrives
    SimtraceVec3 min_cm, max_cm; // the box around it, along the world's axes
    bool blocks_pawns, blocks_shots, is_target;
    bool is_body;               // a rigid body, which blocks no pawn while it is held
    SimtraceVec3 velocity_cm_s; // between the two newest states
} SimtraceActor;

// Ids count from 0 in the order of creation. Returns false past the last. A destroyed actor blocks
// nothing, and may lose its name and its box once 256 have been destroyed.
SIMTRACE_API bool simtrace_actor(const SimtraceSeat *seat, int32_t id, SimtraceActor *actor);
// Its spawn key Class, or "". It lasts as the name does.
SIMTRACE_API const char *simtrace_actor_class(const SimtraceSeat *seat, int32_t id);
// The value of that class in a `semantic` image, which is the same in every world.
SIMTRACE_API uint16_t simtrace_class_number(const char *name);
// The lowest id of a live actor above `after`, or -1. Start with -1.
SIMTRACE_API int32_t simtrace_next_actor(const SimtraceSeat *seat, int32_t after);
// Returns -1 if no actor has the name.
SIMTRACE_API int32_t simtrace_find_actor(const SimtraceSeat *seat, const char *name);
// The nth actor, from 0, that has been moved, spawned or changed. Returns -1 past the last. The
// list keeps its order, but destroyed actors may leave it once there are 256 of them.
SIMTRACE_API int32_t simtrace_changed_actor(const SimtraceSeat *seat, int32_t n);
// The goal is a box. Its size is zero if the world has none.
SIMTRACE_API SimtraceVec3 simtrace_goal_cm(const SimtraceSeat *seat);
SIMTRACE_API SimtraceVec3 simtrace_goal_size_cm(const SimtraceSeat *seat);

typedef struct SimtracePawn {
    int32_t id;           // its episode's `pawn`
    int32_t team, health; // as the scenario sets them, or 0; teams count from 1
    int32_t body_actor;   // -1 unless the world is shared
    bool is_own;
    SimtraceVec3 position_cm, velocity_cm_s; // those of other pawns are rounded to float32
    double pitch_deg, yaw_deg;
} SimtracePawn;

// The nth pawn, from 0, in the newest state. The seat's own is among them. Returns false past the
// last.
SIMTRACE_API bool simtrace_pawn(const SimtraceSeat *seat, int32_t n, SimtracePawn *pawn);
// Returns false before the seat's first state.
SIMTRACE_API bool simtrace_own_pawn(const SimtraceSeat *seat, SimtracePawn *pawn);

#define SIMTRACE_TEAMS_MAX 8
// In the newest state. It is 0 for a team that does not exist.
SIMTRACE_API int32_t simtrace_team_score(const SimtraceSeat *seat, int32_t team);

// Numbers that the scenario declares with World:AddObservation. The pointers last as long as the
// seat.
typedef struct SimtraceObservation {
    const char *name;
    int size;
    float min, max;      // infinite where there is no bound
    const float *values; // always those of the newest state
} SimtraceObservation;

// Observations count from 0, in the order declared. Returns false past the last.
SIMTRACE_API bool simtrace_seat_observation(const SimtraceSeat *seat, int index,
                                            SimtraceObservation *observation);
// What Pawn:SetInstruction has said in the newest state: one line of UTF-8, or an empty string.
SIMTRACE_API const char *simtrace_seat_instruction(const SimtraceSeat *seat);
// Whether the episode has ended as `goal`, or as its script's success.
SIMTRACE_API bool simtrace_seat_succeeded(const SimtraceSeat *seat);

// The rigid body that the seat's pawn holds in the newest state, or -1.
SIMTRACE_API int32_t simtrace_seat_held_actor(const SimtraceSeat *seat);

typedef enum SimtraceObjectiveKind {
    SIMTRACE_OBJECTIVE_NONE,
    SIMTRACE_OBJECTIVE_GO_TO, // the place
    SIMTRACE_OBJECTIVE_USE,   // the actor
    SIMTRACE_OBJECTIVE_SHOOT, // the actor
    SIMTRACE_OBJECTIVE_CARRY, // the actor, to the place
} SimtraceObjectiveKind;

#define SIMTRACE_AVOID_MAX 64

// What Pawn:SetObjective asks of an expert. It gives the task's answer away, so keep it from a
// policy that learns. A pawn appears as its `body_actor`.
typedef struct SimtraceObjective {
    SimtraceObjectiveKind kind;
    int32_t actor;         // or -1
    int32_t place_actor;   // -1 if the place is a point, or there is none
    SimtraceVec3 place_cm; // that point
    double within_cm;      // 0 if the script gave none
    int32_t button;        // the index of the declared button to press, or -1
    int32_t serial;        // rises whenever the objective changes; 0 until one is first set
    int32_t avoid_count;
    int32_t avoid[SIMTRACE_AVOID_MAX]; // actors to keep clear of
} SimtraceObjective;

// Fills in the objective of the newest state. Returns false if its kind is NONE, as it always is
// for a follower and in a study.
SIMTRACE_API bool simtrace_seat_objective(const SimtraceSeat *seat, SimtraceObjective *objective);

typedef enum SimtraceRayKind {
    SIMTRACE_RAY_SHOT, // stops at what stops a shot
    SIMTRACE_RAY_BODY, // stops at what stops a pawn
} SimtraceRayKind;

// Returns the first actor between the two points, or -1. Sets `distance_cm`, unless it is NULL, to
// how far the ray got. The server is not involved.
SIMTRACE_API int32_t simtrace_raycast(const SimtraceSeat *seat, SimtraceRayKind kind,
                                      SimtraceVec3 from_cm, SimtraceVec3 to_cm,
                                      double *distance_cm);
// The same for a pawn's whole body, with its centre going from the one point to the other.
SIMTRACE_API int32_t simtrace_sweep(const SimtraceSeat *seat, SimtraceVec3 from_cm,
                                    SimtraceVec3 to_cm, double *distance_cm);

// Trying moves out, to plan a route. Places are those of a pawn's centre.

// A still copy of a seat's solids, in which short moves are quick however large the world is.
typedef struct SimtraceTerrain SimtraceTerrain;

// Leaves out the listed actors, such as doors. Once the seat is freed, it may only be destroyed.
SIMTRACE_API SimtraceTerrain *
simtrace_terrain_create(const SimtraceSeat *seat, const int32_t *left_out, int32_t left_out_count);
// NULL is allowed.
SIMTRACE_API void simtrace_terrain_destroy(SimtraceTerrain *terrain);

// Returns whether the straight way is clear. Sets `end_cm`, unless it is NULL, to where it stopped.
SIMTRACE_API bool simtrace_terrain_sweep(SimtraceTerrain *terrain, SimtraceVec3 from_cm,
                                         SimtraceVec3 to_cm, SimtraceVec3 *end_cm);

typedef struct SimtraceWalk {
    SimtraceVec3 end_cm;
    bool blocked;  // it met a wall, though it may have slid past
    bool grounded; // otherwise it ended where the ground did
    bool on_edge;  // it stands with its centre over a drop
} SimtraceWalk;

// Walks toward a point, whose height is ignored, over slopes and steps and along walls.
SIMTRACE_API SimtraceWalk simtrace_terrain_walk(SimtraceTerrain *terrain, SimtraceVec3 from_cm,
                                                SimtraceVec3 to_cm);

// Advances the state by one frame of movement, as the server would. Nothing is shot. An action with
// a NaN or an infinity changes nothing.
SIMTRACE_API void simtrace_terrain_step(SimtraceTerrain *terrain, SimtraceState *state,
                                        const SimtraceAction *action);

// Drawing, with the same pixels as the recorded images of that size.

// The caller's memory, for one image after another. Rows run top to bottom with no padding. What is
// NULL is not wanted.
typedef struct SimtraceImages {
    int width, height;      // 8 to 4096
    uint8_t *rgb;           // 3 bytes a pixel
    uint16_t *depth;        // along the view axis; 65535 is 20 m or more, and 0 is no surface
    uint16_t *segmentation; // the actor's id modulo 65535, plus 1; or 0 for the sky
} SimtraceImages;

// Scratch memory for drawing. One thread may use it at a time.
typedef struct SimtracePainter SimtracePainter;

// It draws on up to `threads` threads, none of which outlives a call.
SIMTRACE_API SimtracePainter *simtrace_painter_create(int threads);
// NULL is allowed.
SIMTRACE_API void simtrace_painter_destroy(SimtracePainter *painter);

// Draws what each seat sees in its newest state. Fails if one has no state yet.
SIMTRACE_API bool simtrace_draw(SimtracePainter *painter, SimtraceSeat *const *seats, int count,
                                const SimtraceImages *images, SimtraceError *error);

// Every sensor, by number. The first three are those of SimtraceImages, and later versions add
// more.
typedef struct SimtraceSensor {
    const char *name;
    const char *sample_type; // "uint8", "uint16", "float32", "bool" or "text"
    int channels;            // 0 for one sample an element, in an array with no axis for channels
    int element_bytes;
    int length;      // its number of elements; 0 if it has one for each pixel
    bool is_live;    // otherwise it needs a later frame, and only a recording has it
    double min, max; // of a float32 sample; infinite where there is no bound
} SimtraceSensor;

// Sensors count from 0. Returns false past the last. The strings last for good.
SIMTRACE_API bool simtrace_sensor(int index, SimtraceSensor *sensor);

// A rig is a JSON object with "camera" or "cameras", and "antialias", as docs/reference/images.md
// describes. NULL is the pawn's eye. Returns its number of cameras, or 0 if it cannot draw at that
// size.
SIMTRACE_API int simtrace_rig_check(const char *rig, int width, int height, SimtraceError *error);

// As SimtraceImages, for any sensors and cameras. The element of a text is a `const char *`, which
// lasts until the painter's next draw.
typedef struct SimtraceSensorImages {
    int width, height;
    int buffer_count; // for each camera: the sensors from this number on are not wanted
    // By the sensor's number; for each camera in turn, in the order of the rig's text.
    void *const *buffers;
    const char *rig;
} SimtraceSensorImages;

// As simtrace_draw.
SIMTRACE_API bool simtrace_draw_sensors(SimtracePainter *painter, SimtraceSeat *const *seats,
                                        int count, const SimtraceSensorImages *images,
                                        SimtraceError *error);

// Batches: a connection whose lockstep seats act, wait and are drawn together, in one call a step.
// Each of its numbered slots holds one episode after another.

typedef struct SimtraceBatch SimtraceBatch;

typedef struct SimtraceBatchOptions {
    int slots;
    int frame_skip;    // frames a step, up to 64. Move and look repeat; jump and fire happen once
    int threads;       // for drawing
    double look_limit; // look is clamped to plus or minus this; by default 72
} SimtraceBatchOptions;

// What a step did to a slot.
typedef struct SimtraceSlot {
    float state[12]; // position; pitch, yaw, roll; velocity; the goal forward, right and up
    double reward;   // since the previous result
    int64_t seed;
    int32_t frame;
    int32_t team, health;
    char episode_id[128]; // empty if the server does not record
    char end_reason[32];  // empty while the episode runs
} SimtraceSlot;

typedef enum SimtraceProgress {
    SIMTRACE_FAILED,
    SIMTRACE_DONE,
    SIMTRACE_WAITING, // 100 ms have passed, or a signal has arrived. Call again
} SimtraceProgress;

SIMTRACE_API SimtraceBatch *simtrace_batch_open(const SimtraceConnectOptions *server,
                                                const SimtraceBatchOptions *options,
                                                SimtraceError *error);
// Waits for nothing, so call simtrace_batch_leave first. NULL is allowed.
SIMTRACE_API void simtrace_batch_close(SimtraceBatch *batch);

// As simtrace_set_fov.
SIMTRACE_API bool simtrace_batch_set_fov(SimtraceBatch *batch, double fov_deg,
                                         SimtraceError *error);

// Aborts the slot's episode if it still runs, and asks for another. The next step gives its
// starting state, and ignores its action.
SIMTRACE_API bool simtrace_batch_join(SimtraceBatch *batch, int slot,
                                      const SimtraceJoinOptions *options, SimtraceError *error);

// The same, and built-in bots take the other seats of the match, whose name and size the options
// must give. They act when the slot does, so the same seed and actions give the same match. Their
// episodes have the tag "other_pawns" and no images, and are aborted when the slot's seat leaves.
SIMTRACE_API bool simtrace_batch_join_with_bots(SimtraceBatch *batch, int slot,
                                                const SimtraceJoinOptions *options,
                                                SimtraceError *error);

// Acts, waits for every slot, and fills in `results` and `images`. Each slot must have joined. One
// whose episode has ended stays as it ended.
//
// `actions` has 6 numbers a slot, in the order of SimtraceAction; jump and fire count above 0.5. If
// any is not finite, none is played. Pass NULL only to wait and look, as after SIMTRACE_WAITING.
// New actions are refused until the previous ones are played. With NULL `results` it only waits,
// and the rewards are kept for the next result.
// It also fails if a seat is refused or cut short, or an earlier episode could not be saved.
SIMTRACE_API SimtraceProgress simtrace_batch_step(SimtraceBatch *batch, const double *actions,
                                                  SimtraceSlot *results,
                                                  const SimtraceImages *images,
                                                  SimtraceError *error);

// The same, with 6 + `button_count` numbers a slot. Declared button i is down, for all the step's
// frames, if number 6 + i is above 0.5. If one is down that its world lacks, no action is played.
SIMTRACE_API SimtraceProgress simtrace_batch_step_with_buttons(
    SimtraceBatch *batch, const double *actions, int button_count, SimtraceSlot *results,
    const SimtraceImages *images, SimtraceError *error);

// As simtrace_seat_button, once a step has given the slot's starting state. The strings last until
// the slot joins again or leaves.
SIMTRACE_API bool simtrace_batch_button(const SimtraceBatch *batch, int slot, int index,
                                        SimtraceButton *button);

// Has the slots that join from now on keep their events for simtrace_batch_tasks.
SIMTRACE_API void simtrace_batch_request_events(SimtraceBatch *batch);

// The strings last until the batch's next step, join or leave.
typedef struct SimtraceSlotTask {
    const char *instruction;
    uint64_t instruction_hash; // 0 for an empty one. With it, a binding can skip unchanged text
    const char *events;        // the step's, as a JSON list; NULL if there are none
    bool success;
} SimtraceSlotTask;

// Gives more of the latest step's results. `observations` has room for `number_count` numbers a
// slot, and gets those of each of its observations in turn, and then zeros.
SIMTRACE_API void simtrace_batch_tasks(const SimtraceBatch *batch, SimtraceSlotTask *tasks,
                                       float *observations, int number_count);

// The slot's seat, to look at until the slot joins again or leaves. NULL if the slot is empty.
SIMTRACE_API const SimtraceSeat *simtrace_batch_seat(const SimtraceBatch *batch, int slot);

// Draws any sensors for every slot, as the latest step left it.
SIMTRACE_API bool simtrace_batch_draw(SimtraceBatch *batch, const SimtraceSensorImages *images,
                                      SimtraceError *error);

// Gives the buttons of the options' scenario, params and seed, before any slot has joined. That
// world is built but not played, so nothing is recorded. After SIMTRACE_WAITING, call again with
// NULL `options`. The strings last until the next call, or until the batch is closed.
SIMTRACE_API SimtraceProgress simtrace_batch_find_buttons(
    SimtraceBatch *batch, const SimtraceJoinOptions *options,
    SimtraceButton buttons[SIMTRACE_BUTTONS_MAX], int *count, SimtraceError *error);

// How many pawns that scenario asks for, once simtrace_batch_find_buttons is done.
SIMTRACE_API int simtrace_batch_found_match_size(const SimtraceBatch *batch);
// Likewise its name, as the server has it.
SIMTRACE_API const char *simtrace_batch_found_scenario(const SimtraceBatch *batch);

// Fills in what the expert bot would do in each slot's state: 6 + `button_count` numbers a slot, as
// a step takes them. They are 0 for an episode that has ended. Nothing is played.
SIMTRACE_API bool simtrace_batch_expert_actions(SimtraceBatch *batch, float *actions,
                                                int button_count, SimtraceError *error);

// As simtrace_seat_observation, of the world that simtrace_batch_find_buttons last built. `values`
// is NULL.
SIMTRACE_API bool simtrace_batch_found_observation(const SimtraceBatch *batch, int index,
                                                   SimtraceObservation *observation);

// Returns the first slot whose world has a failed script, as simtrace_seat_script_error does, or
// -1.
SIMTRACE_API int simtrace_batch_script_error(const SimtraceBatch *batch,
                                             SimtraceScriptError *error);

// Empties every slot, and waits until all episodes are saved.
SIMTRACE_API SimtraceProgress simtrace_batch_leave(SimtraceBatch *batch, SimtraceError *error);

typedef struct SimtraceLayout {
    int64_t lowest_seed; // that builds the same layout. The course has this seed's split
    bool layouts_repeat; // if not, each seed of this scenario is the lowest of its own layout
} SimtraceLayout;

// Asks the server about the course of the options' scenario, params and seed, without playing it.
// After SIMTRACE_WAITING, call again with NULL `options`.
SIMTRACE_API SimtraceProgress simtrace_batch_find_layout(SimtraceBatch *batch,
                                                         const SimtraceJoinOptions *options,
                                                         SimtraceLayout *layout,
                                                         SimtraceError *error);

// For a slot that has joined a branch: the lowest seed that builds its parent's layout.
SIMTRACE_API int64_t simtrace_batch_parent_layout_seed(const SimtraceBatch *batch, int slot);

// Saving states. A clone covers the slots that play one match, with its world, bots and experts.
typedef struct SimtraceClone SimtraceClone;

// Waits for what a step does not: bots' states, the closing of ended episodes, and restores.
SIMTRACE_API SimtraceProgress simtrace_batch_settle(SimtraceBatch *batch, SimtraceError *error);

// Clones `count` slots from `first` on, which with their bots hold every seat of a match. Settle
// the batch first. Returns NULL if it fails.
SIMTRACE_API SimtraceClone *simtrace_batch_clone(SimtraceBatch *batch, int first, int count,
                                                 SimtraceError *error);

// Aborts the episodes of the slots from `first` on, and puts a clone of this batch in their place.
// Settle the batch next. A slot is then empty if the server records, has evicted the state, or has
// the clone's world in use by other slots: replay the clone's histories in that case.
SIMTRACE_API void simtrace_batch_restore(SimtraceBatch *batch, int first, SimtraceClone *clone);

// The portable form of one of its slots, counting from 0: how the episode began, and each step
// since. The bytes last until the next call with that clone.
SIMTRACE_API const void *simtrace_clone_history(SimtraceClone *clone, int index, size_t *size);

// As simtrace_batch_join, and the slot then plays the history, which may come from any batch with
// the same scenario, params and frame_skip. The history gives the seed, the bots and the match's
// size, and the options a new name for that match. The next step gives the history's last state, or
// fails if it did not lead there. A server records the episode as a branch of the history's.
SIMTRACE_API bool simtrace_batch_replay(SimtraceBatch *batch, int slot,
                                        const SimtraceJoinOptions *options, const void *history,
                                        size_t size, SimtraceError *error);

// `batch` is the clone's, or NULL if that is closed. The server frees its part when the batch next
// waits. Clones share memory with their batch and each other, so use them on one thread at a time.
SIMTRACE_API void simtrace_clone_free(SimtraceClone *clone, SimtraceBatch *batch);

// "train", "validation" or "test": the seed's split under the exports' default rule.
SIMTRACE_API const char *simtrace_split_of_seed(int64_t seed);

#ifdef __cplusplus
}
#endif

#endif
