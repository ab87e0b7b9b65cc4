/* A file is written under a hidden name in its folder and then renamed. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "frame/files.h"

/* A signal is noticed between pieces. */
#define PIECE_SIZE ((size_t)8 << 20)

/* While a hidden file exists a signal is only noted. Each writer then removes its own, and the last
 * one ends the program. */
static atomic_int writers, pending_signal;

static void die_if_idle(void) {
    if (pending_signal && !writers) {
        signal(pending_signal, SIG_DFL);
        kill(getpid(), pending_signal);
    }
}

static void on_signal(int number) {
    pending_signal = number;
    die_if_idle();
}

static void on_bus_error(int number) {
    static const char line[] = "pixkiln: an input shrank, or its disk failed, while it was read\n";
    (void)!write(STDERR_FILENO, line, sizeof line - 1);
    for (on_signal(number); writers;)
        sleep(1);
    _exit(CLI_EXIT_FAILED);
}

static void stop_writing(void) {
    writers--;
    die_if_idle();
    while (pending_signal)
        pause();
}

void cli_catch_signals(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, before;
    for (size_t i = 0; i < CLI_COUNT(signals); i++)
        if (sigaction(signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    signal(SIGXFSZ, SIG_IGN);
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = on_bus_error}, NULL);
}

/* These functions return 0 or an errno value. */
static int write_all(int descriptor, const uint8_t *data, size_t size) {
    while (size && !pending_signal) {
        ssize_t count = write(descriptor, data, CLI_MIN(size, PIECE_SIZE));
        if (count < 0 && errno != EINTR)
            return errno;
        data += CLI_MAX(count, 0);
        size -= (size_t)CLI_MAX(count, 0);
    }
    return pending_signal ? EINTR : 0;
}

static int close_after(int descriptor, int error) {
    return close(descriptor) != 0 && !error ? errno : error;
}

static int make_parents(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        int error = mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : errno;
        *slash = '/';
        if (error)
            return error;
    }
    return 0;
}

static int create_hidden(const char *path, char hidden[PATH_MAX], int *descriptor) {
    static atomic_uint serial;
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash - path) + 1 : 0;
    for (bool parents_made = false;;) {
        if (snprintf(hidden, PATH_MAX, "%.*s.pixkiln-%d-%u", folder_length, path, (int)getpid(),
                     serial++) >= PATH_MAX)
            return ENAMETOOLONG;
        *descriptor = open(hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        int error = *descriptor < 0 ? errno : 0;
        if (error == ENOENT && !parents_made) {
            parents_made = true;
            if ((error = make_parents(hidden)))
                return error;
        } else if (error != EEXIST) {
            return error;
        }
    }
}

/* Over an old file, ext4's rename starts writing the new one and frees the old one's blocks, all
 * under the folder's lock. Doing the first before it and the second after lets threads overlap. */
static int rename_over(const char *hidden, const char *path) {
    int old = open(path, O_PATH | O_CLOEXEC);
    int error = rename(hidden, path) != 0 ? errno : 0;
    if (old >= 0)
        close(old);
    return error;
}

/* `durable` waits for the disk, so that a power cut cannot lose both the old and the new file. */
static int replace(const char *path, const struct stat *old, bool durable, const void *data,
                   size_t size) {
    char hidden[PATH_MAX];
    int descriptor = -1;
    int error = pending_signal ? EINTR : create_hidden(path, hidden, &descriptor);
    if (error)
        return error;
    if (old)
        fchmod(descriptor, old->st_mode & 0777);
    error = write_all(descriptor, data, size);
    if (!error && durable && fsync(descriptor) != 0)
        error = errno;
    if (!error && old)
        sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE); /* see rename_over */
    error = close_after(descriptor, error);
    if (!error)
        error = rename_over(hidden, path);
    if (error)
        unlink(hidden);
    return error;
}

static int write_path(const char *path, bool durable, const void *data, size_t size) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        int descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return descriptor < 0 ? errno : close_after(descriptor, write_all(descriptor, data, size));
    }
    /* A symbolic link stays one, and a file that is protected from writing stays as it is. */
    char target[PATH_MAX];
    if (exists && (!realpath(path, target) || access(target, W_OK) != 0))
        return errno;
    writers++;
    int error = replace(exists ? target : path, exists ? &old : NULL, durable, data, size);
    stop_writing();
    return error;
}

static bool same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && S_ISREG(first.st_mode) &&
           (cli_is_stream(b) ? fstat(STDIN_FILENO, &second) : stat(b, &second)) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool check_extra_output(cli_task *task, const char *path) {
    for (size_t i = 0; i < task->input_count; i++)
        if (same_file(path, task->inputs[i]))
            return cli_fail(task, "%s is an input and is not overwritten", path);
    if (task->output && (strcmp(path, task->output) == 0 || same_file(path, task->output)))
        return cli_fail(task, "%s is named for two outputs", path);
    return true;
}

bool cli_write_file(cli_task *task, const char *path, const void *data, size_t size) {
    if (path != task->output)
        CLI_TRY(check_extra_output(task, path));
    bool stream = cli_is_stream(path);
    int error = stream ? write_all(STDOUT_FILENO, data, size)
                       : write_path(path, task->replaces_input, data, size);
    if (error)
        return cli_fail(task, "cannot write %s: %s", stream ? "to standard output" : path,
                        strerror(error));
    task->bytes_written += size;
    return true;
}
