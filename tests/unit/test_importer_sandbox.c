// What the kernel refuses a process that has entered the importer's sandbox.
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/importer/sandbox.h"
#include "tests/unit/support/check.h"

static bool is_refused(long result)
{
    return result == -1 && errno == EPERM;
}

// Returns the number of the first check that fails, or 0.
static int try_calls(const char *path, int inherited)
{
    char byte;
    if (!importer_sandbox_enter(&(Error){0}))
        return 1;
    const bool passed[] = {
        is_refused(open(path, O_RDONLY)),
        is_refused(unlink(path)),
        is_refused(pread(inherited, &byte, 1, 0)),
        is_refused(read(inherited, &byte, 1)),
        is_refused(write(inherited, "x", 1)),
        is_refused((long)mmap(NULL, 1, PROT_READ, MAP_PRIVATE, inherited, 0)),
        is_refused(socket(AF_UNIX, SOCK_STREAM, 0)),
        is_refused(execv(path, (char *[]){"", NULL})),
        mmap(NULL, 1 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED,
    };
    for (int i = 0; i < (int)COUNT_OF(passed); i++)
        if (!passed[i])
            return 2 + i;
    return 0;
}

TEST(it_gets_memory_but_no_file_socket_or_program)
{
    char path[] = "/tmp/simtrace-sandbox-XXXXXX";
    int file = mkstemp(path), status = -1;
    assert_true(file >= 0);
    pid_t child = fork();
    if (child == 0)
        _exit(try_calls(path, file));
    assert_int_equal(waitpid(child, &status, 0), child);
    close(file);
    assert_int_equal(unlink(path), 0);
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_gets_memory_but_no_file_socket_or_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
