#include "client/dataset/draw/ffmpeg.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/util/interrupt.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/scene/snapshot.h"

#define SIGNATURE "Made by SimTrace"
#define STDERR_MAX_BYTES 256
#define TAGS_MAX_BYTES 512

static bool find_program(Path *program, Error *error)
{
    const char *folders = getenv("PATH");
    for (const char *rest = folders ? folders : "/usr/local/bin:/usr/bin"; *rest;) {
        size_t length = strcspn(rest, ":");
        struct stat status;
        if (length > 0 && TEXT_FORMAT(program->text, "%.*s/ffmpeg", (int)length, rest) &&
            stat(program->text, &status) == 0 && S_ISREG(status.st_mode) &&
            access(program->text, X_OK) == 0)
            return true;
        rest += length + (rest[length] == ':');
    }
    return error_failed(error, "a video needs the ffmpeg program, which is not on the PATH. On "
                               "Debian or Ubuntu, install it with: sudo apt install ffmpeg");
}

bool ffmpeg_check(Error *error)
{
    return find_program(&(Path){0}, error);
}

// Returns an errno value, or 0.
static int spawn(Ffmpeg *ffmpeg, const char *program, int width, int height, int input)
{
    char size[32], rate[16], comment[32], target[PATH_MAX + 8];
    TEXT_FORMAT(size, "%dx%d", width, height);
    TEXT_FORMAT(rate, "%d", FRAMES_PER_SECOND);
    TEXT_FORMAT(comment, "comment=%s", SIGNATURE);
    // Without the prefix, "-a" would be an option and "a:b" an address.
    TEXT_FORMAT(target, "file:%s", ffmpeg->path);
    // clang-format off
    const char *arguments[] = {
        "ffmpeg", "-nostdin", "-loglevel", "error", "-xerror", "-y",
        "-f", "rawvideo", "-pixel_format", "rgb24", "-video_size", size, "-framerate", rate,
        "-i", "pipe:0",
        // Players guess differently at colours that are not labelled.
        "-vf", "scale=out_color_matrix=bt709,format=yuv420p",
        "-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1",
        // A key frame each second, for scrubbing.
        "-c:v", "libx264", "-preset", "veryfast", "-crf", "20", "-g", rate,
        "-metadata", comment, "-movflags", "+faststart", "-f", "mp4", target, NULL,
    };
    // clang-format on
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, ffmpeg->stderr_file, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, ffmpeg->stderr_file, STDERR_FILENO);
    int cause = posix_spawn(&ffmpeg->pid, program, &files, NULL, (char **)arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    return cause;
}

bool ffmpeg_start(Ffmpeg *ffmpeg, int width, int height, const char *path, Error *error)
{
    Path program;
    if (!find_program(&program, error))
        return false;
    interrupt_catch();
    *ffmpeg = (Ffmpeg){path, .stderr_file = memfd_create("ffmpeg", MFD_CLOEXEC)};
    int ends[2] = {-1, -1};
    int cause = ffmpeg->stderr_file >= 0 && pipe2(ends, O_CLOEXEC) == 0
                    ? spawn(ffmpeg, program.text, width, height, ends[0])
                    : errno;
    close(ends[0]);
    ffmpeg->frames = ends[1];
    if (cause == 0)
        return true;
    close(ffmpeg->frames);
    close(ffmpeg->stderr_file);
    return error_failed(error, "cannot start %s: %s", program.text, strerror(cause));
}

bool ffmpeg_write(Ffmpeg *ffmpeg, Span frame, Error *error)
{
    ffmpeg->has_hung_up = !file_write_all(ffmpeg->frames, frame);
    return !ffmpeg->has_hung_up || error_failed(error, "ffmpeg has stopped reading");
}

// Its first line names the cause, and the rest are consequences.
static bool explain_failure(const Ffmpeg *ffmpeg, int status, Error *error)
{
    char stderr_text[STDERR_MAX_BYTES] = "";
    if (pread(ffmpeg->stderr_file, stderr_text, sizeof stderr_text - 1, 0) > 0)
        stderr_text[strcspn(stderr_text, "\r\n")] = '\0';
    text_make_printable(stderr_text);
    if (WIFSIGNALED(status))
        return error_failed(error, "ffmpeg was ended by a signal: %s", strsignal(WTERMSIG(status)));
    if (strstr(stderr_text, "libx264'") || strstr(stderr_text, "'preset'"))
        return error_failed(error, "this ffmpeg was built without libx264, the H.264 encoder. Put "
                                   "one that has it, such as Debian's, first on the PATH");
    if (stderr_text[0])
        return error_failed(error, "ffmpeg failed: %s", stderr_text);
    return error_failed(error, "ffmpeg ended with status %d, and without finishing the video",
                        WEXITSTATUS(status));
}

bool ffmpeg_finish(Ffmpeg *ffmpeg, bool ok, Error *error)
{
    bool is_abandoned = !ok && !ffmpeg->has_hung_up;
    if (is_abandoned)
        kill(ffmpeg->pid, SIGKILL);
    close(ffmpeg->frames);
    int status = 0;
    while (waitpid(ffmpeg->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    // Ctrl-C reaches ffmpeg too, which is then not to blame.
    ok = !is_abandoned && interrupt_check(error) &&
         ((ok && status == 0 && ffmpeg_made_file(ffmpeg->path)) ||
          explain_failure(ffmpeg, status, error));
    close(ffmpeg->stderr_file);
    return ok;
}

// An MP4 is a row of boxes, each of which starts with its size and its type.
static bool skip_box(int file, const char *type, off_t *offset)
{
    struct {
        uint32_t size;
        char type[4];
    } header;
    if (pread(file, &header, sizeof header, *offset) != sizeof header)
        return false;
    *offset += ntohl(header.size);
    return memcmp(header.type, type, sizeof header.type) == 0;
}

// The last thing that ffmpeg does is to move the index to the front. The tags are at its end.
bool ffmpeg_made_file(const char *path)
{
    char tags[TAGS_MAX_BYTES];
    off_t end = 0;
    int file = file_open_regular(path, &(size_t){0});
    if (file < 0)
        return false;
    bool is_ours = skip_box(file, "ftyp", &end) && skip_box(file, "moov", &end) &&
                   pread(file, tags, sizeof tags, end - TAGS_MAX_BYTES) == sizeof tags &&
                   memmem(tags, sizeof tags, SIGNATURE, strlen(SIGNATURE));
    close(file);
    return is_ours;
}
