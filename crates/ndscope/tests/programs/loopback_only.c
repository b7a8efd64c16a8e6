// A shared library to preload: whatever would listen on all interfaces listens on loopback.
// Open MPI 4 and torchrun have no setting for that.
#define _GNU_SOURCE
#include <errno.h>
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int socket, __CONST_SOCKADDR_ARG any, socklen_t length) {
  const struct sockaddr *address = any.__sockaddr__;
  if (address->sa_family == AF_INET) {
    struct sockaddr_in own = *any.__sockaddr_in__;
    own.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return syscall(SYS_bind, socket, &own, sizeof own);
  }
  // Servers then fall back to IPv4, where their clients look for them.
  if (address->sa_family == AF_INET6) return errno = EADDRNOTAVAIL, -1;
  return syscall(SYS_bind, socket, address, length);
}
