#include "shim/init/pipes.h"

#include "shim/init/proc.h"
#include "shim/logic/procfs.h"
#include "shim/sys/syscall.h"

#include <sys/stat.h>

enum {
    MAX_PIPES = 128
};

static int adopted[MAX_PIPES];
static size_t adopted_count;

/* The mode of a link under fd/ tells how the file was opened. */
static bool is_read_end(const ProcListing *descriptors)
{
    struct stat link = {0};
    return SYS(newfstatat, descriptors->directory, descriptors->name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
           (link.st_mode & (S_IRUSR | S_IWUSR)) == S_IRUSR;
}

void pipes_adopt(const ProcessTree *tree, const Process *parent)
{
    ProcListing descriptors;
    const int directory = proc_open_same(parent);
    proc_assume_owner(parent);
    proc_listing_open(&descriptors, directory, "fd");
    for (int number; adopted_count < MAX_PIPES && (number = proc_listing_next(&descriptors)) >= 0;) {
        char buffer[32];
        /* Its children read the same stdin. */
        if (number == STDIN_FILENO)
            continue;
        const uint64_t pipe =
            procfs_parse_pipe(sys_read_link(descriptors.directory, descriptors.name, buffer, sizeof buffer));
        if (pipe == 0 || !ptree_has_writer(tree, pipe, parent) || !is_read_end(&descriptors))
            continue;
        const int copy = sys_open(descriptors.directory, descriptors.name, O_RDONLY | O_NONBLOCK);
        if (copy >= 0)
            adopted[adopted_count++] = copy;
    }
    proc_resume_self();
    sys_close(descriptors.directory);
    sys_close(directory);
}

bool pipes_drain(void)
{
    bool any = false;
    for (size_t i = adopted_count; i-- > 0;) {
        char buffer[64 * 1024];
        const long count = SYS(read, adopted[i], buffer, sizeof buffer);
        any = any || count > 0;
        if (count == 0) {
            sys_close(adopted[i]);
            adopted[i] = adopted[--adopted_count];
        }
    }
    return any;
}
