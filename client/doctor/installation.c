#include <errno.h>
#include <unistd.h>

#include "build_info.h"
#include "client/dataset/draw/ffmpeg.h"
#include "client/doctor/checks.h"
#include "client/doctor/subprocess.h"
#include "client/doctor/triangle.json.h"
#include "common/base/files.h"
#include "common/base/text.h"

#define VERSION BUILD_VERSION " (" BUILD_REVISION ")"
#define REINSTALL "Install all of SimTrace's programs again, from one build and into one folder."

static const struct {
    const char *name;
    const char *only_for; // NULL if nothing records without it
} PROGRAMS[] = {
    {"simtraced"},
    {"simtrace-capture"},
    {"simtrace-import", "glTF and FBX files"},
    {"simtrace-fetch", "`telemetry fetch`"},
    {"simtrace-play", "`play` and `watch`"},
    {"simtrace-web", "`web`"},
};

static void check_program(CheckList *check_list, const char *name, const char *only_for)
{
    if (only_for && access(path_of_sibling_program(name).text, F_OK) != 0) {
        checks_add(check_list, name, CHECK_OK, NULL, "not installed, and only for %s", only_for);
        return;
    }
    SubprocessResult result;
    Error error;
    bool has_run = subprocess_run(WORDS(name, "--version"), &result, &error);
    const char *version = strchr(result.line, ' ');
    if (!has_run)
        checks_add(check_list, name, CHECK_FAILED, REINSTALL, "%s", error.message);
    else if (!version || !text_equal(version + 1, VERSION))
        checks_add(check_list, name, CHECK_FAILED, REINSTALL,
                   "it says '%s', but simtrace is " VERSION, result.line);
    else
        checks_add(check_list, name, CHECK_OK, NULL, VERSION);
    json_decref(result.document);
}

static void check_hashes(CheckList *check_list)
{
    SubprocessResult result;
    Error error;
    if (subprocess_run(WORDS("simtraced", "--self-test"), &result, &error))
        checks_add(check_list, "golden hashes", CHECK_OK, NULL, "%s", result.line);
    else
        checks_add(check_list, "golden hashes", CHECK_FAILED,
                   "Do not record with this build, because its episodes may not replay "
                   "elsewhere. Install it again, or build it with the default CFLAGS.",
                   "%s", error.message);
    json_decref(result.document);
}

// The count guards against a command that succeeds by doing nothing.
static bool run_step(const char *const *words, const char *count, Error *error)
{
    SubprocessResult result;
    bool ok = subprocess_run(words, &result, error) &&
              (json_integer_value(json_object_get(result.document, count)) == 1 ||
               error_failed(error, "`simtrace %s` does not count one episode under '%s'", words[1],
                            count));
    json_decref(result.document);
    return ok;
}

// Its version says nothing of whether this system allows its sandbox.
static void check_importing(CheckList *check_list, const char *folder)
{
    if (access(path_of_sibling_program("simtrace-import").text, F_OK) != 0)
        return;
    Path file = path_join(folder, "triangle.gltf");
    SubprocessResult result = {0};
    Error error;
    if ((file_write(file.text, (Span){(const uint8_t *)EMBEDDED_TRIANGLE_JSON,
                                      strlen(EMBEDDED_TRIANGLE_JSON)}) ||
         error_failed(&error, "cannot write %s: %s", file.text, strerror(errno))) &&
        subprocess_run(WORDS("simtrace", "mesh", "--", file.text), &result, &error))
        checks_add(check_list, "importing", CHECK_OK, NULL, "a glTF file imports in its sandbox");
    else
        checks_add(check_list, "importing", CHECK_FAILED,
                   "Fix any failure above first. Importing glTF and FBX also needs a system that "
                   "lets a process add a seccomp filter.",
                   "%s", error.message);
    json_decref(result.document);
    unlink(file.text);
}

static void check_recording(CheckList *check_list)
{
    const char *temporary = getenv("TMPDIR");
    Path folder = path_join(temporary && *temporary ? temporary : "/tmp", "simtrace-doctor-XXXXXX");
    if (!mkdtemp(folder.text)) {
        checks_add(check_list, "recording", CHECK_FAILED,
                   "Set TMPDIR to a folder on a local disk that you can write.",
                   "cannot create %s: %s", folder.text, strerror(errno));
        return;
    }
    check_importing(check_list, folder.text);
    const char *store = folder.text;
    Error error;
    if (run_step(WORDS("simtrace", "collect", "--json", "--episodes", "1", "--", store), "episodes",
                 &error) &&
        run_step(WORDS("simtrace", "validate", "--json", "--", store), "episodes", &error) &&
        run_step(WORDS("simtrace", "replay", "--json", "--all", "--check", "--", store), "exact",
                 &error))
        checks_add(check_list, "recording", CHECK_OK, NULL,
                   "an episode with images records, validates and replays exactly");
    else
        checks_add(check_list, "recording", CHECK_FAILED,
                   "Fix any failure above first. Recording also needs UDP on loopback, and a "
                   "local disk with some room in TMPDIR.",
                   "%s", error.message);
    folder_remove(store);
}

void doctor_check_installation(CheckList *check_list)
{
    for (size_t i = 0; i < COUNT_OF(PROGRAMS); i++)
        check_program(check_list, PROGRAMS[i].name, PROGRAMS[i].only_for);
    checks_add(check_list, "ffmpeg", CHECK_OK, NULL, "%s",
               ffmpeg_check(&(Error){0}) ? "on the PATH" : "not installed, and only for videos");
    check_hashes(check_list);
    check_recording(check_list);
}
