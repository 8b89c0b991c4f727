#include "server/session/branch.h"

#include "common/base/text.h"
#include "proto/messages/mover_history.h"
#include "server/core/replay_verifier.h"
#include "server/session/mover_watch.h"

// Each holds windows of its record, and keeps the loop busy, until it is handed over.
#define CATCHING_UP_MAX 16

typedef struct Branch {
    BranchQueue *queue;
    Link link;              // among the connection's
    Link queue_link;        // among the server's, until it is started
    Connection *connection; // NULL once it has been answered, or has gone
    Join join;
    RecordJob load;
    ReplayVerifier verifier;
    Match *match;
    MoverWatch mover_watch;
    bool is_catching_up;
} Branch;

static void detach_connection(Branch *branch)
{
    list_unlink(&branch->link);
    branch->connection = NULL;
    branch->queue->catching_up -= branch->is_catching_up;
    branch->is_catching_up = false;
}

static void refuse(Branch *branch, const Refusal *refusal)
{
    if (branch->connection)
        connection_refuse_seat(branch->connection, branch->join.seat, refusal->code,
                               refusal->error.message);
    detach_connection(branch);
}

static void destroy(Branch *branch)
{
    refuse(branch, &(Refusal){"incomplete",
                              {.message = "the branch ended before it could be handed over. The "
                                          "server may be stopping, or unable to store it"}});
    list_unlink(&branch->queue_link);
    replay_verifier_free(&branch->verifier);
    mover_watch_free(&branch->mover_watch);
    record_release(branch->load.match);
    free(branch);
}

static bool explain_unread(const Branch *branch, const Error *cause, Refusal *refusal)
{
    return error_input(&refusal->error, "cannot branch from %s: %s", branch->join.from_episode_id,
                       cause->message);
}

// Catching up

static void hand_over(Branch *branch)
{
    ReplayVerifier *verifier = &branch->verifier;
    Seat *seat = verifier->seat;
    replay_verifier_stop(verifier);
    seat_delegate_remove_all(&seat->on_event, branch);
    const Error *unread = &branch->load.match->window.error;
    if (verifier->frames_played < branch->join.from_frame && unread->kind == ERROR_NONE)
        unread = &verifier->record->window.error;
    if (unread->kind != ERROR_NONE) {
        Refusal refusal = {"invalid"};
        explain_unread(branch, unread, &refusal);
        refuse(branch, &refusal);
    } else if (verifier->first_divergent_frame >= 0) {
        Refusal refusal = {"invalid"};
        DivergenceHint hint = replay_verifier_hint(verifier);
        error_set(&refusal.error, ERROR_INPUT,
                  "%s does not replay exactly: it diverges at frame %d, in %s%s%s",
                  branch->join.from_episode_id, verifier->first_divergent_frame,
                  verifier->divergent_column, hint.text[0] ? ". " : "", hint.text);
        refuse(branch, &refusal);
    }
    if (!branch->connection) {
        seat_request_end(seat, (SeatEnding){END_NONE, STATUS_INCOMPLETE});
        return;
    }
    branch->match->pace = branch->join.setup.pace;
    seat_hand_over(seat, branch->join.lead);
    Bytes movers = {0};
    mover_history_put(&movers, &branch->mover_watch.movers);
    mover_watch_free(&branch->mover_watch);
    branch->mover_watch = (MoverWatch){0};
    seat_session_create(branch->queue->sessions, seat, branch->connection, &branch->join,
                        bytes_span(&movers));
    array_free(&movers);
    detach_connection(branch);
    replay_verifier_free(verifier);
}

static void advance(Branch *branch)
{
    const ReplayVerifier *verifier = &branch->verifier;
    if (verifier->frames_played == branch->join.from_frame ||
        verifier->first_divergent_frame >= 0 || !branch->connection ||
        replay_verifier_feed(&branch->verifier) == FEED_ENDED)
        hand_over(branch);
}

static void on_record_ready(void *branch, Record *record)
{
    (void)record;
    advance(branch);
}

static void on_seat_event(void *object, const SeatEvent *event)
{
    Branch *branch = object;
    if (event->kind == SEAT_STEPPED) {
        mover_watch_update(&branch->mover_watch, branch->match->world,
                           event->seat->frame.sim_frame);
        advance(branch);
    } else if (event->kind == SEAT_ENDED) {
        seat_delegate_remove_all(&event->seat->on_event, branch);
    }
}

static void take_seat(Branch *branch, PawnId pawn)
{
    const Join *join = &branch->join;
    SeatRequest request = {
        join->setup,
        branch->connection ? branch->connection->client_name : "",
        join->from_episode_id,
        .branch_frame = join->from_frame,
        .render_version = replay_verifier_parent(&branch->verifier)->spec.render_version,
        .camera = camera_or(join->camera, replay_verifier_parent(&branch->verifier)->spec.camera)};
    if (join->repeats.frames > join->from_frame) {
        request.parent_episode_id = join->repeats.episode_id;
        request.branch_frame = join->repeats.frames;
    }
    Seat *seat = seat_create(branch->match, pawn, &request);
    replay_verifier_start(&branch->verifier, seat);
    seat_delegate_add(&seat->on_event, on_seat_event, branch);
    record_delegate_bind(&branch->verifier.record->on_ready, on_record_ready, branch);
}

