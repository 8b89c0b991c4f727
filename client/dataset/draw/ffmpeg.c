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
#define STDERR_MAX_BYTES (PATH_MAX + 256)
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

// clang-format off
static const char *const FOR_VIEWING[] = {
    // Players guess differently at colours that are not labelled.
    "-vf", "scale=out_color_matrix=bt709,format=yuv420p",
    "-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1", NULL,
};

static const char *const FOR_TRAINING[] = {
    // BT.601's matrix, because loaders that ignore the tags assume it.
    "-vf", ("scale=out_color_matrix=bt601:out_range=tv:flags=bicubic+accurate_rnd,format=yuv420p,"
            "setparams=range=tv:colorspace=smpte170m:color_primaries=bt709:color_trc=iec61966-2-1"),
    "-color_range", "tv", "-colorspace", "smpte170m",
    "-color_primaries", "bt709", "-color_trc", "iec61966-2-1",
    // With no B-frames, frames are stored in the order shown, so every loader seeks exactly. The
    // bytes depend on the number of threads.
    "-bf", "0", "-threads", "4", "-filter_threads", "1", NULL,
};

static const char *const LOSSLESS[] = {
    "-c:v", "ffv1", "-level", "3", "-g", "1", "-slices", "4", "-threads", "4",
    "-fflags", "+bitexact", "-f", "matroska", NULL,
};
// clang-format on

static const struct {
    const char *pixel_format; // of the frames that it is given
    const char *const *arguments;
    bool is_h264;
} CODECS[] = {
    [VIDEO_H264_FOR_VIEWING] = {"rgb24", FOR_VIEWING, true},
    [VIDEO_H264_FOR_TRAINING] = {"rgb24", FOR_TRAINING, true},
    [VIDEO_LOSSLESS_8] = {"gray", LOSSLESS},
    [VIDEO_LOSSLESS_16] = {"gray16le", LOSSLESS},
};

typedef Array(const char *) CommandLine;

static void add_arguments(CommandLine *line, const char *const *arguments)
{
    while (*arguments)
        array_push(line, *arguments++);
}

// Returns an errno value, or 0.
static int spawn(Ffmpeg *ffmpeg, const char *program, VideoEncoding encoding, int input)
{
    char size[32], rate[32], crf[16], comment[32], target[PATH_MAX + 8];
    TEXT_FORMAT(size, "%dx%d", encoding.width, encoding.height);
    TEXT_FORMAT(rate, "%d/%d", FRAMES_PER_SECOND, encoding.every);
    TEXT_FORMAT(crf, "%d", encoding.crf);
    TEXT_FORMAT(comment, "comment=%s", SIGNATURE);
    // Without the prefix, "-a" would be an option and "a:b" an address.
    TEXT_FORMAT(target, "file:%s", ffmpeg->path);
    // clang-format off
    const char *const source[] = {
        "ffmpeg", "-nostdin", "-loglevel", "error", "-xerror", "-y",
        "-f", "rawvideo", "-pixel_format", CODECS[encoding.codec].pixel_format,
        "-video_size", size, "-framerate", rate, "-i", "pipe:0", NULL,
    };
    const char *const h264[] = {
        // A key frame in every 30, for seeking.
        "-c:v", "libx264", "-preset", "veryfast", "-crf", crf, "-g", "30",
        "-metadata", comment, "-movflags", "+faststart", "-f", "mp4", NULL,
    };
    // clang-format on
    CommandLine line = {0};
    add_arguments(&line, source);
    add_arguments(&line, CODECS[encoding.codec].arguments);
    if (CODECS[encoding.codec].is_h264)
        add_arguments(&line, h264);
    array_push(&line, target);
    array_push(&line, NULL);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, ffmpeg->stderr_file, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, ffmpeg->stderr_file, STDERR_FILENO);
    int cause = posix_spawn(&ffmpeg->pid, program, &files, NULL, (char **)line.items, environ);
    posix_spawn_file_actions_destroy(&files);
    array_free(&line);
    return cause;
}

bool ffmpeg_start(Ffmpeg *ffmpeg, VideoEncoding encoding, const char *path, Error *error)
{
    Path program;
    if (!find_program(&program, error))
        return false;
    interrupt_catch();
    *ffmpeg = (Ffmpeg){path, encoding.codec, .stderr_file = memfd_create("ffmpeg", MFD_CLOEXEC)};
    int ends[2] = {-1, -1};
    int cause = ffmpeg->stderr_file >= 0 && pipe2(ends, O_CLOEXEC) == 0
                    ? spawn(ffmpeg, program.text, encoding, ends[0])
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
    // The path is a draft's, and may be so long as to hide the cause after it.
    const char *path = strstr(stderr_text, ffmpeg->path);
    if (path)
        return error_failed(error, "ffmpeg cannot write the video%s", path + strlen(ffmpeg->path));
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
         ((ok && status == 0 &&
           (!CODECS[ffmpeg->codec].is_h264 || ffmpeg_made_file(ffmpeg->path))) ||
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
