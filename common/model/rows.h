// The store's rows as structs, each with the table that names its columns. docs/reference/store.md
// says what the columns mean.
#pragma once

#include "common/base/field.h"
#include "common/model/action.h"
#include "common/model/actor.h"
#include "common/model/end_reason.h"
#include "common/model/episode_spec.h"
#include "common/model/pawn.h"

// Buffer sizes, with the terminator.
#define ID_SIZE 72
#define NAME_SIZE 65
#define TAG_SIZE 129
#define SETTINGS_SIZE 513
#define COMPLETION_CODE_SIZE 16

typedef enum Mode {
    MODE_BOT,
    MODE_HUMAN,
    MODE_INPUT_REPLAY,
} Mode;

typedef enum Pace {
    PACE_LOCKSTEP,
    PACE_REALTIME,
} Pace;

typedef enum Status {
    STATUS_RECORDING,
    STATUS_COMPLETE,
    STATUS_INCOMPLETE,
} Status;

extern const char *const MODE_NAMES[], *const PACE_NAMES[], *const STATUS_NAMES[];

// All zero means no images.
typedef struct CaptureSettings {
    int32_t width, height;
    int32_t every; // frames from one image to the next
} CaptureSettings;

// What a client chooses about an episode.
typedef struct EpisodeSetup {
    char scenario[NAME_SIZE];
    char params[SETTINGS_SIZE]; // for the scenario, as a JSON object
    int64_t seed;
    char match_name[NAME_SIZE]; // empty unless clients met by it
    Mode mode;
    Pace pace;
    char tag[TAG_SIZE];
    char settings[SETTINGS_SIZE]; // a JSON object
    CaptureSettings capture;
} EpisodeSetup;

// How far a participant has come. The last two are of the round that is next.
typedef struct StudyProgress {
    int32_t rounds_done; // with the practice rounds
    int32_t attempts, retries_used;
} StudyProgress;

// An episode's place in a study. It is all zero outside one.
typedef struct StudyRound {
    char study[NAME_SIZE];
    int32_t number; // from 1, among the practice rounds or the real ones
    bool practice;
    int32_t attempt;
    bool counted;                      // it closed a real round
    StudyProgress progress_once_saved; // only while it is being recorded
} StudyRound;

typedef struct EpisodeRow {
    int64_t episode_key; // 0 until the row is stored
    char episode_id[ID_SIZE];
    EpisodeSetup setup;
    char client_name[NAME_SIZE];
    char course_hash[NAME_SIZE];
    char layout_hash[NAME_SIZE]; // empty in what format 1 recorded: see episode_layout.h
    int64_t layout_seed;         // the lowest that is known to build that layout
    char scene_hash[65];
    char match_id[ID_SIZE];
    PawnId pawn;
    int32_t first_world_frame;
    int32_t team;
    char parent_episode_id[ID_SIZE];
    int32_t branch_frame; // the frames before it are copies of a parent's
    char started_utc[32];
    char engine_version[TAG_SIZE];
    EpisodeSpec spec;
    char git_revision[NAME_SIZE];
    char lua_version[16]; // empty if it was not recorded
    Intrinsics intrinsics;
    PawnState start;
    StudyRound round;
    bool cuts_recorded; // its frames' `cut`, `steered` and `applied`. Otherwise readers infer them.

    Status status;
    Ending ending;
    int32_t frame_count, filled_frames;
    int32_t capture_frames, capture_dropped;
    int32_t shots_fired, shots_hit;
    int32_t script_errors;
    double total_reward;
    int64_t image_bytes;
} EpisodeRow;

// A foreign episode came from another engine. It has no scene, state hashes, pixel hashes or
// reward, so it can be queried and trained on, but neither replayed exactly nor drawn.
static inline bool episode_is_foreign(const EpisodeRow *episode)
{
    return episode->spec.sim_version == 0;
}

// False for a column that is newer than the episode, which must not be compared with a replay's.
static inline bool episode_has_column(const EpisodeRow *episode, const Field *field)
{
    return episode->spec.sim_version >= field->since_sim_version;
}

static inline bool episode_is_branch(const EpisodeRow *episode)
{
    return episode->parent_episode_id[0] && episode->setup.mode != MODE_INPUT_REPLAY;
}

