#include "common/store/match_writer.h"

#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/scene/scene.h"
#include "common/store/match_writer.sql.h"
#include "common/store/reader.h"
#include "common/store/stored_rows.h"

// A match's own segment, and how far its rows reach. An end is 0 if there are none.
typedef struct MatchState {
    char match_id[ID_SIZE], parent_match_id[ID_SIZE];
    int64_t match_key;
    int32_t own_actors_end, own_actions_end;
    int32_t actors_end, actions_end; // of what it shares
    Interleaving interleaving;       // in world frames
} MatchState;

static const Field STATE_FIELDS[] = {
    FIELD(MatchState, match_id),
    FIELD(MatchState, parent_match_id),
    FIELD(MatchState, match_key),
    FIELD(MatchState, own_actors_end, .nullable = true),
    FIELD(MatchState, own_actions_end, .nullable = true),
    FIELD_AS("shared_actors_end", MatchState, actors_end, .nullable = true),
    FIELD_AS("shared_actions_end", MatchState, actions_end, .nullable = true),
    {0},
};

bool match_writer_prepare(MatchWriter *writer, sqlite3 *database, Error *error)
{
    writer->database = database;
    const StatementSpec statements[] = {
        {&writer->select_segment, SQL_SELECT_OWN_SEGMENT, STATE_FIELDS},
        {&writer->insert_segment, SQL_INSERT_OWN_SEGMENT, STATE_FIELDS},
        {&writer->select_name, SQL_SELECT_ACTOR_NAME, ACTOR_FIELDS},
        {&writer->insert_name, SQL_INSERT_ACTOR_NAME, ACTOR_FIELDS},
        {&writer->select_style, SQL_SELECT_STYLE_IS_SAME, ACTOR_FIELDS},
        {&writer->select_last_style, SQL_SELECT_LAST_STYLE, ACTOR_FIELDS},
        {&writer->insert_style, SQL_INSERT_STYLE, ACTOR_FIELDS},
        {&writer->insert_pose, SQL_INSERT_POSE, ACTOR_FIELDS},
        {&writer->insert_velocity, SQL_INSERT_VELOCITY, ACTOR_FIELDS},
        {&writer->insert_pose_range, SQL_INSERT_POSE_RANGE, ACTOR_FIELDS},
        {&writer->insert_action, SQL_INSERT_ACTION, ACTION_FIELDS},
    };
    return statements_prepare(statements, COUNT_OF(statements), database, error) &&
           span_writer_prepare(&writer->pose_spans, database, "pose_spans", error) &&
           span_writer_prepare(&writer->action_spans, database, "action_spans", error) &&
           keyframe_writer_prepare(&writer->keyframes, database, error);
}

// Leaves `match_key` 0 if the match has no segment of its own.
static bool read_state(MatchWriter *writer, MatchState *match, Error *error)
{
    statement_bind(&writer->select_segment, match);
    statement_next(&writer->select_segment, match, error);
    sqlite3_reset(writer->select_segment.handle);
    return error->kind == ERROR_NONE;
}

static bool create_segment(MatchWriter *writer, MatchState *match, Error *error)
{
    return statement_run(&writer->insert_segment, match, error) && read_state(writer, match, error);
}

// Sharing

// Leaves `parent` zeroed if the store has no such episode.
static bool read_parent(sqlite3 *database, const EpisodeRow *episode, EpisodeRow *parent,
                        Error *error)
{
    *parent = (EpisodeRow){0};
    return reader_episode(database, episode->parent_episode_id, parent, error) ||
           error->kind == ERROR_INPUT;
}

static bool share_segments(MatchWriter *writer, MatchState *match, const EpisodeRow *parent,
                           int32_t actors_end, int32_t actions_end, Error *error)
{
    TEXT_COPY(match->parent_match_id, parent->match_id);
    MatchState wanted = *match;
    wanted.actors_end = actors_end;
    wanted.actions_end = actions_end;
    return sql_run(writer->database, SQL_SHARE_SEGMENTS, STATE_FIELDS, &wanted, error) &&
           read_state(writer, match, error);
}

bool match_writer_inherit(MatchWriter *writer, const EpisodeRow *episode, int32_t end_frame,
                          Error *error)
{
    MatchState match = {0};
    TEXT_COPY(match.match_id, episode->match_id);
    if (!read_state(writer, &match, error) || match.match_key)
        return error->kind == ERROR_NONE;
    EpisodeRow parent;
    if (!read_parent(writer->database, episode, &parent, error))
        return false;
    if (!parent.episode_key)
        return error_failed(error, "%s has been deleted meanwhile", episode->parent_episode_id);
    return create_segment(writer, &match, error) &&
           share_segments(writer, &match, &parent, end_frame, end_frame, error);
}

