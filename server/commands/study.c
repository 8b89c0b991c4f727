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

static void finish_creation(void *object, StoreJob *job)
{
    CreateStudyJob *creation = object;
    Study *study = &creation->draft.study;
    if (job->error.kind == ERROR_NONE) {
        study_registry_add(creation->context->studies, study);
        request_reply(creation->request,
                      json_pack("{ss ss so so ss si}", "study", study->name, "scenario",
                                study->setup.scenario, "seeds", seeds_json(&study->seeds),
                                "practice_seeds", seeds_json(&study->practice_seeds), "order",
                                study->shuffled ? "shuffled" : "fixed", "retries", study->retries));
    } else {
        request_fail(creation->request, &job->error);
        study_free(study);
    }
    creation->context->jobs_running--;
    free(creation);
}

static bool store_study(sqlite3 *database, StoreJob *job, Error *error)
{
    return study_insert(database, &CONTAINER_OF(job, CreateStudyJob, job)->draft.study, error);
}

static void draft_study(uv_work_t *work)
{
    CreateStudyJob *creation = CONTAINER_OF(work, CreateStudyJob, work);
    Error error;
    if (!study_file_read(creation->file.text, &creation->draft, &error) ||
        !study_copy_scenario(&creation->draft, creation->file.text, &error))
        creation->job.error = error;
}

static void on_drafted(uv_work_t *work, int status)
{
    (void)status;
    CreateStudyJob *creation = CONTAINER_OF(work, CreateStudyJob, work);
    StoreJob *job = &creation->job;
    const char *name = creation->draft.study.name;
    if (job->error.kind == ERROR_NONE && study_find(creation->context->studies, name))
        error_set(&job->error, ERROR_INPUT,
                  "the store already has a study named %s, and a study never changes. Give this "
                  "one another name, with a line such as: name = %s-2",
                  name, name);
    if (job->error.kind == ERROR_NONE)
        store_writer_submit(creation->context->writer, job);
    else
        finish_creation(creation, job);
}

void command_study_new(CommandContext *context, Request *request)
{
    const char *file = json_string_value(json_object_get(request->body, "file"));
    if (!file || file[0] != '/' || strlen(file) >= PATH_MAX) {
        request_fail(request, &(Error){ERROR_INPUT, "study_new needs a file's absolute path"});
        return;
    }
    CreateStudyJob *creation = memory_new(1, sizeof *creation);
    creation->job = (StoreJob){.kind = STORE_JOB_CHANGE, .change = store_study};
    creation->context = context;
    creation->request = request;
    TEXT_COPY(creation->file.text, file);
    store_job_delegate_bind(&creation->job.on_done, finish_creation, creation);
    context->jobs_running++;
    uv_queue_work(context->loop, &creation->work, draft_study, on_drafted);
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

static bool is_taken(const AddParticipantsJob *enrolment, const char *name)
{
    array_for_each (row, &enrolment->rows)
        if (text_equal(row->name, name))
            return true;
    return participant_find(enrolment->context->studies, name) != NULL;
}

static ParticipantRow draw_participant(const AddParticipantsJob *enrolment, const Study *study)
{
    ParticipantRow row = {0};
    TEXT_COPY(row.study, study->name);
    do {
        TEXT_FORMAT(row.name, "%s-", study->name);
        append_random(row.name, PSEUDONYM_LETTERS, "bcdfghjkmnpqrstvwxz23456789");
    } while (is_taken(enrolment, row.name));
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

static void finish_enrolment(void *object, StoreJob *job)
{
    AddParticipantsJob *enrolment = object;
    json_t *names = json_array();
    array_for_each (row, &enrolment->rows) {
        json_array_append_new(names, json_string(row->name));
        if (job->error.kind == ERROR_NONE)
            participant_add(enrolment->context->studies, row);
        else
            array_free(&row->seeds);
    }
    if (job->error.kind == ERROR_NONE)
        request_reply(enrolment->request, json_pack("{sO}", "participants", names));
    else
        request_fail(enrolment->request, &job->error);
    json_decref(names);
    array_free(&enrolment->rows);
    free(enrolment);
}

static const Study *check_enrolment(CommandContext *context, json_t *body, json_int_t *count,
                                    Error *error)
{
    const char *name = NULL;
    const StudyEntry *entry = NULL;
    if (json_unpack(body, "{ss sI}", "study", &name, "count", count) != 0 || *count < 1 ||
        !(entry = study_find(context->studies, name))) {
        error_set(error, ERROR_INPUT, "study_enrol needs a study of this store's, and a count");
        return NULL;
    }
    if (!invite_store_load(context->invites, context->store, error))
        return NULL;
    if ((size_t)*count + context->invites->invitees.count <= INVITES_MAX)
        return &entry->study;
    error_set(error, ERROR_FAILED, "the store has %zu invites, and the limit is %d. Revoke some",
              context->invites->invitees.count, INVITES_MAX);
    return NULL;
}

void command_study_enrol(CommandContext *context, Request *request)
{
    Error error;
    json_int_t count = 0;
    const Study *study = check_enrolment(context, request->body, &count, &error);
    if (!study) {
        request_fail(request, &error);
        return;
    }
    AddParticipantsJob *enrolment = memory_new(1, sizeof *enrolment);
    *enrolment = (AddParticipantsJob){
        {.kind = STORE_JOB_CHANGE, .change = store_participants}, context, request};
    while (enrolment->rows.count < (size_t)count) {
        ParticipantRow row = draw_participant(enrolment, study);
        array_push(&enrolment->rows, row);
    }
    store_job_delegate_bind(&enrolment->job.on_done, finish_enrolment, enrolment);
    store_writer_submit(context->writer, &enrolment->job);
}
