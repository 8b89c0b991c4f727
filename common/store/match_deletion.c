#include "common/store/match_deletion.h"

#include "common/base/text.h"
#include "common/model/rows.h"
#include "common/store/match_deletion.sql.h"
#include "common/store/statement.h"

typedef struct Segment {
    char match_id[ID_SIZE];
    int64_t match_key, actors_end, actions_end;
    int64_t world_frame, first_pose, pose_count;
    int64_t row_limit;
} Segment;

static const Field FIELDS[] = {
    FIELD(Segment, match_id),    FIELD(Segment, match_key),  FIELD(Segment, actors_end),
    FIELD(Segment, actions_end), FIELD(Segment, first_pose), FIELD(Segment, pose_count),
    FIELD(Segment, world_frame), FIELD(Segment, row_limit),  {0},
};

typedef Array(Segment) Segments;

static bool select_all(sqlite3 *database, const char *sql, const Segment *wanted, Segments *found,
                       Error *error)
{
    Statement query;
    if (statement_prepare(&query, database, sql, FIELDS, error)) {
        statement_bind(&query, wanted);
        for (Segment row = {0}; statement_next(&query, &row, error);)
            array_push(found, row);
    }
    statement_finalize(&query);
    return error->kind == ERROR_NONE;
}

static bool delete_some_poses(sqlite3 *database, const Segment *segment, int64_t *budget,
                              Error *error)
{
    Statement ranges, delete = {0}, delete_velocities = {0};
    bool ok = statement_prepare(&ranges, database, SQL_SELECT_UNSHARED_POSES, FIELDS, error) &&
              statement_prepare(&delete, database, SQL_DELETE_POSES, FIELDS, error) &&
              statement_prepare(&delete_velocities, database, SQL_DELETE_VELOCITIES, FIELDS, error);
    Segment range = *segment;
    if (ok)
        statement_bind(&ranges, segment);
    while (ok && *budget >= 0 && statement_next(&ranges, &range, error)) {
        ok = statement_run(&delete_velocities, &range, error) &&
             statement_run(&delete, &range, error);
        *budget -= sqlite3_changes(database) + 1;
    }
    statement_finalize(&ranges);
    statement_finalize(&delete);
    statement_finalize(&delete_velocities);
    if (*budget >= 0)
        range.world_frame = segment->actors_end;
    return ok && error->kind == ERROR_NONE &&
           sql_run(database, SQL_DELETE_POSE_RANGES, FIELDS, &range, error);
}

// Deletes some of the segment's rows from its ends on.
static bool trim(sqlite3 *database, Segment *segment, int64_t *budget, Error *error)
{
    if (*budget >= 0 && !delete_some_poses(database, segment, budget, error))
        return false;
    if (*budget < 0)
        return true;
    int64_t changes_before = sqlite3_total_changes64(database);
    segment->row_limit = *budget;
    Segments first = {0};
    bool ok = select_all(database, SQL_SELECT_FIRST_ACTION_TO_DELETE, segment, &first, error);
    array_for_each (found, &first)
        segment->world_frame = found->world_frame;
    array_free(&first);
    ok = ok && sql_run(database, SQL_DELETE_SOME_OF_SEGMENT, FIELDS, segment, error);
    *budget -= sqlite3_total_changes64(database) - changes_before;
    return ok;
}

bool match_delete_some(sqlite3 *database, const char *match_id, int64_t *budget, Error *error)
{
    Segment match = {0};
    TEXT_COPY(match.match_id, match_id);
    Segments segments = {0};
    bool ok = select_all(database, SQL_SELECT_SHARED_ENDS, &match, &segments, error);
    array_for_each (segment, &segments)
        ok = ok && trim(database, segment, budget, error);
    if (ok && segments.count > 0 && *budget >= 0)
        ok = sql_run(database, SQL_DELETE_SEGMENTS, FIELDS, &match, error);
    array_free(&segments);
    return ok;
}

bool match_delete_if_unused(sqlite3 *database, const char *match_id, Error *error)
{
    Segment match = {0};
    TEXT_COPY(match.match_id, match_id);
    return match_delete_some(database, match_id, &(int64_t){INT64_MAX / 2}, error) &&
           sql_run(database, SQL_DELETE_UNUSED_INFLUENCES, FIELDS, &match, error);
}

bool match_delete_all_unused(sqlite3 *database, Error *error)
{
    Segments matches = {0};
    bool ok = select_all(database, SQL_SELECT_MATCHES_WITHOUT_EPISODES, NULL, &matches, error);
    array_for_each (match, &matches)
        ok = ok && match_delete_if_unused(database, match->match_id, error);
    array_free(&matches);
    return ok;
}
