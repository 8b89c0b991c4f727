#include "common/store/keyframe_writer.h"

#include "common/base/text.h"
#include "common/codec/scene_codec.h"
#include "common/store/keyframe_writer.sql.h"

// A seek reads a keyframe and the rows after it, so the next is due once those are as many as its
// own. The other two terms keep keyframes to a few bytes for each row.
#define SPACING_MIN_POSES 192
#define SPACING_POSES_PER_RUN 8

// A match's last keyframe, and what has come since.
typedef struct Backlog {
    char match_id[ID_SIZE];
    int64_t match_key, keyframe_key;
    int64_t keyframe; // its frame, or -1
    int64_t poses, runs, later_poses;
} Backlog;

static const Field BACKLOG_FIELDS[] = {
    FIELD(Backlog, match_id),     FIELD(Backlog, match_key),
    FIELD(Backlog, keyframe_key), FIELD(Backlog, keyframe),
    FIELD(Backlog, poses),        FIELD(Backlog, runs),
    FIELD(Backlog, later_poses),  {0},
};

// Poses of one frame with consecutive keys.
typedef struct PoseRun {
    int64_t pose_match_key, pose_frame, first_pose, pose_count;
} PoseRun;

static const Field RUN_FIELDS[] = {
    FIELD(PoseRun, pose_match_key),
    FIELD(PoseRun, pose_frame),
    FIELD(PoseRun, first_pose),
    FIELD(PoseRun, pose_count),
    {0},
};

// Each run has one pose, or none if the actor has had no body.
typedef struct LiveActor {
    ActorId id;
    PoseRun latest, body;
} LiveActor;

typedef struct Builder {
    Array(LiveActor) actors; // by rising id
    int32_t built_actors;
    Array(PoseRun) runs;
} Builder;

bool keyframe_writer_prepare(KeyframeWriter *writer, sqlite3 *database, Error *error)
{
    const StatementSpec statements[] = {
        {&writer->select_backlog, SQL_SELECT_KEYFRAME_BACKLOG, BACKLOG_FIELDS},
        {&writer->select_scene, SQL_SELECT_MATCH_SCENE, BACKLOG_FIELDS},
        {&writer->select_keyframe_poses, SQL_SELECT_KEYFRAME_POSES, BACKLOG_FIELDS},
        {&writer->select_later_poses, SQL_SELECT_LATER_POSES, BACKLOG_FIELDS},
        {&writer->insert_run, SQL_INSERT_KEYFRAME_RUN, RUN_FIELDS},
    };
    return statements_prepare(statements, COUNT_OF(statements), database, error);
}

static bool is_due(const Backlog *backlog)
{
    return backlog->later_poses >=
           MAX(SPACING_MIN_POSES, backlog->poses + SPACING_POSES_PER_RUN * backlog->runs);
}

// Takes in the query's current row, by the rule of keyframe_add.
static void add_pose(Builder *builder, sqlite3_stmt *query)
{
    PoseRun pose = {sqlite3_column_int64(query, 0), sqlite3_column_int64(query, 1),
                    sqlite3_column_int64(query, 2), 1};
    ActorId id = sqlite3_column_int(query, 3);
    int64_t flags = sqlite3_column_int64(query, 4);
    size_t at = array_lower_bound(&builder->actors, id, id), after = builder->actors.count - at;
    if (after == 0 || builder->actors.items[at].id != id) {
        array_reserve(&builder->actors, 1);
        LiveActor *place = &builder->actors.items[at];
        memmove(place + 1, place, after++ * sizeof *place);
        *place = (LiveActor){id};
        builder->actors.count++;
    }
    LiveActor *actor = &builder->actors.items[at];
    actor->latest = pose;
    if (flags < 0)
        return;
    actor->body = pose;
    if (flags & ACTOR_DESTROYED && id >= builder->built_actors) {
        memmove(actor, actor + 1, (after - 1) * sizeof *actor);
        builder->actors.count--;
    }
}

static int compare_runs(const void *a, const void *b)
{
    int64_t first = ((const PoseRun *)a)->first_pose, second = ((const PoseRun *)b)->first_pose;
    return (first > second) - (first < second);
}