typedef struct FrameRow {
    int32_t sim_frame;
    Action action;
    int32_t seen_world_frame, rewind_frames;
    int32_t health;
    bool filled, collision;
    bool cut;       // the pawn was teleported
    bool steered;   // a script added to `action`
    Action applied; // zero unless steered: see frame_applied_number
    PawnState state;
    double roll_deg; // our pawns never roll
    Vec3 goal_relative_cm;
    double reward;
    double frame_time_ms;
    uint64_t state_hash;
    // Unreal records doubles. Where `action` has had to round one, this is it. Otherwise it is 0.
    double unrounded_axes[ACTION_AXES];
} FrameRow;

// One number of the frame's action, exactly as it was recorded. See action_number.
double frame_action_number(const FrameRow *frame, int index);
void frame_set_axis(FrameRow *frame, int axis, double value);
// Makes the action one that a world can apply. Returns false if an axis is NaN or infinite.
bool frame_clamp_action(FrameRow *frame);

// What the pawn obeyed: the seat's action, plus any steering.
double frame_applied_number(const FrameRow *frame, int index);
// For comparing a frame with one of an episode without `cuts_recorded`.
void frame_clear_cut_and_steering(FrameRow *frame);

// The events of a shot: fire, shot, and then hit or miss. NULL-terminated.
extern const char *const COMBAT_EVENT_NAMES[];

typedef struct EventRow {
    int32_t sim_frame, sequence;
    char event[32];
    int32_t shot_id; // -1 for none
    char target_id[ACTOR_NAME_MAX];
    const char *data; // JSON, owned by the row
    int32_t victim;   // the pawn that the shot hit, plus 1; or 0
} EventRow;

typedef struct CaptureRow {
    int32_t sim_frame;
    bool dropped;
    uint64_t pixel_hash;
    int64_t image_bytes;
} CaptureRow;

typedef struct ActorRow {
    int32_t world_frame;
    ActorSnapshot change;  // always with the actor's name
    BodyVelocity velocity; // at the end of the frame; zero unless it is a rigid body
} ActorRow;

typedef Array(ActorRow) ActorRows;

typedef enum InfluenceKind {
    INFLUENCE_FILE,   // the world asked for a file. A match's first is its scenario.
    INFLUENCE_RELOAD, // a script was saved
    INFLUENCE_HALT,   // its scripts were stopped for keeping too much memory
    INFLUENCE_JOIN,   // a pawn was added to a shared world
    INFLUENCE_ENTER,  // it began to take part
    INFLUENCE_LEAVE,  // it was ended from outside
} InfluenceKind;

// Something from outside that a world depends on, other than its pawns' actions.
typedef struct InfluenceRow {
    int32_t sequence;    // from 0 in each match
    int32_t world_frame; // in or just before which it came
    InfluenceKind kind;
    AssetRequest request;
    char asset_id[ASSET_ID_SIZE]; // empty if there is an error
    char error[256];
    PawnId pawn; // of a join, an entry or a leave
} InfluenceRow;

typedef Array(InfluenceRow) InfluenceRows;

// What one pawn of a shared world did. With these an episode replays without the others.
typedef struct ActionRow {
    int32_t world_frame;
    PawnId pawn;
    Action action;
    int32_t seen_world_frame;
} ActionRow;

extern const Field ACTION_FIELDS[], EPISODE_FIELDS[], FRAME_FIELDS[], EVENT_FIELDS[],
    CAPTURE_FIELDS[], ACTOR_FIELDS[], INFLUENCE_FIELDS[];

// Visits the plain columns of `frames`: see Field.since_sim_version.
#define for_each_plain_column(field)                              \
    for (const Field *field = FRAME_FIELDS; field->name; field++) \
        if (field->since_sim_version > 0)

typedef Array(FrameRow) FrameRows;

// Rows of one episode that are stored together or not at all.
typedef struct RowBatch {
    FrameRows frames;
    Array(EventRow) events;
    Array(CaptureRow) captures;
    ActorRows actors;
    InfluenceRows influences;
    Array(ActionRow) actions;
} RowBatch;

size_t row_batch_count(const RowBatch *batch);
// The memory that it holds.
size_t row_batch_bytes(const RowBatch *batch);
// Empties it, and keeps its memory for the next rows.
void row_batch_clear(RowBatch *batch);
void row_batch_free(RowBatch *batch);

// For an Array of rows that begin with their frame, and are in that order: the index of the first
// whose frame is not below `frame`.
#define ROWS_LOWER_BOUND(rows, frame) \
    rows_lower_bound((rows)->items, (rows)->count, sizeof *(rows)->items, frame)
size_t rows_lower_bound(const void *rows, size_t count, size_t row_size, int32_t frame);
