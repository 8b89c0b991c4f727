#include "common/asset/importer_process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/asset/cooked.h"
#include "common/asset/importer_protocol.h"
#include "common/asset/path_resolve.h"
#include "common/base/clock.h"
#include "common/base/text.h"

#define TIMEOUT_S 120
#define READS_MAX 4096

typedef struct Importer {
    ConfinedDir *folder;
    const char *path;
    pid_t pid;
    ImporterLink link;
    int stderr_file;
    int read_count;
} Importer;

static Path chosen_program;

void importer_set_folder(const char *folder)
{
    chosen_program = path_join(folder, IMPORTER_PROGRAM);
}

bool importer_handles(const char *path)
{
    const char *ending = strrchr(path, '.');
    return ending && (strcasecmp(ending, ".glb") == 0 || strcasecmp(ending, ".gltf") == 0 ||
                      strcasecmp(ending, ".fbx") == 0);
}

// Returns an errno value, or 0.
static int spawn(Importer *importer, const char *program, int socket)
{
    // The rest of the environment may hold secrets.
    char *environment[2] = {0};
    for (char **entry = environ; entry && *entry; entry++)
        if (strstr(*entry, "LD_LIBRARY_PATH=") == *entry)
            environment[0] = *entry;

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, importer->stderr_file, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    int cause = posix_spawn(&importer->pid, program, &files, NULL,
                            (char *[]){IMPORTER_PROGRAM, NULL}, environment);
    posix_spawn_file_actions_destroy(&files);
    return cause;
}

static bool start(Importer *importer, Error *error)
{
    int sockets[2], cause;
    importer->stderr_file = memfd_create("stderr", MFD_CLOEXEC);
    if (importer->stderr_file < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
        cause = errno;
    } else {
        importer->link = (ImporterLink){sockets[0], clock_now_ns() + TIMEOUT_S * NS_PER_S};
        Path program =
            chosen_program.text[0] ? chosen_program : path_of_sibling_program(IMPORTER_PROGRAM);
        cause = spawn(importer, program.text, sockets[1]);
        close(sockets[1]);
    }
    if (cause == ENOENT)
        return error_failed(error, "needs the program " IMPORTER_PROGRAM ", which is missing. "
                                   "Install it in the folder of SimTrace's other programs");
    return cause == 0 ||
           error_failed(error, "cannot start " IMPORTER_PROGRAM ": %s", strerror(cause));
}

static bool send_file(const Importer *importer, const char *path, const Bytes *content)
{
    return importer_send_text(importer->link, IMPORTER_PATH, path) &&
           importer_send(importer->link, IMPORTER_CONTENT, bytes_span(content));
}

static bool answer_read(Importer *importer, const char *name)
{
    Path path;
    Bytes content = {0};
    Error cause;
    bool is_read =
        (++importer->read_count <= READS_MAX ||
         error_input(&cause, "%.200s: is past the limit of %d files", name, READS_MAX)) &&
        path_resolve_find(importer->folder, name, importer->path, importer->path, &path, &cause) &&
        confined_dir_read_file(importer->folder, path.text, IMPORTER_FILE_MAX_BYTES, &content,
                               &cause);
    bool is_sent = is_read ? send_file(importer, path.text, &content)
                           : importer_send_text(importer->link, IMPORTER_FAILURE, cause.message);
    array_free(&content);
    return is_sent;
}

static bool note_material(ImportNotes *notes, const Bytes *body)
{
    ImportedMaterial material;
    if (body->count != sizeof material || notes->materials.count == COOKED_MATERIALS_MAX)
        return false;
    memcpy(&material, body->items, sizeof material);
    material.name[sizeof material.name - 1] = material.texture[sizeof material.texture - 1] = '\0';
    text_make_printable(material.name);
    text_make_printable(material.texture);
    array_push(&notes->materials, material);
    return true;
}

// Returns whether the importer got as far as a mesh or a failure, which is then in `body`.
static bool serve(Importer *importer, uint32_t *kind, Bytes *body)
{
    ImportNotes *notes = importer->folder->notes;
    while (importer_receive(importer->link, ASSET_MAX_BYTES, kind, body)) {
        const char *text = (const char *)body->items;
        if (*kind == IMPORTER_COOKED || *kind == IMPORTER_FAILURE)
            return true;
        if (*kind == IMPORTER_WARNING)
            import_warn(notes, "%s: %s", importer->path, text);
        else if (!(*kind == IMPORTER_READ && answer_read(importer, text)) &&
                 !(*kind == IMPORTER_MATERIAL && note_material(notes, body)))
            return false;
    }
    return false;
}

// Returns its status. A process that has closed its socket by ending keeps its own.
static int stop(const Importer *importer)
{
    int status = 0;
    kill(importer->pid, SIGKILL);
    while (waitpid(importer->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

static bool explain_early_end(const Importer *importer, int status, Error *error)
{
    char said[ERROR_MESSAGE_MAX] = "";
    if (pread(importer->stderr_file, said, sizeof said - 1, 0) > 0)
        said[strcspn(said, "\n")] = '\0';
    if (clock_now_ns() >= importer->link.deadline_ns)
        return error_input(error,
                           "was not imported within the limit of %d s. It is damaged or too large",
                           TIMEOUT_S);
    if (strstr(said, "out of memory") || strstr(said, "bad_alloc"))
        return error_input(error,
                           "ran the importer out of memory, of which it gets at most %d GiB. It is "
                           "damaged or too large",
                           (int)(IMPORTER_MEMORY_MAX_BYTES >> 30));
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
        return error_input(error, "crashed the importer (%s). It may be damaged: export it again",
                           strsignal(WTERMSIG(status)));
    return error_failed(error, "the importer ended without a mesh: %s",
                        said[0] ? said : "it was killed, or sent something else");
}

static bool run(Importer *importer, Bytes *model, Bytes *cooked, Error *error)
{
    uint32_t kind = IMPORTER_FAILURE;
    bool is_sent = send_file(importer, importer->path, model);
    array_free(model);
    bool has_result = is_sent && serve(importer, &kind, cooked);
    int status = stop(importer);
    if (!has_result)
        return explain_early_end(importer, status, error);
    return kind == IMPORTER_COOKED || error_input(error, "%s", (const char *)cooked->items);
}

bool importer_cook(ConfinedDir *folder, const AssetRequest *request, Bytes *cooked, Error *error)
{
    Bytes model = {0};
    if (!confined_dir_read_file(folder, request->path, IMPORTER_FILE_MAX_BYTES, &model, error)) {
        array_free(&model);
        return false;
    }
    if (request->mesh_options)
        import_warn(folder->notes, "%s: states its own axes, so YUp and LeftHanded are ignored",
                    request->path);
    Importer importer = {folder, request->path, .link.socket = -1};
    bool ok = start(&importer, error) && run(&importer, &model, cooked, error);
    if (!ok) {
        error_set(error, error->kind, "%s: %s", request->path, error->message);
        text_make_printable(error->message);
    }
    folder->was_missing = false; // it was only a buffer or a texture
    if (importer.link.socket >= 0)
        close(importer.link.socket);
    if (importer.stderr_file >= 0)
        close(importer.stderr_file);
    array_free(&model);
    return ok;
}
