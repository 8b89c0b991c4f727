#include "client/pubg/events.h"

#include "client/pubg/json_stream.h"
#include "common/base/text.h"

// The file's array is at depth 0.
#define EVENT_DEPTH 1
#define KEPT_DEPTH_MAX (EVENT_DEPTH + 2)
#define LARGE_DEPTH_MAX 32

typedef struct Walk {
    JsonStream stream;
    const EventReader *reader;
} Walk;

// Takes one item of an array, or one member of an object. The item is at `depth`.
typedef bool ItemReader(Walk *walk, json_t *container, int depth, Error *error);

static bool read_value(Walk *walk, const char *key, int depth, json_t **value, Error *error);

// The container's opening mark has been taken.
static bool read_items(Walk *walk, char closing, ItemReader *read_item, json_t *container,
                       int depth, Error *error)
{
    const char *expected = closing == ']' ? "a comma or ]" : "a comma or }";
    int next;
    for (bool is_first = true; json_stream_peek(&walk->stream, &next, error); is_first = false) {
        if (next == closing)
            return json_stream_expect(&walk->stream, closing, expected, error);
        if (!(is_first || json_stream_expect(&walk->stream, ',', expected, error)) ||
            !read_item(walk, container, depth, error))
            return false;
    }
    return false;
}

// Values that are larger than the stream's window

// Copies into the object what the reader asks for of one member.
static void keep_member(const Walk *walk, json_t *object, const char *key, json_t *value, int depth)
{
    if (depth > KEPT_DEPTH_MAX || json_is_array(value) || text_index(walk->reader->keys, key) < 0)
        return;
    json_t *kept = json_is_object(value) ? json_object() : json_incref(value), *inner;
    const char *inner_key;
    json_object_foreach(value, inner_key, inner)
        keep_member(walk, kept, inner_key, inner, depth + 1);
    json_object_set_new(object, key, kept);
}

static bool read_member(Walk *walk, json_t *object, int depth, Error *error)
{
    int next;
    json_t *name = NULL, *value = NULL;
    bool ok = json_stream_peek(&walk->stream, &next, error) &&
              (next == '"' || json_stream_refuse(&walk->stream, "expected a key", error)) &&
              read_value(walk, "", depth, &name, error);
    const char *key = json_is_string(name) ? json_string_value(name) : "";
    ok = ok && json_stream_expect(&walk->stream, ':', "a colon", error) &&
         read_value(walk, key, depth, &value, error);
    if (ok)
        keep_member(walk, object, key, value, depth);
    json_decref(name);
    json_decref(value);
    return ok;
}

static bool read_element(Walk *walk, json_t *unused, int depth, Error *error)
{
    (void)unused;
    json_t *value;
    bool ok = read_value(walk, "", depth, &value, error);
    json_decref(value);
    return ok;
}

// An array or a string reads as null.
static bool read_large_value(Walk *walk, int first, int depth, json_t **value, Error *error)
{
    JsonStream *stream = &walk->stream;
    *value = first == '{' ? json_object() : json_null();
    if (depth > LARGE_DEPTH_MAX)
        return json_stream_refuse(stream, "the values are nested too deeply", error);
    if (first == '{')
        return json_stream_expect(stream, '{', "an object", error) &&
               read_items(walk, '}', read_member, *value, depth + 1, error);
    if (first == '[')
        return json_stream_expect(stream, '[', "an array", error) &&
               read_items(walk, ']', read_element, NULL, depth + 1, error);
    return json_stream_skip_string(stream, error);
}

// Any value. The caller releases it even after a failure.
static bool read_value(Walk *walk, const char *key, int depth, json_t **value, Error *error)
{
    int first;
    *value = NULL;
    if (!json_stream_peek(&walk->stream, &first, error) ||
        !json_stream_take_value(&walk->stream, value, error))
        return false;
    if (!*value)
        return read_large_value(walk, first, depth, value, error);
    walk->reader->see(walk->reader->context, key, *value);
    return true;
}

// The file

static bool read_event(Walk *walk, json_t *unused, int depth, Error *error)
{
    (void)unused;
    int first;
    json_t *event = NULL;
    bool ok = json_stream_peek(&walk->stream, &first, error) &&
              (first == '{' ||
               json_stream_refuse(&walk->stream, "expected an event, which is an object", error)) &&
              read_value(walk, "", depth, &event, error) &&
              walk->reader->take(walk->reader->context, event, error);
    json_decref(event);
    return ok;
}

bool events_read(GzipReader *gzip, const EventReader *reader, Error *error)
{
    Walk walk = {{.gzip = gzip}, reader};
    JsonStream *stream = &walk.stream;
    int next;
    bool ok = json_stream_begin(stream, error) &&
              json_stream_expect(stream, '[', "[, because telemetry is one JSON array of events",
                                 error) &&
              read_items(&walk, ']', read_event, NULL, EVENT_DEPTH, error) &&
              json_stream_peek(stream, &next, error) &&
              (next == JSON_STREAM_END ||
               json_stream_refuse(stream, "more follows the array of events. Give one match a file",
                                  error));
    array_free(&stream->text);
    return ok;
}
