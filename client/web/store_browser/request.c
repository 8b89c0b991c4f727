#include "client/web/store_browser/request.h"

#include "common/base/text.h"

const char *browse_request_text(const BrowseRequest *request, const char *name)
{
    const char *text = json_string_value(json_object_get(request->parameters, name));
    return text && text[0] ? text : NULL;
}

bool browse_request_integer(const BrowseRequest *request, const char *name, int64_t min,
                            int64_t max, int64_t *value, Error *error)
{
    const char *text = browse_request_text(request, name);
    if (text && !text_to_int(text, value))
        return error_input(error, "%s must be a whole number", name);
    return !text || (*value >= min && *value <= max) ||
           error_input(error, "%s must be from %lld to %lld", name, (long long)min, (long long)max);
}
