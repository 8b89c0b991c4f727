// simtrace: finds the command that the arguments name, and gives help and completion for the names.
#include "build_info.h"
#include "client/cli/commands/commands.h"
#include "common/base/text.h"
#include "common/config/completion.h"

static const CommandEntry RECORDING_COMMANDS[] = {
    {"collect", cli_collect, "record bot episodes into a store"},
    {"play", cli_exec_player, "play in a window, and record it"},
    {"web", cli_exec_gateway, "serve the player that runs in a browser"},
    {"watch", cli_exec_player, "play episodes back in a window, or follow them live"},
    {"bots", cli_bots, "play bots on a running server"},
    {"replay", cli_replay, "run recorded inputs again and compare every frame"},
    {"list", cli_list, "list the episodes"},
    {"show", cli_show, "show one episode"},
    {"sql", cli_sql, "query a store"},
    {"validate", cli_validate, "check every row, image and hash"},
    {"compare", cli_compare, "measure how far a replay is from its original"},
    {"report", cli_report, "write an HTML report with a viewer"},
    {"video", cli_video, "make an MP4 of one episode"},
    {"render", cli_render, "draw an episode at any size, with segmentation"},
    {"recapture", cli_recapture, "draw missing, dropped or damaged images again"},
    {0},
};

static const CommandEntry OTHER_COMMANDS[] = {
    {"import", cli_import, "merge bundles, stores and episode folders into a store"},
    {"delete", cli_delete, "delete episodes and their images"},
    {"scenario new", cli_scenario_new, "write a working world to start from"},
    {"scenario list", cli_scenario_list, "list the shipped worlds and their parameters"},
    {"scenario show", cli_scenario_show, "show the parameters of one world"},
    {"script new", cli_script_new, "write an actor's script to start from"},
    {"script run", cli_script_run, "run one script alone, and show what it did"},
    {"mesh", cli_mesh, "import a glTF, FBX or OBJ file, and describe or draw it"},
    {"telemetry summarize", cli_telemetry_summarize, "sum up a real PUBG match, naming no player"},
    {"telemetry fetch", cli_exec_fetcher, "download a PUBG match, and sum it up"},
    {"invite", cli_invite, "print an invite that lets one person play from anywhere"},
    {"invites", cli_invites, "list who is invited"},
    {"revoke", cli_revoke, "withdraw an invite"},
    {"study new", cli_study_new, "add a study: the same courses for every participant"},
    {"study invite", cli_study_invite, "print a link for each new participant"},
    {"study status", cli_study_status, "show each participant's progress"},
    {"study withdraw", cli_study_withdraw, "erase a participant's data, and end their link"},
    {"bench capture", cli_bench_capture, "measure what capture adds to a frame's time"},
    {"backup", cli_backup, "copy a store, even while it is recording"},
    {"doctor", cli_doctor, "check this installation, and a store's health"},
    {"status", cli_status, "show what a store's daemon is doing"},
    {"stop", cli_stop, "stop a store's daemon"},
    {0},
};

// In the order of --help. Returns NULL after the last.
static const CommandEntry *command_at(size_t index)
{
    static const CommandEntry *const TABLES[] = {RECORDING_COMMANDS, EXPORT_COMMANDS,
                                                 OTHER_COMMANDS};
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        for (const CommandEntry *entry = TABLES[i]; entry->name; entry++)
            if (index-- == 0)
                return entry;
    return NULL;
}

static void print_commands(FILE *out, const char *prefix)
{
    const CommandEntry *entry;
    for (size_t i = 0; (entry = command_at(i)); i++)
        if (strncmp(entry->name, prefix, strlen(prefix)) == 0)
            fprintf(out, "  %-19s  %s\n", entry->name, entry->summary);
}

static void print_help(FILE *out)
{
    fputs("Usage: simtrace COMMAND [arguments]\n\n"
          "Records first-person play as training data that replays bit for bit.\n\nCommands:\n",
          out);
    print_commands(out, "");
    fputs("\nEach command has --help and --json.\n\nExample:\n  simtrace collect runs --episodes "
          "100\n",
          out);
}

