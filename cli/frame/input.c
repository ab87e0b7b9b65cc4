#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "frame/files.h"

/* Mapping is faster than reading into new memory, and lets a header past the limits be refused
 * without reading the rest. But a mapped file that shrinks ends the program, so a run of many files
 * maps only huge ones. */
#define MAP_THRESHOLD ((off_t)128 << 20)
#define MAP_THRESHOLD_ALONE ((off_t)256 << 10)
#define FIRST_CAPACITY ((size_t)1 << 20)

bool cli_is_stream(const char *path) { return strcmp(path, "-") == 0; }

const char *cli_extension(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

bool cli_has_extension(const char *path, const char *extensions) {
    const char *extension = cli_extension(path);
    while (*extensions) {
        size_t length = strcspn(extensions, " ");
        if (length == strlen(extension) && strncasecmp(extension, extensions, length) == 0)
            return true;
        extensions += length + (extensions[length] == ' ');
    }
    return false;
}

static bool fail_to_read(cli_task *task) {
    return cli_fail(task, "cannot read it: %s", strerror(errno));
}

static void unmap(void *data, size_t size) { munmap(data, size); }

/* The file lies over zero pages one byte longer, which supply the NUL. NULL if it cannot. */
static void *map_file(int descriptor, size_t size) {
    const int access = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_NORESERVE;
    void *data = mmap(NULL, size + 1, access, flags | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return NULL;
    if (mmap(data, size, access, flags | MAP_FIXED, descriptor, 0) == data)
        return data;
    unmap(data, size + 1);
    return NULL;
}

static bool grow(cli_task *task, cli_bytes *file, size_t capacity) {
    uint8_t *larger = cli_alloc(task, capacity + 1);
    CLI_TRY(larger);
    if (file->data) {
        memcpy(larger, file->data, file->size);
        cli_free(task, file->data);
    }
    file->data = larger;
    return true;
}

static bool read_to_end(cli_task *task, int descriptor, size_t capacity, bool (*wanted)(cli_bytes),
                        cli_bytes *file) {
    CLI_TRY(grow(task, file, capacity));
    for (;;) {
        if (file->size == capacity) {
            if (wanted && capacity >= CLI_HEAD_SIZE && !wanted(*file))
                break;
            CLI_TRY(grow(task, file, capacity *= 2));
        }
        ssize_t count = read(descriptor, file->data + file->size, capacity - file->size);
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return fail_to_read(task);
        file->size += (size_t)CLI_MAX(count, 0);
    }
    file->data[file->size] = '\0';
    return true;
}

static bool read_descriptor(cli_task *task, int descriptor, bool (*wanted)(cli_bytes),
                            cli_bytes *file) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return fail_to_read(task);
    if (!S_ISREG(status.st_mode))
        return read_to_end(task, descriptor, FIRST_CAPACITY, wanted, file);
    size_t size = (size_t)status.st_size;
    bool large = status.st_size >= (task->alone ? MAP_THRESHOLD_ALONE : MAP_THRESHOLD);
    void *map = large && lseek(descriptor, 0, SEEK_CUR) == 0 ? map_file(descriptor, size) : NULL;
    if (!map)
        return read_to_end(task, descriptor, size + 1, wanted, file);
    cli_expect(task, size);
    *file = (cli_bytes){map, size};
    return cli_adopt(task, map, size + 1, unmap);
}

bool cli_read_file_if(cli_task *task, const char *path, bool (*wanted)(cli_bytes head),
                      cli_bytes *file) {
    *file = (cli_bytes){0};
    task->subject = path;
    bool stream = cli_is_stream(path);
    int descriptor = stream ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_to_read(task);
    bool done = read_descriptor(task, descriptor, wanted, file);
    if (!stream)
        close(descriptor);
    task->bytes_read += file->size;
    return done;
}

bool cli_read_file(cli_task *task, const char *path, cli_bytes *file) {
    return cli_read_file_if(task, path, NULL, file);
}