// The rows of one table, each of which begins with its world frame.
typedef struct TableRows {
    const char *items;
    size_t count, row_size;
    const Field *fields;
} TableRows;

static TableRows table_rows(const RowBatch *rows, MatchTables table)
{
    return table == MATCH_ACTORS
               ? (TableRows){(const char *)rows->actors.items, rows->actors.count, sizeof(ActorRow),
                             ACTOR_FIELDS}
               : (TableRows){(const char *)rows->actions.items, rows->actions.count,
                             sizeof(ActionRow), ACTION_FIELDS};
}

static const int32_t *row_at(TableRows rows, size_t index)
{
    return (const void *)(rows.items + index * rows.row_size);
}

// Moves `end` past the frames in which the parent has just the same rows. One whose rows cannot be
// read shares no more.
static void extend_while_same(RowSource *parent, MatchTables table, const RowBatch *batch,
                              int32_t *end)
{
    TableRows ours = table_rows(batch, table);
    size_t next = rows_lower_bound(ours.items, ours.count, ours.row_size, *end);
    RowBatch chunk = {0};
    int32_t read_end = *end, last_frame = 0;
    for (bool is_same = true; is_same && next < ours.count;) {
        FrameRange range = {read_end, *row_at(ours, ours.count - 1) + 1};
        row_batch_clear(&chunk);
        is_same = parent->ops->read_match(parent, table, &range, &chunk, &(Error){0});
        TableRows theirs = table_rows(&chunk, table);
        for (size_t i = 0; is_same && i < theirs.count; i++, next++) {
            const int32_t *row = row_at(theirs, i);
            is_same = next < ours.count && fields_are_equal(ours.fields, row_at(ours, next), row);
            last_frame = *row;
            if (is_same && (i + 1 == theirs.count || *row_at(theirs, i + 1) > last_frame) &&
                (next + 1 == ours.count || *row_at(ours, next + 1) > last_frame))
                *end = last_frame + 1;
        }
        is_same = is_same && (next == ours.count || *row_at(ours, next) >= range.end);
        read_end = range.end;
    }
    row_batch_free(&chunk);
}

static bool share_with_parent(MatchWriter *writer, const EpisodeRow *episode, MatchState *match,
                              const RowBatch *rows, Error *error)
{
    bool may_share_actors = !match->own_actors_end && rows->actors.count > 0;
    bool may_share_actions = !match->own_actions_end && rows->actions.count > 0;
    EpisodeRow parent;
    // A parent that cannot be read is no reason to lose the branch.
    if (!episode_is_branch(episode) || !(may_share_actors || may_share_actions) ||
        !reader_episode(writer->database, episode->parent_episode_id, &parent, &(Error){0}) ||
        !text_equal(parent.scene_hash, episode->scene_hash))
        return true;
    ConnectionPool *pool = connection_pool_wrap(writer->database);
    RowSource *source = stored_rows_open(pool, &parent);
    int32_t actors_end = match->actors_end, actions_end = match->actions_end;
    if (may_share_actors)
        extend_while_same(source, MATCH_ACTORS, rows, &actors_end);
    if (may_share_actions)
        extend_while_same(source, MATCH_ACTIONS, rows, &actions_end);
    source->ops->close(source);
    connection_pool_release(pool);
    return (actors_end == match->actors_end && actions_end == match->actions_end) ||
           share_segments(writer, match, &parent, actors_end, actions_end, error);
}

// Its own rows

// Gives the first column of the first result, or -1 if there is none.
static bool query_number(Statement *query, const ActorRow *row, int64_t *number, Error *error)
{
    statement_bind(query, row);
    *number =
        sqlite3_step(query->handle) == SQLITE_ROW ? sqlite3_column_int64(query->handle, 0) : -1;
    return sqlite3_reset(query->handle) == SQLITE_OK ||
           sql_failed(sqlite3_db_handle(query->handle), error);
}

// By id: an earlier row of the batch that has the actor's stored name.
typedef struct NameCache {
    const ActorRow *rows[1024];
} NameCache;

