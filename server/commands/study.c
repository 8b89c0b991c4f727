// New studies and participants. The core learns of each once the store has it.
#include <sodium.h>

#include "common/base/text.h"
#include "server/commands/handlers.h"
#include "server/scenario/study_scenario_copy.h"

#define PSEUDONYM_LETTERS 6
#define CODE_LETTERS 8

// study_new

typedef struct CreateStudyJob {
    uv_work_t work;
    StoreJob job;
    CommandContext *context;
    Request *request;
    Path file;
    StudyDraft draft;
} CreateStudyJob;

static json_t *seeds_json(const Seeds *seeds)
{
    json_t *list = json_array();
    array_for_each (seed, seeds)
        json_array_append_new(list, json_integer(*seed));
    return list;
}

static void conclude_founding(void *object, StoreJob *job)
{
    CreateStudyJob *founding = object;
    Study *study = &founding->draft.study;
    if (job->error.kind == ERROR_NONE) {
        study_registry_add(founding->context->studies, study);
        request_reply(founding->request,
                      json_pack("{ss ss so so ss si}", "study", study->name, "scenario",
                                study->setup.scenario, "seeds", seeds_json(&study->seeds),
                                "practice_seeds", seeds_json(&study->practice_seeds), "order",
                                study->shuffled ? "shuffled" : "fixed", "retries", study->retries));
    } else {
        request_fail(founding->request, &job->error);
        study_free(study);
    }
    founding->context->jobs_running--;
    free(founding);
}

static bool store_study(sqlite3 *database, StoreJob *job, Error *error)
{
    return study_insert(database, &CONTAINER_OF(job, CreateStudyJob, job)->draft.study, error);
}

static void draft_study(uv_work_t *work)
{
    CreateStudyJob *founding = CONTAINER_OF(work, CreateStudyJob, work);
    Error error;
    if (!study_file_read(founding->file.text, &founding->draft, &error) ||
        !study_copy_scenario(&founding->draft, founding->file.text, &error))
        founding->job.error = error;
}

static void on_drafted(uv_work_t *work, int status)
{
    (void)status;
    CreateStudyJob *founding = CONTAINER_OF(work, CreateStudyJob, work);
    StoreJob *job = &founding->job;
    const char *name = founding->draft.study.name;
    if (job->error.kind == ERROR_NONE && study_find(founding->context->studies, name))
        error_set(&job->error, ERROR_INPUT,
                  "the store already has a study named %s, and a study never changes. Give this "
                  "one another name, with a line such as: name = %s-2",
                  name, name);
    if (job->error.kind == ERROR_NONE)
        store_writer_submit(founding->context->writer, job);
    else
        conclude_founding(founding, job);
}

void command_study_new(CommandContext *context, Request *request)
{
    const char *file = json_string_value(json_object_get(request->body, "file"));
    if (!file || file[0] != '/' || strlen(file) >= PATH_MAX) {
        request_fail(request, &(Error){ERROR_INPUT, "study_new needs a file's absolute path"});
        return;
    }
    CreateStudyJob *founding = memory_new(1, sizeof *founding);
    founding->job = (StoreJob){.kind = STORE_JOB_CHANGE, .change = store_study};
    founding->context = context;
    founding->request = request;
    TEXT_COPY(founding->file.text, file);
    store_job_delegate_bind(&founding->job.on_done, conclude_founding, founding);
    context->jobs_running++;
    uv_queue_work(context->loop, &founding->work, draft_study, on_drafted);
}

// study_enrol

typedef struct AddParticipantsJob {
    StoreJob job;
    CommandContext *context;
    Request *request;
    ParticipantRows rows;
} AddParticipantsJob;

// The alphabets have no vowels, so they spell no word, and nothing that is easily misread.
static void append_random(char *text, int count, const char *alphabet)
{
    text += strlen(text);
    for (int i = 0; i < count; i++)
        *text++ = alphabet[randombytes_uniform((uint32_t)strlen(alphabet))];
    *text = '\0';
}

static bool is_taken(const AddParticipantsJob *intake, const char *name)
{
    array_for_each (row, &intake->rows)
        if (text_equal(row->name, name))
            return true;
    return participant_find(intake->context->studies, name) != NULL;
}

static ParticipantRow draw_participant(const AddParticipantsJob *intake, const Study *study)
{
    ParticipantRow row = {0};
    TEXT_COPY(row.study, study->name);
    do {
        TEXT_FORMAT(row.name, "%s-", study->name);
        append_random(row.name, PSEUDONYM_LETTERS, "bcdfghjkmnpqrstvwxz23456789");
    } while (is_taken(intake, row.name));
    append_random(row.completion_code, CODE_LETTERS, "CFHJKMNPRTVWX34679");
    array_for_each (seed, &study->seeds) {
        array_push(&row.seeds, *seed);
        size_t last = row.seeds.count - 1;
        size_t other = study->shuffled ? randombytes_uniform((uint32_t)row.seeds.count) : last;
        row.seeds.items[last] = row.seeds.items[other];
        row.seeds.items[other] = *seed;
    }
    return row;
}

static bool store_participants(sqlite3 *database, StoreJob *job, Error *error)
{
    array_for_each (row, &CONTAINER_OF(job, AddParticipantsJob, job)->rows)
        if (!participant_insert(database, row, error))
            return false;
    return true;
}

static void conclude_intake(void *object, StoreJob *job)
{
    AddParticipantsJob *intake = object;
    json_t *names = json_array();
    array_for_each (row, &intake->rows) {
        json_array_append_new(names, json_string(row->name));
        if (job->error.kind == ERROR_NONE)
            participant_add(intake->context->studies, row);
        else
            array_free(&row->seeds);
    }
    if (job->error.kind == ERROR_NONE)
        request_reply(intake->request, json_pack("{sO}", "participants", names));
    else
        request_fail(intake->request, &job->error);
    json_decref(names);
    array_free(&intake->rows);
    free(intake);
}

static const Study *check_intake(CommandContext *context, json_t *body, json_int_t *count,
                                 Error *error)
{
    const char *name = NULL;
    const StudyEntry *offer = NULL;
    if (json_unpack(body, "{ss sI}", "study", &name, "count", count) != 0 || *count < 1 ||
        !(offer = study_find(context->studies, name))) {
        error_set(error, ERROR_INPUT, "study_enrol needs a study of this store's, and a count");
        return NULL;
    }
    if (!invite_store_load(context->users, context->store, error))
        return NULL;
    if ((size_t)*count + context->users->invitees.count <= INVITES_MAX)
        return &offer->study;
    error_set(error, ERROR_FAILED, "the store has %zu invites, and the limit is %d. Revoke some",
              context->users->invitees.count, INVITES_MAX);
    return NULL;
}

void command_study_enrol(CommandContext *context, Request *request)
{
    Error error;
    json_int_t count = 0;
    const Study *study = check_intake(context, request->body, &count, &error);
    if (!study) {
        request_fail(request, &error);
        return;
    }
    AddParticipantsJob *intake = memory_new(1, sizeof *intake);
    *intake = (AddParticipantsJob){
        {.kind = STORE_JOB_CHANGE, .change = store_participants}, context, request};
    while (intake->rows.count < (size_t)count) {
        ParticipantRow row = draw_participant(intake, study);
        array_push(&intake->rows, row);
    }
    store_job_delegate_bind(&intake->job.on_done, conclude_intake, intake);
    store_writer_submit(context->writer, &intake->job);
}
