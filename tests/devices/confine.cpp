// Runs a command that cannot open vsock sockets, which a network namespace does not confine.
// Refuses to run it at all where there is a network interface other than loopback that is up.
#include <ifaddrs.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <net/if.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <iterator>

namespace {

bool has_only_loopback() {
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) {
    return false;
  }
  bool alone = true;
  for (const ifaddrs* each = interfaces; each != nullptr; each = each->ifa_next) {
    alone = alone && (each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP;
  }
  freeifaddrs(interfaces);
  return alone;
}

bool refuse_vsock() {
  sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_VSOCK, 0, 2),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
  };
  const sock_fprog program = {static_cast<unsigned short>(std::size(rules)), rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    return false;
  }
  // A kernel with no vsock gives another error, so this one shows that the filter works.
  return socket(AF_VSOCK, SOCK_STREAM, 0) < 0 && errno == EACCES;
}

int refuse(const char* reason) {
  std::fprintf(stderr, "confine: %s\n", reason);
  return 1;
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 2) {
    return refuse("give a command");
  }
  if (!has_only_loopback()) {
    return refuse("not in a network namespace of its own");
  }
  if (!refuse_vsock()) {
    return refuse("cannot refuse vsock sockets");
  }
  execv(arguments[1], arguments + 1);
  std::perror(arguments[1]);
  return 1;
}