static bool store_name(MatchWriter *writer, NameCache *cache, const ActorRow *row, bool *is_renamed,
                       Error *error)
{
    const ActorRow **known = &cache->rows[(uint32_t)row->change.id % COUNT_OF(cache->rows)];
    int64_t is_same = *known && (*known)->change.id == row->change.id &&
                      text_equal((*known)->change.body.name, row->change.body.name);
    if (!is_same && !query_number(&writer->select_name, row, &is_same, error))
        return false;
    *is_renamed = is_same == 0;
    *known = *is_renamed ? NULL : row;
    return is_same >= 0 || statement_run(&writer->insert_name, row, error);
}

static bool playback_is_zero(const ClipPlayback *playback)
{
    return !playback->clip && !playback->start_frame && playback->speed == 0 && !playback->loops &&
           playback->offset_s == 0;
}

static bool needs_style(const ActorSnapshot *change)
{
    const ActorBody *body = &change->body;
    Vec3 scale = change->pose.scale, size_cm = body->size_cm;
    return scale.x != 1 || scale.y != 1 || scale.z != 1 || body->mesh[0] || body->texture[0] ||
           size_cm.x != 0 || size_cm.y != 0 || size_cm.z != 0 || body->flags || body->rgb ||
           body->checker_cm != 0 || body->texture_cm != 0 || body->emissive_rgb ||
           body->class_name[0] || body->light.intensity != 0 || body->light.radius_cm != 0 ||
           body->light.angle_deg != 0 || !playback_is_zero(&body->animation.current) ||
           !playback_is_zero(&body->animation.previous) || body->animation.fade_frames;
}

static uint64_t hash_style(int64_t match_key, const ActorSnapshot *change)
{
    const ActorBody *body = &change->body;
    Hasher hasher = {.seed = (uint64_t)match_key};
    hasher_add_vec3(&hasher, change->pose.scale);
    hasher_add_vec3(&hasher, body->size_cm);
    hasher_add_text(&hasher, body->mesh);
    hasher_add_text(&hasher, body->texture);
    hasher_add(&hasher, (uint64_t)(uint32_t)body->flags << 32 | (uint32_t)body->rgb);
    hasher_add_double(&hasher, body->checker_cm);
    hasher_add_double(&hasher, body->texture_cm);
    hasher_add_text(&hasher, body->class_name);
    hasher_add_vec3(&hasher,
                    (Vec3){body->light.intensity, body->light.radius_cm, body->light.angle_deg});
    hasher_add_vec3(&hasher, (Vec3){body->emissive_rgb, body->animation.current.clip,
                                    body->animation.current.start_frame});
    return hasher_finish(&hasher);
}

// Finds the row's style among the match's, or adds it.
static bool store_style(MatchWriter *writer, int64_t match_key, const ActorRow *row,
                        bool is_renamed, int32_t *style, Error *error)
{
    int32_t *cached = &writer->style_cache[hash_style(match_key, &row->change) % STYLE_CACHE_SIZE];
    int64_t found, last;
    statement_set(&writer->select_style, "$style", *cached);
    statement_set(&writer->select_style, "$is_renamed", is_renamed);
    if (!query_number(&writer->select_style, row, &found, error))
        return false;
    if (found < 0) {
        if (!query_number(&writer->select_last_style, row, &last, error))
            return false;
        *cached = (int32_t)(last + 1);
        statement_set(&writer->insert_style, "$style", *cached);
        statement_set(&writer->insert_style, "$is_renamed", is_renamed);
    }
    *style = *cached;
    return found >= 0 || statement_run(&writer->insert_style, row, error);
}

static bool has_velocity(const ActorRow *row)
{
    Vec3 linear = row->velocity.linear_cm_s, angular = row->velocity.angular_deg_s;
    return linear.x != 0 || linear.y != 0 || linear.z != 0 || angular.x != 0 || angular.y != 0 ||
           angular.z != 0;
}

// See the table actor_velocities. The check keeps the products finite, and so exact.
static bool insert_moving_pose(MatchWriter *writer, ActorRow row, Error *error)
{
    Pose *pose = &row.change.pose;
    BodyVelocity *velocity = &row.velocity;
    if (!pose_is_valid(pose) || !lengths_are_valid(velocity->linear_cm_s) ||
        !lengths_are_valid(velocity->angular_deg_s))
        return error_input(error, "actor %d has an impossible pose or velocity at world frame %d",
                           row.change.id, row.world_frame);
    Quat turn = pose->rotation;
    pose->location_cm = vec3_scale(pose->location_cm, BODY_STEPS_PER_CM);
    pose->rotation = (Quat){turn.x * BODY_ROTATION_STEPS, turn.y * BODY_ROTATION_STEPS,
                            turn.z * BODY_ROTATION_STEPS, turn.w * BODY_ROTATION_STEPS};
    velocity->linear_cm_s = vec3_scale(velocity->linear_cm_s, BODY_VELOCITY_STEPS);
    velocity->angular_deg_s = vec3_scale(velocity->angular_deg_s, BODY_VELOCITY_STEPS);
    return statement_run(&writer->insert_pose, &row, error) &&
           statement_run(&writer->insert_velocity, &row, error);
}

