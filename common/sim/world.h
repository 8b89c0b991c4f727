// One simulation. It is pure: the same scene, spawns and actions give the same bits on every
// machine. Whatever wants to follow or steer a world binds to its delegates.
#pragma once

#include "common/base/delegate.h"
#include "common/model/action.h"
#include "common/model/description.h"
#include "common/model/end_reason.h"
#include "common/model/task.h"
#include "common/model/versions.h"
#include "common/physics/physics.h"
#include "common/scene/pawn_body.h"
#include "common/scene/raycast.h"
#include "common/scene/snapshot.h"
#include "common/sim/attachments.h"
#include "common/sim/characters.h"
#include "common/sim/moving_platforms.h"
#include "common/sim/shot_effects.h"

#define SHOT_RANGE_CM 10000.0
#define PAWN_ALL (-1)
#define PAWN_NONE (-1)
#define MATCH_SEATS_MAX 16
// How far back a shot may be judged: two thirds of a second.
#define REWIND_FRAMES_MAX 20
#define POSITION_HISTORY_FRAMES (REWIND_FRAMES_MAX + 1)
#define SCRIPT_EVENT_NAME_SIZE 32
#define SCRIPT_EVENT_PAUSE "pause"
#define SCRIPT_EVENT_CONTACT "contact"
// The event that counts toward an episode's `script_errors`.

#define SCRIPT_EVENT_ERROR "script_error"

typedef struct World World;

// How a pawn holds a rigid body.
typedef struct Grab {
    ActorId body; // or ACTOR_NONE
    int32_t far_frames;
    double distance_cm; // from the eye
    Quat rotation;      // at a yaw of 0
} Grab;

typedef struct Pawn {
    PawnId id;
    PawnState state;
    bool present;         // false from the step after its episode ended, and while it waits
    bool is_waiting;      // it has joined a shared world, and has yet to enter
    EndReason end_reason; // that of `ending`
    int32_t frame;        // of its own episode; -1 before its first step
    int32_t shots_fired, shots_hit;
    ActorId last_shot_actor;
    bool target_hit;
    int32_t team, health; // 0 unless the scenario sets them; teams count from 1

    // Of the latest step.
    Action action;
    uint32_t buttons_before; // `action.declared` of the step before
    int32_t
        rewind_frames; // its shot meets the others as they were this long before the previous frame
    bool collision;
    bool is_steered;   // a listener has added to `action`
    int32_t cut_frame; // the world's frame in which it was last teleported, or -1
    double reward;
    Vec3 move_start_cm; // where its own move began

    Grab grab;
    PawnFlash flash;

    // In a shared world.
    ActorId body;                                      // otherwise ACTOR_NONE
    Vec3 position_history_cm[POSITION_HISTORY_FRAMES]; // where its body was, by `frame`

    Ending ending;
} Pawn;

typedef struct Shot {
    const Pawn *shooter;
    int32_t shot_id; // counts from 0 for each pawn
    Ray ray;
    RayHit hit;
    PawnId victim; // whose body it hit, or PAWN_NONE
} Shot;

typedef struct ActorMove {
    const World *world;
    ActorId actor;
} ActorMove;

// Something that happened, which is to be recorded as an event.
typedef struct ScriptEvent {
    PawnId pawn; // whose episode it belongs to, or PAWN_ALL
    char name[SCRIPT_EVENT_NAME_SIZE];
    char *data;      // a JSON object
    int32_t shot_id; // of that pawn's shot which it follows from, or -1
    PawnId victim;   // of that shot, or PAWN_NONE
} ScriptEvent;

static inline bool script_event_is_for(const ScriptEvent *event, const Pawn *pawn)
{
    return pawn->present && (event->pawn == pawn->id || event->pawn == PAWN_ALL);
}

// The question whether a pawn's episode is over. The listener answers in `ending`.
typedef struct EndQuery {
    const World *world;
    const Pawn *pawn;
    Ending ending;
} EndQuery;