static bool is_help(const char *word)
{
    return text_equal(word, "--help") || text_equal(word, "-h");
}

// Whether the word is the first of a command that has two, as `export` is.
static bool is_group(const char *word)
{
    size_t length = strlen(word);
    const CommandEntry *entry;
    for (size_t i = 0; (entry = command_at(i)); i++)
        if (strncmp(entry->name, word, length) == 0 && entry->name[length] == ' ')
            return true;
    return false;
}

static bool run_command(Command *call, const char *name, const char *group, Error *error)
{
    const CommandEntry *entry;
    for (size_t i = 0; (entry = command_at(i)); i++)
        if (text_equal(name, entry->name))
            return entry->run(call, error);
    return error_input(error, "unknown command %s. See: simtrace %s--help", name, group);
}

static bool run_group(Command *call, Error *error)
{
    char group[32], name[128];
    TEXT_FORMAT(group, "%s ", call->argv[0]);
    if (call->argc > 1 && is_help(call->argv[1])) {
        printf("Usage: simtrace %sKIND [arguments]\n\n", group);
        print_commands(stdout, group);
        puts("\nEach has --help, with an example, and --json.");
        return true;
    }
    if (call->argc == 1 || call->argv[1][0] == '-')
        return error_input(error, "%sneeds a second word. See: simtrace %s--help", group, group);
    call->argc--;
    call->argv++;
    TEXT_FORMAT(name, "%s%s", group, call->argv[0]);
    return run_command(call, name, group, error);
}

// Offers the word that follows `group`, which is "" or such as "export ", in the commands' names.
static void complete_name(const char *group, const char *typed)
{
    const char *last = "";
    const CommandEntry *entry;
    for (size_t i = 0; (entry = command_at(i)); i++) {
        if (strncmp(entry->name, group, strlen(group)) != 0)
            continue;
        const char *word = entry->name + strlen(group);
        size_t length = strcspn(word, " ");
        if (strncmp(word, typed, strlen(typed)) == 0 && strncmp(word, last, length + 1) != 0)
            printf("%.*s\t%s\n", (int)length, word, word[length] ? "" : entry->summary);
        last = word;
    }
}

// Once the words name a command, the flag moves behind them, and that command answers.
static bool complete(Command *call, Error *error)
{
    char **words = call->argv + 1, group[32] = "";
    int name_words = call->argc > 2 && is_group(words[0]) ? 2 : 1;
    if (call->argc - 1 > name_words) {
        memmove(call->argv, words, (size_t)name_words * sizeof *words);
        call->argv[name_words] = COMPLETION_FLAG;
        return name_words == 2 ? run_group(call, error)
                               : run_command(call, call->argv[0], "", error);
    }
    if (name_words == 2)
        TEXT_FORMAT(group, "%s ", words[0]);
    complete_name(group, call->argc > 1 ? words[name_words - 1] : "");
    return true;
}

static bool run(Command *call, Error *error)
{
    if (text_equal(call->argv[0], COMPLETION_FLAG))
        return complete(call, error);
    if (text_equal(call->argv[0], "help")) {
        memmove(call->argv, call->argv + 1, (size_t)(call->argc - 1) * sizeof *call->argv);
        call->argv[call->argc - 1] = "--help";
    }
    const char *name = call->argv[0];
    if (is_help(name)) {
        print_help(stdout);
        return true;
    }
    if (text_equal(name, "--version")) {
        puts("simtrace " BUILD_VERSION " (" BUILD_REVISION ")");
        return true;
    }
    if (name[0] == '-')
        return error_input(error, "unknown option %s before the command. See: simtrace --help",
                           name);
    return is_group(name) ? run_group(call, error) : run_command(call, name, "", error);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return ERROR_INPUT;
    }
    return command_main(argc - 1, argv + 1, run);
}
