#include <jansson.h>

#include "client/web/player/page.h"
#include "common/base/memory.h"
#include "common/base/text.h"

// An object is kept as its JSON, and a member as the text that its value prints as.
struct json_t {
    char *text;
    json_t *next_member;
};

json_t *json_loads(const char *text, size_t flags, void *error)
{
    (void)flags;
    (void)error;
    return memory_copy(&(json_t){text_duplicate(text)}, sizeof(json_t));
}

void json_decref(json_t *object)
{
    for (json_t *next; object; object = next) {
        next = object->next_member;
        free(object->text);
        free(object);
    }
}

json_t *json_object_get(const json_t *object, const char *key)
{
    int length = page_json_member(object->text, key, NULL, 0);
    if (length < 0)
        return NULL;
    json_t member = {memory_new((size_t)length + 1, 1), object->next_member};
    page_json_member(object->text, key, member.text, (size_t)length + 1);
    return ((json_t *)object)->next_member = memory_copy(&member, sizeof member);
}

const char *json_string_value(const json_t *value)
{
    return value ? value->text : NULL;
}

json_int_t json_integer_value(const json_t *value)
{
    int64_t number;
    return value && text_to_int(value->text, &number) ? number : 0;
}

bool json_is_true(const json_t *value)
{
    return value && text_equal(value->text, "true");
}