DECLARE_MULTICAST_DELEGATE(TickDelegate, tick_delegate, World)
DECLARE_MULTICAST_DELEGATE(PawnDelegate, pawn_delegate, const Pawn)
DECLARE_MULTICAST_DELEGATE(ShotDelegate, shot_delegate, const Shot)
DECLARE_MULTICAST_DELEGATE(ActorMoveDelegate, actor_move_delegate, const ActorMove)
DECLARE_MULTICAST_DELEGATE(ScriptEventDelegate, script_event_delegate, const ScriptEvent)
DECLARE_DELEGATE(EndRuleDelegate, end_rule_delegate, EndQuery)

// An actor that differs from the scene as it was built. A change between steps counts as the
// next's.
typedef struct MovedActor {
    ActorId id;
    int32_t frame;       // when it last changed in any way
    int32_t body_frame;  // when it was spawned, or last changed in more than its pose; or -1
    Pose earlier_pose;   // before `frame`
    Vec3 path_start_cm;  // where it began that frame, or was last teleported to in it
    bool was_teleported; // in that frame
} MovedActor;

// Read any field. Change a world only through the functions below.
struct World {
    Scene scene;
    uint64_t course_hash; // of the scene as it was built
    Array(Pawn) pawns;    // by PawnId
    Array(MovedActor) moved_actors;
    Array(int32_t) moved_places;      // by slot: its index in `moved_actors` plus 1, or 0
    uint64_t changes_hash;            // of all that has happened to actors
    Array(ScriptEvent) script_events; // until the end of the step
    Motions motions;                  // scratch
    Array(Shot) shots;                // scratch
    int32_t scores[TEAMS_MAX];        // of teams 1 and up, for the scenario to set
    int32_t match_size;               // how many pawns the scenario wants grouped; 1 at first
    int32_t sim_version;              // SIM_VERSION at first. Set an older one before building.
    bool is_stepping;
    bool goal_ends;        // for the standard end rule; true at first
    double fell_below_cm;  // likewise
    bool rewards_progress; // toward the goal; true at first
    int32_t frame;         // the step in progress, else the latest; -1 before the first
    uint64_t state_hash;   // after the latest step, and covering that step's actions

    TickDelegate on_tick;        // first in each step, but not in the warm-up
    TickDelegate on_pawns_moved; // later in each step, before the end rule
    PawnDelegate on_pawn_spawned, on_pawn_ended;
    ShotDelegate on_shot;
    ActorMoveDelegate on_actor_moved;    // its pose has been set
    ActorMoveDelegate on_actor_changed;  // spawned, restyled, destroyed or given a velocity
    ScriptEventDelegate on_script_event; // last in each step
    EndRuleDelegate end_rule;            // world_standard_end_rule unless rebound

    Array(PawnTask) tasks;       // by PawnId, and only as far as needed: see tasks.h
    ObservationSet observations; // for the scenario to declare
    ButtonSet buttons;           // for the scenario to declare

    // A destroyed actor stays for a second or two, so that listeners and snapshots can tell of it.
    ActorMoveDelegate on_actor_removed; // it is about to leave the scene, before a step's on_tick
    int32_t removed_frame;              // the latest in which a removed actor was destroyed, or -1
    int32_t live_actors;
    uint64_t *segments_taken; // a bit for each value of actor_segment; NULL until they wrap around

    Physics *physics; // NULL until an actor needs it; see world_physics.h
    Array(ActorId) passable_bodies;
    Attachments attachments;
    Characters characters;
    ShotEffects shot_effects;
    int64_t physics_excess; // work that it has done beyond its allowance
    bool is_physics_behind; // it has passed a limit, and has had some excess ever since
    // Of the latest step.
    const ContactEvent *contacts;
    size_t contact_count;
    char *physics_failure; // for the user, in the step in which it fell behind; or NULL

    WorldDescription description; // for the scenario to set
};

