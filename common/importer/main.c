// simtrace-import: cooks one glTF or FBX file for common/asset/importer_process.c.

#include <iconv.h>
#include <signal.h>
#include <strings.h>
#include <unistd.h>

#include "common/base/library_memory.h"
#include "common/base/log.h"
#include "common/config/options.h"
#include "common/importer/fbx.h"
#include "common/importer/geometry.h"
#include "common/importer/gltf.h"
#include "common/importer/materials.h"
#include "common/importer/parent.h"
#include "common/importer/rigging.h"
#include "common/importer/sandbox.h"

static const Usage USAGE = {
    IMPORTER_PROGRAM,
    "",
    "Reads a glTF or FBX file for simtrace or simtraced, which start it and talk to it over its\n"
    "standard input.",
    "simtrace mesh knight.glb",
};

static bool load(const ReceivedFile *file, SourceScene *source, Error *error)
{
    Span content = bytes_span(&file->content);
    if (content.size == 0)
        return error_input(error, "is empty");
    bool is_fbx =
        fbx_has_signature(content) ||
        (!gltf_has_signature(content) && strcasecmp(strrchr(file->path.text, '.'), ".fbx") == 0);
    return is_fbx ? fbx_load(content, source, error) : gltf_load(content, source, error);
}

static bool convert(SourceScene *source, Model *model, Error *error)
{
    MeshPlacements placements = {0};
    bool ok = geometry_find_placements(source, &placements, error) &&
              materials_convert(source, &placements, model, error);
    if (ok)
        geometry_append_static(source, &placements, model);
    ok = ok && rigging_convert(source, &placements, model, error);
    array_free(&placements);
    return ok;
}

// It leaves through _exit, which needs nothing that the sandbox forbids, and frees everything.
static _Noreturn void import(void)
{
    ReceivedFile file = parent_receive_model();
    SourceScene source;
    Model model = {0};
    Error error;
    if (!load(&file, &source, &error))
        parent_fail(error.message);
    array_free(&file.content);
    if (!convert(&source, &model, &error))
        parent_fail(error.message);
    Bytes cooked = {0};
    ImportNotes notes = {0};
    size_t prefix = strlen(": "); // of messages, after an empty path
    if (!model_cook_within_limits(&model, "", &notes, &cooked, &error))
        parent_fail(error.message + prefix);
    array_for_each (warning, &notes.warnings)
        parent_warn("%s", *warning + prefix);
    parent_send(IMPORTER_COOKED, bytes_span(&cooked));
    _exit(0);
}

// The C library loads its converters from files, so they are opened first and never closed.
static bool enter_sandbox(Error *error)
{
    (void)iconv_open("UTF-8", "UTF-16LE");
    (void)iconv_open("UTF-8", "UTF-16BE");
    return importer_sandbox_enter(error);
}

static bool check_parent(Error *error)
{
    struct stat input;
    return (fstat(STDIN_FILENO, &input) == 0 && S_ISSOCK(input.st_mode)) ||
           error_input(error, "this program is started by others. Run: simtrace mesh FILE");
}

int main(int argc, char **argv)
{
    Arguments arguments = {0};
    Error error = {0};
    library_memory_hook_json();
    // Ctrl-C reaches the whole process group, and the parent decides what it means.
    signal(SIGINT, SIG_IGN);
    if (options_parse(&USAGE, (const Option *const[]){NULL}, argc, argv, &arguments, &error) &&
        check_parent(&error) && enter_sandbox(&error))
        import();
    array_free(&arguments);
    if (error.kind != ERROR_NONE)
        log_error("%s", error.message);
    return (int)error.kind;
}
