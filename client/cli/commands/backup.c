#include "client/dataset/backup/backup.h"

#include <inttypes.h>

#include "client/cli/commands/commands.h"
#include "common/base/log.h"
#include "common/base/text.h"

static const Usage USAGE = {
    "simtrace backup",
    "STORE OUT",
    "Copies a store as it is at this moment, with its images, invites and studies, even while it\n"
    "is recording. OUT is a store too, and appears whole or not at all. If OUT is an earlier\n"
    "backup, it is replaced, and only new images are copied. To restore: cp -a OUT STORE",
    "simtrace backup runs /mnt/backups/runs",
    2,
    2,
};

static void print_totals(Command *call, const BackupPlan *plan, const BackupTotals *totals)
{
    const int64_t *images = totals->images;
    if (command_print_json(call, json_pack("{sI sI sI sI sI sI sI}", "episodes",
                                           (json_int_t)totals->episodes, "cut_short",
                                           (json_int_t)totals->cut_short, "database_bytes",
                                           (json_int_t)totals->database_bytes, "images_copied",
                                           (json_int_t)images[IMAGE_COPIED], "images_shared",
                                           (json_int_t)images[IMAGE_SHARED], "images_mended",
                                           (json_int_t)images[IMAGE_REPAIRED], "images_unsound",
                                           (json_int_t)images[IMAGE_DAMAGED])))
        return;
    printf("Backed up %" PRId64 " episode%s to %s: %.1f MB of rows, and the images of %" PRId64
           " frames, %" PRId64 " of them unchanged\n",
           totals->episodes, text_plural(totals->episodes), plan->out,
           (double)totals->database_bytes / 1e6,
           images[IMAGE_COPIED] + images[IMAGE_SHARED] + images[IMAGE_REPAIRED],
           images[IMAGE_SHARED]);
    if (totals->cut_short > 0)
        printf("Still recording, and so incomplete in the backup: %" PRId64 "\n",
               totals->cut_short);
}

bool cli_backup(Command *call, Error *error)
{
    BackupPlan plan = {0};
    const Option own[] = {
        {"--reuse", "DIR", "share unchanged images with this earlier backup, by hard links",
         .text = &plan.reuse},
        {"--full", NULL, "read, check and copy every image again", .flag = &plan.is_full},
        {0},
    };
    if (!command_parse(call, &USAGE, OPTION_TABLES(own), error))
        return false;
    if (plan.reuse && plan.is_full)
        return error_input(error, "--full cannot go with --reuse");
    plan.store = call->arguments.items[0];
    plan.out = call->arguments.items[1];
    BackupTotals totals;
    if (!backup_run(&plan, &totals, error))
        return false;
    print_totals(call, &plan, &totals);
    int64_t repaired = totals.images[IMAGE_REPAIRED], unsound = totals.images[IMAGE_DAMAGED];
    if (repaired > 0)
        log_warning("the images of %" PRId64
                    " frame%s are whole in the backup, but not in the store. Unless they were "
                    "being deleted or recaptured, see: simtrace validate %s",
                    repaired, text_plural(repaired), plan.store);
    return unsound == 0 || error_failed(error,
                                        "the backup is written, but the images of %" PRId64
                                        " frame%s are missing or damaged, and cannot be drawn "
                                        "again. See: simtrace validate %s",
                                        unsound, text_plural(unsound), plan.store);
}