// Takes over the scene, and seals the world.
World *world_create(Scene *scene);
// Makes the scene as it now is the scene as it was built. Until the first pawn comes, a builder may
// change `scene`, `buttons`, `observations` and the end rule's settings at will, and then seal the
// world again.
void world_seal(World *world);
void world_destroy(World *world);

// Adds a pawn, up to WORLD_PAWNS_MAX, between steps. The scene needs a start. The pawn settles in a
// warm-up step with no input.
PawnId world_spawn_pawn(World *world);

// The same for a world that pawns share. The pawn gets a body, and waits, unseen and untouched,
// until it is told to enter. It then takes part from the next step on.
PawnId world_join_pawn(World *world);
void world_enter_pawn(World *world, PawnId id);
// Says what the pawn's player had seen when they chose the coming action.
void world_set_rewind(World *world, PawnId id, int32_t seen_world_frame);

// Advances one frame. `actions` has an entry for each PawnId; those of ended pawns are ignored.
void world_step(World *world, const Action *actions);

// Ends a pawn's episode from outside, unless it has ended.
void world_end_pawn(World *world, PawnId id, EndReason reason);

// For listeners. Lengths and poses must be sound (scene.h). Spawning moves the actors in memory.

void world_move_actor(World *world, ActorId id, Pose pose);
// For a shot's flash or mark, whose move nothing can meet.
void world_place_effect(World *world, ActorId id, Pose pose);
// Says that the move just made was a jump, which meets nothing on its way.
void world_mark_teleport(World *world, ActorId id);
// The id that the next actor will get, or ACTOR_NONE if the world is full.
ActorId world_next_actor_id(World *world);
// Copies the actor, which has its pose set. Returns ACTOR_NONE if the world is full.
ActorId world_spawn_actor(World *world, const Actor *actor);
// With ACTOR_DESTROYED alone as its flags, this destroys it.
void world_restyle_actor(World *world, ActorId id, Material material, uint32_t flags);
// Takes the colour and the light's settings from a changed copy of the actor, if they differ.
void world_set_actor_light(World *world, const Actor *changed);
void world_set_actor_animation(World *world, ActorId id, Animation animation);
// It is sent and stored with the pose. Setting the one that the actor has costs nothing.
void world_set_actor_posture(World *world, ActorId id, Posture posture);

// Adds to this step's action, within an action's limits. It is for listeners of on_tick.
void world_steer_pawn(World *world, PawnId id, const Action *extra);
void world_place_pawn(World *world, PawnId id, const PawnState *state);
void world_reward_pawn(World *world, PawnId id, double reward);
void world_set_team(World *world, PawnId id, int32_t team);
void world_set_health(World *world, PawnId id, int32_t health);

// Copies the texts. on_script_event gets it at the end of this step, or of the next if none is
// under way.
void world_record_event(World *world, PawnId pawn, const char *name, const char *data);
// The same, in the shooter's episode, linked to the shot and its victim.
void world_record_shot_event(World *world, PawnId shooter, int32_t shot_id, PawnId victim,
                             const char *name, const char *data);

// The frame that a change made now belongs to.
static inline int32_t world_frame_of_change(const World *world)
{
    return world->frame + !world->is_stepping;
}

// Returns NULL if the actor is as it was built.
const MovedActor *world_find_moved(const World *world, ActorId id);
// The actor as it is now, with its body if that has changed after `since_frame`.
ActorSnapshot world_actor_snapshot(const World *world, const MovedActor *moved,
                                   int32_t since_frame);

// Replaces the snapshot's contents with every present pawn, and the actors that have changed after
// `since_frame`. With -1 that is all that differs from the scene as it was built. If
// actors that were destroyed after it have been removed, the snapshot is a complete one instead.
void world_snapshot(const World *world, int32_t since_frame, Snapshot *snapshot);
// The same, with the viewer in it even if it waits, and the other pawns as they are seen.
void world_snapshot_for(const World *world, PawnId viewer, int32_t since_frame, Snapshot *snapshot);

// Reaching the goal, falling, or running out of time.
void world_standard_end_rule(void *unused, EndQuery *verdict);
