#include "client/dataset/draw/frame_choice.h"

#include "common/base/text.h"

static bool parse_bound(const char *text, bool *is_given, int32_t *frame)
{
    int64_t value = 0;
    *is_given = text[0] != '\0';
    if (*is_given && !(text_to_int(text, &value) && value >= 0 && value <= INT32_MAX))
        return false;
    *frame = (int32_t)value;
    return true;
}

bool frame_choice_parse(FrameChoice *choice, Error *error)
{
    const char *text = choice->text;
    if (!text)
        return true;
    char first[24];
    const char *colon = strchr(text, ':');
    if (!colon || !TEXT_FORMAT(first, "%.*s", (int)(colon - text), text) ||
        !parse_bound(first, &choice->has_first, &choice->range.first) ||
        !parse_bound(colon + 1, &choice->has_end, &choice->range.end))
        return error_input(
            error, "--frames takes FIRST:END, such as 900:1200, 900: or :300, not '%s'", text);
    return !choice->has_end || choice->range.first < choice->range.end ||
           error_input(error,
                       "--frames %s has no frame, because END itself is left out. Frame %d alone "
                       "is %d:%lld",
                       text, choice->range.first, choice->range.first, choice->range.first + 1LL);
}

bool frame_choice_resolve(const FrameChoice *choice, FrameRange all, const char *name,
                          FrameRange *range, Error *error)
{
    *range = (FrameRange){choice->has_first ? choice->range.first : all.first,
                          choice->has_end ? choice->range.end : all.end};
    return !choice->text ||
           (range->first >= all.first && range->first < range->end && range->end <= all.end) ||
           error_input(error, "--frames %s is not within %s, whose frames are %d:%d", choice->text,
                       name, all.first, all.end);
}
