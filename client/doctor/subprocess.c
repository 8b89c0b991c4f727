#include "client/doctor/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/util/interrupt.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/text.h"

#define TIMEOUT_S 120
#define POLL_MS 2

// Returns an errno value, or 0.
static int spawn(const char *program, const char *const *words, int output, int stderr_file,
                 pid_t *child)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, stderr_file, STDERR_FILENO);
    int cause = posix_spawn(child, program, &files, NULL, (char **)words, environ);
    posix_spawn_file_actions_destroy(&files);
    return cause;
}

static void read_first_line(int file, char line[ERROR_MESSAGE_MAX])
{
    ssize_t size = pread(file, line, ERROR_MESSAGE_MAX - 1, 0);
    line[MAX(size, 0)] = '\0';
    line[strcspn(line, "\n")] = '\0';
}

static bool wait_for_exit(const char *program, pid_t child, int stderr_file, Error *error)
{
    int status = 0;
    for (int64_t until_ns = clock_now_ns() + TIMEOUT_S * NS_PER_S;
         waitpid(child, &status, WNOHANG) == 0; clock_sleep_ms(POLL_MS)) {
        if (clock_now_ns() > until_ns) {
            kill(child, SIGKILL);
            waitpid(child, NULL, 0);
            return error_failed(error, "%s did not finish in %d s", program, TIMEOUT_S);
        }
    }
    if (WIFSIGNALED(status))
        return error_failed(error, "%s crashed: %s", program, strsignal(WTERMSIG(status)));
    char stderr_text[ERROR_MESSAGE_MAX];
    read_first_line(stderr_file, stderr_text);
    return WEXITSTATUS(status) == 0 ||
           (stderr_text[0]
                ? error_failed(error, "%s", stderr_text)
                : error_failed(error, "%s ended with status %d", program, WEXITSTATUS(status)));
}

bool subprocess_run(const char *const *words, SubprocessResult *result, Error *error)
{
    *result = (SubprocessResult){0};
    if (!interrupt_check(error))
        return false;
    Path program = path_of_sibling_program(words[0]);
    int output = memfd_create("output", MFD_CLOEXEC),
        stderr_file = memfd_create("complaints", MFD_CLOEXEC);
    pid_t child = 0;
    int cause = output < 0 || stderr_file < 0
                    ? errno
                    : spawn(program.text, words, output, stderr_file, &child);
    bool ok = cause == 0
                  ? wait_for_exit(program.text, child, stderr_file, error)
                  : error_failed(error, "cannot start %s: %s", program.text, strerror(cause));
    read_first_line(output, result->line);
    if (lseek(output, 0, SEEK_SET) == 0)
        result->document = json_loadfd(output, 0, NULL);
    close(output);
    close(stderr_file);
    return ok;
}
