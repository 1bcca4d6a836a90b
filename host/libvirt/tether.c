/* We hold both ends of a pipe. Whichever is closed first makes the other ready, and that one's
 * owner gets SIGKILL in place of SIGIO. The kernel holds the owner itself and not its number, so a
 * number that has been used again is safe. */
#include "host/libvirt/tether.h"

#include <fcntl.h>
#include <signal.h>

#include "base/cleanup.h"

void tether_tie(struct tether *tether, pid_t thread)
{
    tether_cut(tether);
    if (pipe2(tether->ends, O_CLOEXEC) < 0)
        return;
    for (size_t i = 0; i < LENGTH(tether->ends); i++) {
        fcntl(tether->ends[i], F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, thread});
        fcntl(tether->ends[i], F_SETSIG, SIGKILL);
        fcntl(tether->ends[i], F_SETFL, O_ASYNC);
    }
}

void tether_cut(struct tether *tether)
{
    close_fd(&tether->ends[0]);
    close_fd(&tether->ends[1]);
}
