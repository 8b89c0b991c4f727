#include "server/scenarios/scenario.h"

#include "common/base/text.h"

static const Scenario *const SHIPPED[] = {&SCENARIO_RANGE};

const Scenario *scenario_find(const char *name, Error *error)
{
    const char *names[COUNT_OF(SHIPPED) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(SHIPPED); i++)
        names[i] = SHIPPED[i]->name;
    int index = text_index(names, name);
    if (index >= 0)
        return SHIPPED[index];

    char choices[128];
    text_alternatives(choices, sizeof choices, names);
    error_set(error, ERROR_INPUT, "there is no scenario '%s'. Use %s", name, choices);
    return NULL;
}
