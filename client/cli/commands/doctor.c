#include "client/cli/commands/commands.h"
#include "client/doctor/checks.h"
#include "client/util/interrupt.h"
#include "common/base/text.h"

static const Usage USAGE = {
    "simtrace doctor",
    "[STORE]",
    "Checks that the programs find each other and are of one version, that they give the golden\n"
    "hashes on this machine, and that an episode records and replays in a temporary store. With\n"
    "STORE it checks that store's health too, and changes nothing in it. Exit 1 if a check fails.",
    "simtrace doctor runs",
    0,
    1,
};

static const char *const SEVERITY_NAMES[] = {"ok", "warning", "failed"};

static void print_check(const Check *check)
{
    printf("%-8s %-17s %s\n", SEVERITY_NAMES[check->severity], check->name, check->detail);
    if (check->remedy[0])
        printf("%-26s %s\n", "", check->remedy);
    fflush(stdout);
}

static json_t *json_of(const CheckList *check_list, int failures)
{
    json_t *checks = json_array();
    array_for_each (check, &check_list->checks)
        json_array_append_new(checks,
                              json_pack("{ss ss ss ss?}", "name", check->name, "result",
                                        SEVERITY_NAMES[check->severity], "detail", check->detail,
                                        "remedy", check->remedy[0] ? check->remedy : NULL));
    return json_pack("{sb so}", "ok", failures == 0, "checks", checks);
}

bool cli_doctor(Command *call, Error *error)
{
    if (!command_parse(call, &USAGE, NO_OPTIONS, error))
        return false;
    interrupt_catch();
    CheckList check_list = {.on_check = call->json ? NULL : print_check};
    doctor_check_installation(&check_list);
    if (call->arguments.count > 0 && interrupt_check(error))
        doctor_check_store(&check_list, call->arguments.items[0]);
    int failures = 0;
    array_for_each (check, &check_list.checks)
        failures += check->severity == CHECK_FAILED;
    bool is_finished = interrupt_check(error);
    if (is_finished)
        command_print_json(call, json_of(&check_list, failures));
    array_free(&check_list.checks);
    return is_finished && (failures == 0 || error_failed(error, "%d check%s failed", failures,
                                                         text_plural(failures)));
}
