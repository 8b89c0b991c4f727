#include "client/cli/call.h"

#include <assert.h>

bool call_parse(Call *call, const Usage *usage, const Option *const *tables, Error *error)
{
    const Option common[] = {{"--json", NULL, "print one JSON document", .flag = &call->json}, {0}};
    const Option *all[OPTION_TABLES_MAX + 2] = {0};
    size_t count = 0;
    for (; tables[count]; count++) {
        assert(count < OPTION_TABLES_MAX);
        all[count] = tables[count];
    }
    all[count] = common;
    return options_parse(usage, all, call->argc, call->argv, &call->arguments, error);
}

bool call_print_json(Call *call, json_t *document)
{
    if (call->json) {
        json_dumpf(document, stdout, JSON_INDENT(2));
        putchar('\n');
        call->has_printed = true;
    }
    json_decref(document);
    return call->json;
}
