#include "server/scenario/shipped_scenarios.h"

#include <pthread.h>

#include "common/asset/asset_cache.h"
#include "common/base/text.h"
#include "server/core/param_rules.h"

static const struct {
    const char *path, *text;
    size_t size;
} FILES[] = {
#include "server/scenarios/files.inc"
};

// Made once, and kept for good.
static struct {
    Asset *assets[COUNT_OF(FILES)];
    Scenario scenarios[COUNT_OF(FILES)];
    ParamRules param_rules[COUNT_OF(FILES)];
    size_t count;
} shipped;

static Asset *open_file(void *unused, const AssetRequest *request, Error *error)
{
    (void)unused;
    for (size_t i = 0; i < COUNT_OF(FILES); i++)
        if (request->kind == ASSET_SCRIPT && text_equal(FILES[i].path, request->path))
            return shipped.assets[i];
    error_set(error, ERROR_INPUT, "%s is not among the shipped files", request->path);
    return NULL;
}

static void unpack(void)
{
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        const char *path = FILES[i].path, *text = FILES[i].text;
        shipped.assets[i] = asset_create((Span){(const uint8_t *)text, strlen(text)}, &(Error){0});
        if (strchr(path, '/'))
            continue;
        Scenario *scenario = &shipped.scenarios[shipped.count++];
        TEXT_FORMAT(scenario->name, "%.*s", (int)strcspn(path, "."), path);
        TEXT_COPY(scenario->path, path);
        scenario->supply.open = open_file;
    }
    for (size_t i = 0; i < shipped.count; i++) {
        shipped.param_rules[i] = param_rules_read(&shipped.scenarios[i], "");
        shipped.scenarios[i].param_rules = &shipped.param_rules[i];
    }
}

const Scenario *scenario_shipped_at(size_t index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, unpack);
    return index < shipped.count ? &shipped.scenarios[index] : NULL;
}

const char *scenario_shipped_file_at(size_t index)
{
    return index < COUNT_OF(FILES) ? FILES[index].path : NULL;
}

const char *scenario_shipped_text(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(FILES); i++)
        if (text_equal(FILES[i].path, path))
            return FILES[i].text;
    return NULL;
}

const Scenario *scenario_shipped(const char *name)
{
    const Scenario *scenario;
    for (size_t i = 0; (scenario = scenario_shipped_at(i)) && !text_equal(scenario->name, name);
         i++)
        continue;
    return scenario;
}
