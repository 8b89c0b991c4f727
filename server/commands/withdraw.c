// `study_withdraw`. Each pass ends the participant's running episodes and erases their stored ones,
// until neither is left. A replay or a branch that starts meanwhile is found by the next pass.
#include "common/base/text.h"
#include "common/store/layout.h"
#include "common/store/staging.h"
#include "common/store/withdrawal.h"
#include "server/commands/handlers.h"

#define RETRY_MS 20
#define PASSES_MAX 1500
// Nothing else is stored during a scrub, and a realtime episode can wait only PENDING_FRAMES_MAX.
#define SCRUB_WHILE_PLAYING_MAX_BYTES (256 * 1024 * 1024)

typedef struct WithdrawJob {
    uv_timer_t timer;
    StoreJob job;
    uv_work_t removal;
    Error removal_error; // it is told at the end, so that it does not keep the rest from being done
    CommandContext *context;
    Request *request;
    Withdrawal withdrawal;
    int passes;
    bool may_scrub;
} WithdrawJob;

static void on_timer_closed(uv_handle_t *timer)
{
    WithdrawJob *task = timer->data;
    array_free(&task->withdrawal.episodes);
    free(task);
}

static void finish(WithdrawJob *task, Error *error)
{
    const Withdrawal *withdrawal = &task->withdrawal;
    if (error->kind == ERROR_NONE && !task->may_scrub) {
        error_set(error, ERROR_FAILED,
                  "the episodes of %s are deleted, but their bytes stay in " STORE_DATABASE
                  " until it is rewritten. It is so large that this could cost running episodes, "
                  "so withdraw them again when nobody is playing",
                  withdrawal->participant);
        request_fail(task->request, error);
    } else if (error->kind == ERROR_NONE) {
        request_reply(task->request,
                      json_pack("{ss sI}", "withdrawn", withdrawal->participant, "episodes_deleted",
                                (json_int_t)withdrawal->episodes.count));
    } else {
        error_set(error, ERROR_FAILED,
                  "%s, so some of the data of %s may be left. Put that right, and withdraw them "
                  "again",
                  error->message, withdrawal->participant);
        request_fail(task->request, error);
    }
    task->context->jobs_running--;
    uv_close((uv_handle_t *)&task->timer, on_timer_closed);
}

// Returns whether any of their episodes, or any that comes from one, is running or being saved.
static bool end_their_episodes(const WithdrawJob *task)
{
    bool has_any = false;
    list_for_each (seat, &task->context->server->matches.seats, Seat, set_link) {
        const EpisodeRow *episode = seat->recording ? &seat->recording->episode : NULL;
        if (episode && (text_equal(episode->client_name, task->withdrawal.participant) ||
                        withdrawal_has(&task->withdrawal, episode->parent_episode_id))) {
            seat_request_end(seat, (SeatEnding){END_NONE, STATUS_INCOMPLETE});
            has_any = true;
        }
    }
    return has_any;
}

static bool erase(sqlite3 *database, StoreJob *job, Error *error)
{
    return withdrawal_erase(database, &CONTAINER_OF(job, WithdrawJob, job)->withdrawal, error);
}

static bool scrub_if_erased(sqlite3 *database, StoreJob *job, Error *error)
{
    const WithdrawJob *task = CONTAINER_OF(job, WithdrawJob, job);
    return task->withdrawal.found > 0 || !task->may_scrub || withdrawal_scrub(database, error);
}

static bool may_scrub(const CommandContext *context)
{
    struct stat status;
    if (stat(path_join(context->store, STORE_DATABASE).text, &status) != 0 ||
        status.st_size <= (off_t)SCRUB_WHILE_PLAYING_MAX_BYTES)
        return true;
    list_for_each (seat, &context->server->matches.seats, Seat, set_link)
        if (seat->match && seat->match->pace == PACE_REALTIME)
            return false;
    return true;
}

static void start_pass(uv_timer_t *timer)
{
    WithdrawJob *task = timer->data;
    task->may_scrub = may_scrub(task->context);
    if (task->passes++ == PASSES_MAX)
        finish(task, &(Error){ERROR_FAILED, "an episode has not finished saving"});
    else if (end_their_episodes(task))
        uv_timer_start(timer, start_pass, RETRY_MS, 0);
    else
        store_writer_submit(task->context->writer, &task->job);
}

static void remove_images(uv_work_t *removal)
{
    WithdrawJob *task = CONTAINER_OF(removal, WithdrawJob, removal);
    task->removal_error = (Error){ERROR_NONE};
    trash_empty(task->withdrawal.store, NULL, &task->removal_error);
}

static void end_pass(uv_work_t *removal, int status)
{
    (void)status;
    WithdrawJob *task = CONTAINER_OF(removal, WithdrawJob, removal);
    StoreJob *job = &task->job;
    if (job->error.kind == ERROR_NONE && (end_their_episodes(task) || task->withdrawal.found))
        uv_timer_start(&task->timer, start_pass, RETRY_MS, 0);
    else
        finish(task, job->error.kind != ERROR_NONE ? &job->error : &task->removal_error);
}

static void on_erased(void *object, StoreJob *job)
{
    (void)job;
    WithdrawJob *task = object;
    uv_queue_work(task->context->loop, &task->removal, remove_images, end_pass);
}

void command_study_withdraw(CommandContext *context, Request *request)
{
    if (command_refuse_if_stopping(context, request))
        return;
    const char *name = json_string_value(json_object_get(request->body, "participant"));
    Participant *participant = name ? participant_find(context->studies, name) : NULL;
    if (!participant) {
        request_fail(request, &(Error){ERROR_INPUT, "the store has no such participant. See their "
                                                    "pseudonyms with: simtrace study status"});
        return;
    }
    participant_withdraw(participant);
    WithdrawJob *task = memory_new(1, sizeof *task);
    *task = (WithdrawJob){
        .job = {.kind = STORE_JOB_CHANGE, .change = erase, .after_commit = scrub_if_erased},
        .context = context,
        .request = request,
        .withdrawal.store = context->store,
    };
    TEXT_COPY(task->withdrawal.participant, name);
    store_job_delegate_bind(&task->job.on_done, on_erased, task);
    context->jobs_running++;
    uv_timer_init(context->loop, &task->timer);
    task->timer.data = task;
    start_pass(&task->timer);
}
