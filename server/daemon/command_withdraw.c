// study_withdraw. It ends what is running of the participant's, and erases what is stored, in turn,
// until neither is left. A replay or a branch that starts meanwhile is found by the next turn.
#include "common/base/text.h"
#include "common/store/layout.h"
#include "common/store/wastebin.h"
#include "common/store/withdrawal.h"
#include "server/daemon/commands.h"
#include "server/daemon/core/participant.h"

#define TURN_MS 20
#define TURNS_MAX 1500
// Nothing else is stored during a scrub, and a realtime episode can wait only PENDING_FRAMES_MAX.
#define SCRUB_WHILE_PLAYING_MAX_BYTES (256 * 1024 * 1024)

typedef struct Errand {
    uv_timer_t timer;
    StoreJob job;
    uv_work_t removal;
    Error removal_error; // it is told at the end, so that it does not keep the rest from being done
    Daemon *daemon;
    Request *request;
    Withdrawal withdrawal;
    int turns;
    bool may_scrub;
} Errand;

static void on_timer_closed(uv_handle_t *timer)
{
    Errand *errand = timer->data;
    array_free(&errand->withdrawal.episodes);
    free(errand);
}

static void conclude(Errand *errand, Error *error)
{
    const Withdrawal *withdrawal = &errand->withdrawal;
    if (error->kind == ERROR_NONE && !errand->may_scrub) {
        error_set(
            error, ERROR_FAILED,
            "the episodes of %s are deleted, but their bytes stay in " STORE_DATABASE
            " until it is written anew. It is so large that this could cost running episodes, "
            "so withdraw them again when nobody is playing",
            withdrawal->participant);
        request_fail(errand->request, error);
    } else if (error->kind == ERROR_NONE) {
        request_reply(errand->request,
                      json_pack("{ss sI}", "withdrawn", withdrawal->participant, "episodes_deleted",
                                (json_int_t)withdrawal->episodes.count));
    } else {
        error_set(error, ERROR_FAILED,
                  "%s, so some of the data of %s may be left. Put that right, and withdraw them "
                  "again",
                  error->message, withdrawal->participant);
        request_fail(errand->request, error);
    }
    errand->daemon->loads_running--;
    uv_close((uv_handle_t *)&errand->timer, on_timer_closed);
}

// Returns whether any of their episodes, or any that comes from one, is running or being saved.
static bool end_their_episodes(const Errand *errand)
{
    bool has_any = false;
    list_for_each (seat, &errand->daemon->server->seats, Seat, server_link) {
        const EpisodeRow *episode = seat->recording ? &seat->recording->episode : NULL;
        if (episode && (text_equal(episode->client_name, errand->withdrawal.participant) ||
                        withdrawal_has(&errand->withdrawal, episode->parent_episode_id))) {
            seat_request_end(seat, (SeatEnding){END_NONE, STATUS_INCOMPLETE});
            has_any = true;
        }
    }
    return has_any;
}

static bool erase(sqlite3 *database, StoreJob *job, Error *error)
{
    return withdrawal_erase(database, &CONTAINER_OF(job, Errand, job)->withdrawal, error);
}

static bool scrub_if_erased(sqlite3 *database, StoreJob *job, Error *error)
{
    const Errand *errand = CONTAINER_OF(job, Errand, job);
    return errand->withdrawal.found > 0 || !errand->may_scrub || withdrawal_scrub(database, error);
}

static bool may_scrub(const Daemon *daemon)
{
    struct stat status;
    if (stat(path_join(daemon->config.store, STORE_DATABASE).text, &status) != 0 ||
        status.st_size <= (off_t)SCRUB_WHILE_PLAYING_MAX_BYTES)
        return true;
    list_for_each (seat, &daemon->server->seats, Seat, server_link)
        if (seat->match && seat->match->pace == PACE_REALTIME)
            return false;
    return true;
}

static void take_turn(uv_timer_t *timer)
{
    Errand *errand = timer->data;
    errand->may_scrub = may_scrub(errand->daemon);
    if (errand->turns++ == TURNS_MAX)
        conclude(errand, &(Error){ERROR_FAILED, "an episode has not finished saving"});
    else if (end_their_episodes(errand))
        uv_timer_start(timer, take_turn, TURN_MS, 0);
    else
        store_writer_submit(errand->daemon->writer, &errand->job);
}

static void remove_images(uv_work_t *removal)
{
    Errand *errand = CONTAINER_OF(removal, Errand, removal);
    errand->removal_error = (Error){ERROR_NONE};
    wastebin_empty(errand->withdrawal.store, NULL, &errand->removal_error);
}

static void end_turn(uv_work_t *removal, int status)
{
    (void)status;
    Errand *errand = CONTAINER_OF(removal, Errand, removal);
    StoreJob *job = &errand->job;
    if (job->error.kind == ERROR_NONE && (end_their_episodes(errand) || errand->withdrawal.found))
        uv_timer_start(&errand->timer, take_turn, TURN_MS, 0);
    else
        conclude(errand, job->error.kind != ERROR_NONE ? &job->error : &errand->removal_error);
}

static void on_erased(void *object, StoreJob *job)
{
    (void)job;
    Errand *errand = object;
    uv_queue_work(&errand->daemon->loop, &errand->removal, remove_images, end_turn);
}

void command_study_withdraw(Daemon *daemon, Request *request)
{
    if (command_refuse_if_stopping(daemon, request))
        return;
    const char *name = json_string_value(json_object_get(request->body, "participant"));
    Participant *participant = name ? participant_find(daemon->server, name) : NULL;
    if (!participant) {
        request_fail(request, &(Error){ERROR_INPUT, "the store has no such participant. See their "
                                                    "pseudonyms with: simtrace study status"});
        return;
    }
    participant_withdraw(participant);
    Errand *errand = memory_new(1, sizeof *errand);
    *errand = (Errand){
        .job = {.kind = STORE_JOB_CHANGE, .change = erase, .after_commit = scrub_if_erased},
        .daemon = daemon,
        .request = request,
        .withdrawal.store = daemon->config.store,
    };
    TEXT_COPY(errand->withdrawal.participant, name);
    store_job_delegate_bind(&errand->job.on_done, on_erased, errand);
    daemon->loads_running++;
    uv_timer_init(&daemon->loop, &errand->timer);
    errand->timer.data = errand;
    take_turn(&errand->timer);
}
