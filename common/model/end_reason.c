#include "common/model/end_reason.h"

#include "common/base/text.h"

const char *const END_REASON_NAMES[] = {
    "",
    "goal",
    "fell",
    "timeout",
    "manual_abort",
    "capture_error",
    "io_error",
    "replay_source_end",
    NULL,
};

bool ending_set_name(Ending *ending, const char *name)
{
    int known = text_index(END_REASON_NAMES, name);
    // Reports list the episodes that have no reason as "incomplete".
    if (known < 0 && (!text_is_identifier(name, END_WORD_SIZE) || text_equal(name, "incomplete")))
        return false;
    ending->reason = known < 0 ? END_SCRIPT : (EndReason)known;
    TEXT_COPY(ending->word, known < 0 ? name : "");
    return true;
}

static FieldText format_name(const void *ending)
{
    FieldText name;
    TEXT_COPY(name.text, ending_name(ending));
    return name;
}

static bool parse_name(const char *text, void *ending)
{
    return ending_set_name(ending, text);
}

const FieldCodec ENDING_NAME_CODEC = {format_name, parse_name, ""};

static FieldNumber get_success(const void *ending, int part)
{
    (void)part;
    return (FieldNumber){ending_is_success(ending)};
}

static bool set_success(void *ending, int part, FieldNumber value)
{
    (void)part;
    ((Ending *)ending)->success = value.as_bool;
    return true;
}

const FieldAccessor ENDING_SUCCESS_ACCESSOR = {get_success, set_success};
