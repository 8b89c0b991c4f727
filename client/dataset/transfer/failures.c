#include "client/dataset/transfer/failures.h"

#include "common/base/log.h"
#include "common/base/text.h"

// Folders' names and paths may hold any bytes.
static char *printable_copy(const char *text)
{
    char *copy = text_duplicate(text);
    text_make_printable(copy);
    return copy;
}

// As a path does: "runs/episodes/<id>/rgb/000003.png: ...".
static bool starts_by_naming(const char *message, const char *episode_id)
{
    const char *name = strstr(message, episode_id), *colon = strchr(message, ':');
    return name && colon && name < colon;
}

void failures_add(Failures *failures, Progress *progress, const char *episode_id,
                  const char *message)
{
    Failure failure = {printable_copy(episode_id), printable_copy(message)};
    array_push(failures, failure);
    progress_erase(progress);
    if (starts_by_naming(failure.message, failure.episode_id))
        log_line("%s", failure.message);
    else
        log_line("%s: %s", failure.episode_id, failure.message);
}

void failures_free(Failures *failures)
{
    array_for_each (failure, failures) {
        free(failure->episode_id);
        free(failure->message);
    }
    array_free(failures);
}

json_t *failures_json(const Failures *failures)
{
    json_t *list = json_array();
    array_for_each (failure, failures)
        json_array_append_new(list, json_pack("{ss ss}", "episode_id", failure->episode_id, "error",
                                              failure->message));
    return list;
}