static bool insert_pose(MatchWriter *writer, NameCache *names, int64_t match_key,
                        const ActorRow *row, Error *error)
{
    bool is_renamed;
    int32_t style = 0;
    if (!store_name(writer, names, row, &is_renamed, error) ||
        ((is_renamed || needs_style(&row->change)) &&
         !store_style(writer, match_key, row, is_renamed, &style, error)))
        return false;
    statement_set(&writer->insert_pose, "$style", style);
    return has_velocity(row) ? insert_moving_pose(writer, *row, error)
                             : statement_run(&writer->insert_pose, row, error);
}

static bool insert_actors(MatchWriter *writer, const EpisodeRow *episode, const MatchState *match,
                          const ActorRows *rows, Error *error)
{
    size_t first = ROWS_LOWER_BOUND(rows, MAX(match->own_actors_end, match->actors_end));
    if (first == rows->count)
        return true;
    Statement *const keyed[] = {&writer->select_name, &writer->insert_name, &writer->select_style,
                                &writer->select_last_style, &writer->insert_style};
    for (size_t i = 0; i < COUNT_OF(keyed); i++)
        statement_set(keyed[i], "$match", match->match_key);
    RowSpan span;
    if (!span_writer_extend(&writer->pose_spans, match->match_key,
                            rows->items[rows->count - 1].world_frame + 1, match->interleaving,
                            &span, error))
        return false;
    NameCache names = {0};
    for (size_t i = first; i < rows->count; i++) {
        const ActorRow *row = &rows->items[i];
        if (!insert_pose(writer, &names, match->match_key, row, error))
            return false;
        if (i + 1 < rows->count && row[1].world_frame == row->world_frame)
            continue;
        statement_set(&writer->insert_pose_range, "$row_key",
                      row_span_key(&span, row->world_frame));
        statement_set(&writer->insert_pose_range, "$count", (int64_t)(i + 1 - first));
        if (!statement_run(&writer->insert_pose_range, row, error))
            return false;
        first = i + 1;
    }
    return keyframe_writer_update(&writer->keyframes, episode->match_id, match->match_key, error);
}

static bool insert_actions(MatchWriter *writer, const MatchState *match, const RowBatch *rows,
                           Error *error)
{
    size_t first =
        ROWS_LOWER_BOUND(&rows->actions, MAX(match->own_actions_end, match->actions_end));
    if (first == rows->actions.count)
        return true;
    const ActionRow *last = &rows->actions.items[rows->actions.count - 1];
    RowSpan span;
    if (!span_writer_extend(&writer->action_spans, match->match_key, last->world_frame + 1,
                            match->interleaving, &span, error))
        return false;
    for (const ActionRow *row = &rows->actions.items[first]; row <= last; row++) {
        statement_set(&writer->insert_action, "$row_key", row_span_key(&span, row->world_frame));
        if (!statement_run(&writer->insert_action, row, error))
            return false;
    }
    return true;
}

bool match_writer_append(MatchWriter *writer, const EpisodeRow *episode, const RowBatch *rows,
                         Interleaving interleaving, Error *error)
{
    if (rows->actors.count == 0 && rows->actions.count == 0)
        return true;
    if ((rows->actors.count > 0 && rows->actors.items[0].world_frame < 0) ||
        (rows->actions.count > 0 && rows->actions.items[0].world_frame < 0))
        return error_failed(error, "its match has rows before frame 0");
    interleaving.tick_offset -= episode->first_world_frame;
    MatchState match = {.interleaving = interleaving};
    TEXT_COPY(match.match_id, episode->match_id);
    return read_state(writer, &match, error) &&
           (match.match_key || create_segment(writer, &match, error)) &&
           share_with_parent(writer, episode, &match, rows, error) &&
           insert_actors(writer, episode, &match, &rows->actors, error) &&
           insert_actions(writer, &match, rows, error);
}
