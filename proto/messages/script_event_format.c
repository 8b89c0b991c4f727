#include "proto/messages/script_event_format.h"

#include <jansson.h>

#include "common/base/text.h"
#include "common/sim/world.h"

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static void describe_fault(const json_t *fault, const char *after, char *text, size_t size)
{
    char line[24] = "";
    json_int_t number = json_integer_value(json_object_get(fault, "line"));
    if (number > 0)
        TEXT_FORMAT(line, ":%lld", number);
    const char *file = text_at(fault, "file");
    text_format(text, size, "%s%s%s%s%s", file, line, file[0] ? ": " : "",
                text_at(fault, "message"), after);
}

bool script_event_describe(const char *name, const char *data, char *text, size_t size)
{
    bool is_log = text_equal(name, "log"), is_reload = text_equal(name, "reload");
    if (!is_log && !is_reload && !text_equal(name, SCRIPT_EVENT_ERROR))
        return false;
    json_t *object = json_loads(data, 0, NULL);
    if (is_log)
        text_copy(text, size, text_at(object, "text"));
    else if (is_reload && json_is_true(json_object_get(object, "ok")))
        text_format(text, size, "reloaded %s", text_at(object, "file"));
    else
        describe_fault(object, is_reload ? ". The old version goes on" : "", text, size);
    json_decref(object);
    text_make_printable(text);
    return true;
}

void script_event_read_failure(const char *data, ScriptFailure *failure)
{
    json_t *object = json_loads(data, 0, NULL);
    TEXT_COPY(failure->file, text_at(object, "file"));
    TEXT_COPY(failure->message, text_at(object, "message"));
    failure->line = (int32_t)json_integer_value(json_object_get(object, "line"));
    json_decref(object);
    text_make_printable(failure->file);
    text_make_printable(failure->message);
}

bool script_event_is_successful_reload(const char *name, const char *data)
{
    json_t *object = text_equal(name, "reload") ? json_loads(data, 0, NULL) : NULL;
    bool is_ok = json_is_true(json_object_get(object, "ok"));
    json_decref(object);
    return is_ok;
}
