#include "client/cli/replay_results.h"

#include "common/base/text.h"

json_t *replay_result(const char *episode_id, json_t *reply)
{
    json_t *result =
        json_pack("{ss? sb sn}", "episode_id", episode_id, "exact", false, "first_divergent_frame");
    json_object_update(result, reply);
    json_object_del(result, "id");
    json_object_del(result, "status");
    return result;
}

static const char *text_of(const json_t *result, const char *key)
{
    return json_string_value(json_object_get(result, key));
}

static int integer_of(const json_t *result, const char *key)
{
    return (int)json_integer_value(json_object_get(result, key));
}

static void print_failure(const json_t *result)
{
    const char *name = text_of(result, "episode_id") ? text_of(result, "episode_id") : "The replay";
    if (text_of(result, "error"))
        printf("%s could not be replayed: %s\n", name, text_of(result, "error"));
    else
        printf("%s diverges at frame %d, in %s\n", name,
               integer_of(result, "first_divergent_frame"), text_of(result, "divergent_column"));
    if (text_of(result, "hint"))
        puts(text_of(result, "hint"));
}

static void print_inputs_result(const json_t *result)
{
    printf("Played %d of %d inputs, ending with %s\n", integer_of(result, "frames"),
           integer_of(result, "inputs"), text_of(result, "end_reason"));
    const json_t *divergence = json_object_get(result, "first_divergent_frame");
    int compared = integer_of(result, "frames_compared");
    if (json_is_true(json_object_get(result, "exact")))
        printf("It is exact at the %d frame%s with a state_hash\n", compared,
               text_plural(compared));
    else if (json_is_integer(divergence) && json_integer_value(divergence) == 0)
        puts("Is --seed the one that the file was recorded with?");
    else if (compared == 0)
        puts("The file has no state_hash, so there was nothing to compare");
}

bool replay_report(Command *call, json_t *results, Error *error)
{
    size_t count = json_array_size(results), exact = 0, failed = 0, recorded = 0;
    json_int_t frames = 0;
    for (size_t i = 0; i < count; i++) {
        const json_t *result = json_array_get(results, i);
        exact += json_is_true(json_object_get(result, "exact"));
        recorded += text_of(result, "replay_episode_id") != NULL;
        frames += integer_of(result, "frames_compared");
        if (json_is_false(json_object_get(result, "exact"))) {
            failed++;
            if (!call->json)
                print_failure(result);
        }
    }
    if (!command_print_json(call, json_pack("{sI sI sO}", "episodes", (json_int_t)count, "exact",
                                            (json_int_t)exact, "results", results))) {
        const json_t *first = json_array_get(results, 0);
        if (text_of(first, "episode_id"))
            printf("%zu of %zu episode%s replayed exactly (%lld frames compared)\n", exact, count,
                   text_plural((int64_t)count), frames);
        else
            print_inputs_result(first);
        if (recorded == 1 && count == 1)
            printf("Recorded as %s\n", text_of(first, "replay_episode_id"));
        else if (recorded > 0)
            printf("Recorded as %zu input-replay episode%s\n", recorded,
                   text_plural((int64_t)recorded));
    }
    json_decref(results);
    return failed == 0 || error_failed(error, "%zu of %zu did not replay exactly", failed, count);
}