static void on_recorded_pawn(void *object, const Pawn *pawn)
{
    Branch *branch = object;
    if (pawn->id != branch->match->world_runner.taken_pawn)
        return;
    if (pawn->is_waiting)
        take_seat(branch, pawn->id);
    else
        advance(branch);
}

static void on_match_closing(void *branch, Match *match)
{
    (void)match;
    destroy(branch);
}

// Starting

static bool check_parent(const Branch *branch, Refusal *refusal)
{
    const EpisodeRow *parent = replay_verifier_parent(&branch->verifier);
    const Connection *connection = branch->connection;
    if (!connection->may_watch && !text_equal(parent->client_name, connection->client_name)) {
        refusal->code = "forbidden";
        return error_failed(&refusal->error, "this invite may branch only from its own episodes. "
                                             "Ask for one made with: simtrace invite --watch");
    }
    // One that was cut short can be carried on from its very end.
    int32_t last = parent->frame_count - end_reason_is_natural(parent->ending.reason);
    return (branch->join.from_frame >= 0 && branch->join.from_frame <= last) ||
           error_input(&refusal->error,
                       "%s has %d frames, so a branch can start from 0 to %d, and not at %d",
                       parent->episode_id, parent->frame_count, last, branch->join.from_frame);
}

static bool build_match(Branch *branch, Refusal *refusal)
{
    EpisodeSetup *setup = &branch->join.setup;
    if (!user_has_room(branch->connection->user, refusal) ||
        !admission_check(branch->queue->admission, setup, branch->join.capture, refusal))
        return false;
    if (branch->load.error.kind != ERROR_NONE)
        return explain_unread(branch, &branch->load.error, refusal);
    if (!check_parent(branch, refusal) ||
        !replay_verifier_prepare(&branch->verifier, &refusal->error))
        return false;
    const EpisodeSetup *parents = &replay_verifier_parent(&branch->verifier)->setup;
    TEXT_COPY(setup->scenario, parents->scenario);
    TEXT_COPY(setup->params, parents->params);
    setup->seed = parents->seed;
    WorldDef world_def = {NULL, branch->load.match, setup->seed, setup->params,
                          replay_verifier_parent(&branch->verifier)->spec.sim_version};
    branch->match =
        match_create(branch->queue->admission->matches, &world_def, PACE_LOCKSTEP, &refusal->error);
    return branch->match != NULL;
}

static void on_loaded(void *object, RecordJob *job)
{
    Branch *branch = object;
    branch->verifier.record = job->episode;
    Refusal refusal = {"invalid"};
    if (!branch->connection || !build_match(branch, &refusal)) {
        refuse(branch, &refusal);
        destroy(branch);
        return;
    }
    Match *match = branch->match;
    list_append(&match->records, &branch->verifier.record->link);
    WorldRunner *world_runner = &match->world_runner;
    world_runner->taken_pawn = replay_verifier_parent(&branch->verifier)->pawn;
    match->first_seat_frame = world_runner_entry_frame(world_runner, world_runner->taken_pawn);
    match_delegate_bind(&match->on_closing, on_match_closing, branch);
    recorded_pawn_delegate_bind(&world_runner->on_recorded_pawn, on_recorded_pawn, branch);
    if (!world_runner->is_shared) {
        take_seat(branch, world_spawn_pawn(match->world));
        advance(branch);
    }
    match_wake(match);
}

void branch_queue_add(BranchQueue *queue, Connection *connection, const Join *join)
{
    Branch *branch = memory_new(1, sizeof *branch);
    branch->queue = queue;
    branch->connection = connection;
    branch->join = *join;
    list_append(&connection->branches, &branch->link);
    list_append(&branch->queue->waiting, &branch->queue_link);
}

void branch_queue_update(BranchQueue *queue)
{
    while (queue->waiting.count > 0 && queue->catching_up < CATCHING_UP_MAX) {
        Branch *branch = LIST_ITEM(list_pop(&queue->waiting), Branch, queue_link);
        branch->is_catching_up = true;
        queue->catching_up++;
        branch->load.episode_id = branch->join.from_episode_id;
        record_job_delegate_bind(&branch->load.on_done, on_loaded, branch);
        queue->admission->io->load_record(queue->admission->io->context, &branch->load);
    }
}

bool branch_is_pending(const Connection *connection, SeatNumber number)
{
    list_for_each (branch, &connection->branches, Branch, link)
        if (branch->join.seat == number)
            return true;
    return false;
}

void branch_abandon_all(Connection *connection)
{
    list_for_each (branch, &connection->branches, Branch, link) {
        list_unlink(&branch->link);
        branch->connection = NULL;
        if (!branch->is_catching_up)
            destroy(branch);
    }
}
