#include "common/store/fingerprint.h"

#include "common/store/statement.h"
#include "common/store/statements.sql.h"

#define ACTION_NUMBERS 6

typedef struct Fingerprint {
    Sha256 digest;
    double previous[ACTION_NUMBERS];
    int frames, changes;
} Fingerprint;

// Returns whether it needs more frames.
static bool add_action(Fingerprint *fingerprint, const RecordedAction *action)
{
    const double numbers[ACTION_NUMBERS] = {action->move_right, action->move_forward,
                                            action->look_yaw,   action->look_pitch,
                                            action->jump,       action->fire};
    bool has_changed = false;
    for (int i = 0; i < ACTION_NUMBERS; i++) {
        // As the simulation takes it. Adding 0 turns -0.0 into 0.0, as SQLite does.
        double number = (float)numbers[i] + 0.0;
        has_changed |= number != fingerprint->previous[i];
        fingerprint->previous[i] = number;
    }
    sha256_add(&fingerprint->digest,
               (Span){(const uint8_t *)fingerprint->previous, sizeof fingerprint->previous});
    fingerprint->frames++;
    fingerprint->changes += has_changed;
    return fingerprint->changes < FINGERPRINT_CHANGES;
}

static Sha256Text finish(Fingerprint *fingerprint, int64_t seed)
{
    if (fingerprint->changes < FINGERPRINT_CHANGES)
        sha256_add(&fingerprint->digest, (Span){(const uint8_t *)&seed, sizeof seed});
    return fingerprint->frames > 0 ? sha256_finish(&fingerprint->digest) : (Sha256Text){0};
}

Sha256Text fingerprint_of_frames(int64_t seed, const FrameRows *frames)
{
    Fingerprint fingerprint = {sha256_start()};
    array_for_each (frame, frames)
        if (!add_action(&fingerprint, &frame->action))
            break;
    return finish(&fingerprint, seed);
}

bool fingerprint_of_stored(sqlite3 *database, int64_t episode_key, int64_t seed, Sha256Text *result,
                           Error *error)
{
    Fingerprint fingerprint = {sha256_start()};
    Statement query;
    if (statement_prepare(&query, database, SQL_SELECT_OWN_ACTIONS, FRAME_FIELDS, error)) {
        statement_set_episode(&query, episode_key);
        for (FrameRow frame = {0}; statement_next(&query, &frame, error);)
            if (!add_action(&fingerprint, &frame.action))
                break;
    }
    statement_finalize(&query);
    *result = finish(&fingerprint, seed);
    return error->kind == ERROR_NONE;
}