// Returns how many poses the runs have. There is always a run.
static int64_t collect_runs(Builder *builder)
{
    builder->runs.count = 0;
    array_for_each (actor, &builder->actors) {
        array_push(&builder->runs, actor->latest);
        if (actor->body.pose_count && actor->body.first_pose != actor->latest.first_pose)
            array_push(&builder->runs, actor->body);
    }
    size_t poses = builder->runs.count;
    if (poses == 0)
        array_push(&builder->runs, (PoseRun){0});
    PoseRun *runs = builder->runs.items, *last = runs;
    qsort(runs, poses, sizeof *runs, compare_runs);
    for (size_t i = 1; i < poses; i++) {
        if (runs[i].pose_frame == last->pose_frame &&
            runs[i].first_pose == last->first_pose + last->pose_count)
            last->pose_count++;
        else
            *++last = runs[i];
    }
    builder->runs.count = (size_t)(last - runs) + 1;
    return (int64_t)poses;
}

static bool insert_keyframe(KeyframeWriter *writer, Builder *builder, int64_t frame,
                            Backlog *backlog, Error *error)
{
    backlog->poses = collect_runs(builder);
    backlog->runs = (int64_t)builder->runs.count;
    backlog->later_poses = 0;
    statement_set(&writer->insert_run, "$match", backlog->match_key);
    statement_set(&writer->insert_run, "$frame", frame);
    array_for_each (run, &builder->runs)
        if (!statement_run(&writer->insert_run, run, error))
            return false;
    return true;
}

static bool has_succeeded(Statement *query, Error *error)
{
    return sqlite3_reset(query->handle) == SQLITE_OK ||
           sql_failed(sqlite3_db_handle(query->handle), error);
}

static bool add_keyframes(KeyframeWriter *writer, Builder *builder, Backlog *backlog, Error *error)
{
    sqlite3_stmt *query = writer->select_keyframe_poses.handle;
    statement_bind(&writer->select_keyframe_poses, backlog);
    while (sqlite3_step(query) == SQLITE_ROW)
        add_pose(builder, query);
    if (!has_succeeded(&writer->select_keyframe_poses, error))
        return false;

    query = writer->select_later_poses.handle;
    statement_bind(&writer->select_later_poses, backlog);
    backlog->later_poses = 0;
    bool ok = true;
    for (bool has_row = sqlite3_step(query) == SQLITE_ROW; ok && has_row;) {
        bool is_own = sqlite3_column_int64(query, 0) == backlog->match_key;
        int64_t frame = sqlite3_column_int64(query, 1);
        add_pose(builder, query);
        backlog->later_poses++;
        has_row = sqlite3_step(query) == SQLITE_ROW;
        if (is_own && is_due(backlog) && (!has_row || sqlite3_column_int64(query, 1) != frame))
            ok = insert_keyframe(writer, builder, frame, backlog, error);
    }
    return has_succeeded(&writer->select_later_poses, error) && ok;
}

bool keyframe_writer_update(KeyframeWriter *writer, const char *match_id, int64_t match_key,
                            Error *error)
{
    Backlog backlog = {.match_key = match_key};
    TEXT_COPY(backlog.match_id, match_id);
    statement_bind(&writer->select_backlog, &backlog);
    if (!statement_next(&writer->select_backlog, &backlog, error) ||
        !has_succeeded(&writer->select_backlog, error))
        return false;
    if (!is_due(&backlog))
        return true;

    Builder builder = {0};
    sqlite3_stmt *scene = writer->select_scene.handle;
    statement_bind(&writer->select_scene, &backlog);
    Span bytes = writer->scene;
    if (bytes.size == 0 && sqlite3_step(scene) == SQLITE_ROW) {
        bytes.data = sqlite3_column_blob(scene, 0);
        bytes.size = (size_t)sqlite3_column_bytes(scene, 0);
    }
    bool has_scene = bytes.size > 0;
    builder.built_actors = has_scene ? scene_count_actors(bytes) : 0;
    bool ok = has_succeeded(&writer->select_scene, error) &&
              (!has_scene || add_keyframes(writer, &builder, &backlog, error));
    array_free(&builder.actors);
    array_free(&builder.runs);
    return ok;
}

bool keyframes_update_all(sqlite3 *database, Error *error)
{
    KeyframeWriter writer = {0};
    Statement matches = {0};
    bool ok = keyframe_writer_prepare(&writer, database, error) &&
              statement_prepare(&matches, database, SQL_SELECT_OWN_SEGMENTS, BACKLOG_FIELDS, error);
    for (Backlog match; ok && statement_next(&matches, &match, error);)
        ok = keyframe_writer_update(&writer, match.match_id, match.match_key, error);
    Statement *const statements[] = {&matches,
                                     &writer.select_backlog,
                                     &writer.select_scene,
                                     &writer.select_keyframe_poses,
                                     &writer.select_later_poses,
                                     &writer.insert_run};
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        statement_finalize(statements[i]);
    return ok && error->kind == ERROR_NONE;
}
