#include "common/script/runtime/script_events.h"

#include "common/base/text.h"
#include "common/model/versions.h"
#include "common/script/runtime/json_text.h"

typedef struct Failure {
    char file[ASSET_PATH_SIZE];
    int64_t line;
    const char *cause;
} Failure;

static Failure read_failure(const char *path, const char *message)
{
    Failure failure = {.cause = message};
    size_t file_length = strcspn(message, ":");
    const char *line = message + file_length + (message[file_length] == ':');
    size_t digits = strspn(line, "0123456789");
    if (digits == 0 || digits > 9 || strncmp(line + digits, ": ", 2) != 0) {
        TEXT_COPY(failure.file, path);
        if (strncmp(message, path, file_length) == 0 && path[file_length] == '\0' && line[0] == ' ')
            failure.cause = line + 1;
        return failure;
    }
    TEXT_FORMAT(failure.file, "%.*s", (int)file_length, message);
    failure.line = strtol(line, NULL, 10);
    failure.cause = line + digits + 2;
    return failure;
}

static void add_text(JsonText *json, const char *before, const char *text)
{
    json_text_add(json, before);
    json_text_add_string(json, text, strlen(text));
}

static void add_cause(JsonText *json, const Failure *failure)
{
    json_text_add(json, ",\"line\":");
    json_text_add_integer(json, failure->line);
    add_text(json, ",\"message\":", failure->cause);
}

void script_events_add_failure(ScriptHost *host, const char *path, const char *message)
{
    Failure failure = read_failure(path, message);
    JsonText json = {0};
    add_text(&json, "{\"file\":", failure.file);
    add_cause(&json, &failure);
    json_text_add(&json, "}");
    world_record_event(host->world, PAWN_ALL, SCRIPT_EVENT_ERROR, json.text);
    if (!host->failure) {
        host->failure = text_duplicate(json.text);
        host->failure_frame = world_frame_of_change(host->world);
    }
}

void script_events_repeat_failure(ScriptHost *host)
{
    World *world = host->world;
    if (!host->failure || host->failure_frame == world->frame ||
        !rule_late_pawns_get_script_error(world->sim_version))
        return;
    array_for_each (pawn, &world->pawns)
        if (pawn->present && pawn->frame == 0)
            world_record_event(world, pawn->id, SCRIPT_EVENT_ERROR, host->failure);
}

void script_events_add_reload(ScriptHost *host, const char *path, const Asset *source,
                              const char *failure)
{
    JsonText json = {0};
    add_text(&json, "{\"file\":", path);
    add_text(&json, ",\"source\":", source->id);
    json_text_add(&json, failure ? ",\"ok\":false" : ",\"ok\":true");
    if (failure) {
        // The line is of `path`. One of another file stays in the message.
        Failure read = read_failure(path, failure);
        add_cause(&json, text_equal(read.file, path) ? &read : &(Failure){.cause = failure});
    } else {
        free(host->failure);
        host->failure = NULL;
    }
    json_text_add(&json, "}");
    world_record_event(host->world, PAWN_ALL, NOTE_RELOAD, json.text);
}

static bool event_limit_take(EventLimit *limit, const World *world)
{
    int32_t frame = world_frame_of_change(world);
    limit->used = MAX(limit->used - (int64_t)(frame - limit->frame) * SCRIPT_EVENTS_PER_FRAME, 0);
    limit->frame = frame;
    if (limit->used == SCRIPT_EVENTS_BURST)
        return false;
    limit->used++;
    return true;
}

static void add_line(ScriptHost *host, const char *text, size_t length)
{
    size_t kept = MIN(length, LINE_MAX_BYTES);
    while (kept > 0 && kept < length && ((unsigned char)text[kept] & 0xc0) == 0x80)
        kept--;
    JsonText json = {0};
    json_text_add(&json, "{\"text\":");
    json_text_add_string(&json, text, kept);
    json_text_add(&json, "}");
    world_record_event(host->world, PAWN_ALL, NOTE_LOG, json.text);
}

void script_events_add_line(ScriptHost *host, const char *text, size_t length)
{
    static const char GAP[] = "(too many lines: some are left out)";
    bool is_allowed = event_limit_take(&host->lines, host->world);
    if (is_allowed)
        add_line(host, text, length);
    else if (!host->is_dropping_lines)
        add_line(host, GAP, strlen(GAP));
    host->is_dropping_lines = !is_allowed;
}

bool script_events_add_event(ScriptHost *host, EventOwner owner, const char *name, const char *data)
{
    if (!event_limit_take(&host->events, host->world))
        return false;
    world_record_shot_event(host->world, owner.pawn, owner.shot_id, owner.victim, name, data);
    return true;
}
