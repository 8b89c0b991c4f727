#include "local/host_process.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "common/asset/importer_process.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/memory.h"
#include "common/base/text.h"

static locale_t c_locale;
// Running servers are its readers, and a fork is its writer.
static pthread_rwlock_t fork_lock = PTHREAD_RWLOCK_INITIALIZER;

// The library has its own copy of Lua, so that libc_interpose.c applies to that copy and to nothing
// of the host's. The Makefile has the linker send these names here.
// NOLINTBEGIN(bugprone-reserved-identifier)

// Debian compiles its static Lua for programs, in which these three lie at a fixed offset.
extern FILE *__real_stdin, *__real_stdout, *__real_stderr;
FILE *__wrap_stdin, *__wrap_stdout, *__wrap_stderr;

__attribute__((constructor)) static void copy_standard_streams(void)
{
    __wrap_stdin = __real_stdin;
    __wrap_stdout = __real_stdout;
    __wrap_stderr = __real_stderr;
}

// Lua asks it for the decimal point. The C library's fills one struct for all threads and locales.
struct lconv *__wrap_localeconv(void);
struct lconv *__wrap_localeconv(void)
{
    static struct lconv c_numbers = {.decimal_point = ".", .thousands_sep = "", .grouping = ""};
    return &c_numbers;
}

// NOLINTEND(bugprone-reserved-identifier)

static void before_fork(void)
{
    pthread_rwlock_wrlock(&fork_lock);
}

static void after_fork_in_parent(void)
{
    pthread_rwlock_unlock(&fork_lock);
}

static void after_fork_in_child(void)
{
    pthread_rwlock_init(&fork_lock, NULL);
}

// The library is in `lib`, and the importer in the `bin` beside that.
static void find_importer(void)
{
    Dl_info library;
    const char *slash = dladdr(&fork_lock, &library) ? strrchr(library.dli_fname, '/') : NULL;
    if (!slash)
        return;
    Path folder;
    TEXT_FORMAT(folder.text, "%.*s/../bin", (int)(slash - library.dli_fname), library.dli_fname);
    importer_set_folder(folder.text);
}

static void prepare(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale || pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) != 0)
        memory_exhausted();
    find_importer();
    log_settings.program = "simtrace";
    log_never_wait(true);
}

bool host_process_prepare(Error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    HOST_PROCESS_SCOPE;
    return sodium_init() >= 0 || error_failed(error, "libsodium cannot start");
}

HostState host_process_enter(void)
{
    pthread_rwlock_rdlock(&fork_lock);
    HostState host = {uselocale(c_locale)};
    fegetmode(&host.float_mode);
    fesetmode(FE_DFL_MODE);
    return host;
}

void host_process_leave(const HostState *host)
{
    fesetmode(&host->float_mode);
    uselocale(host->locale);
    pthread_rwlock_unlock(&fork_lock);
}
