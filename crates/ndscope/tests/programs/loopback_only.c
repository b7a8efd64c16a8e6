// A shared library to preload: whatever would listen on all interfaces listens on loopback.
// Open MPI 4 has no setting for that.
#define _GNU_SOURCE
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
  if (address->sa_family == AF_INET6) {
    struct sockaddr_in6 own = *any.__sockaddr_in6__;
    own.sin6_addr = in6addr_loopback;
    return syscall(SYS_bind, socket, &own, sizeof own);
  }
  return syscall(SYS_bind, socket, address, length);
}
