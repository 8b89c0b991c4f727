#include "common/importer/sandbox.h"

#include <errno.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/asset/importer_protocol.h"

// On a busy machine the daemon's tick and its clients go first.
#define NICENESS 5

static const int ALLOWED[] = {
    SCMP_SYS(brk),          SCMP_SYS(munmap),        SCMP_SYS(mremap),
    SCMP_SYS(madvise),      SCMP_SYS(mprotect),      SCMP_SYS(futex),
    SCMP_SYS(poll),         SCMP_SYS(ppoll),         SCMP_SYS(getpid),
    SCMP_SYS(gettid),       SCMP_SYS(clock_gettime), SCMP_SYS(rt_sigprocmask),
    SCMP_SYS(rt_sigreturn), SCMP_SYS(exit_group),    SCMP_SYS(restart_syscall),
    SCMP_SYS(sigaltstack), // for AddressSanitizer
};

// It keeps a limit that is lower already.
static bool lower_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return false;
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, value);
    return setrlimit(resource, &limit) == 0;
}

static bool limit_resources(void)
{
#ifndef __SANITIZE_ADDRESS__ // which reserves terabytes of addresses
    if (!lower_limit(RLIMIT_AS, IMPORTER_MEMORY_MAX_BYTES))
        return false;
#endif
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    return lower_limit(RLIMIT_CORE, 0) && lower_limit(RLIMIT_FSIZE, 1 << 20) &&
           prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
}

static bool allow_if(scmp_filter_ctx filter, int call, struct scmp_arg_cmp condition)
{
    return seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 1, condition) == 0;
}

// Any other call fails, and does not kill: libraries probe for things that they can do without.
static bool filter_system_calls(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    bool ok = filter != NULL;
    for (size_t i = 0; ok && i < COUNT_OF(ALLOWED); i++)
        ok = seccomp_rule_add(filter, SCMP_ACT_ALLOW, ALLOWED[i], 0) == 0;
    ok =
        ok && allow_if(filter, SCMP_SYS(recvfrom), SCMP_A0(SCMP_CMP_EQ, STDIN_FILENO)) &&
        allow_if(filter, SCMP_SYS(sendto), SCMP_A0(SCMP_CMP_EQ, STDIN_FILENO)) &&
        allow_if(filter, SCMP_SYS(write), SCMP_A0(SCMP_CMP_EQ, STDERR_FILENO)) &&
        allow_if(filter, SCMP_SYS(mmap),
                 SCMP_A3(SCMP_CMP_MASKED_EQ, MAP_ANONYMOUS, MAP_ANONYMOUS)) &&
        allow_if(filter, SCMP_SYS(tgkill), SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid())) && // abort
        seccomp_load(filter) == 0;
    seccomp_release(filter);
    return ok;
}

bool importer_sandbox_enter(Error *error)
{
    if (!limit_resources())
        return error_failed(error, "cannot limit its own resources: %s", strerror(errno));
    return filter_system_calls() ||
           error_failed(error, "this system refuses seccomp filters, and no glTF or FBX file is "
                               "read without one");
}
