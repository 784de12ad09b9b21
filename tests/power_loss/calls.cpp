// A program's own definition of a function comes before libc's, for the shared libraries that it loads too.
// A sync that is not known here makes nothing durable, so it fails the tests and cannot slip by.
#include <cstdarg>

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "disk.hpp"

namespace {

using semel::power_loss::Call;
using semel::power_loss::Disk;
using Kind = Call::Kind;

template <class Result, class... Arguments>
Result forward(const char* name, Call call, Arguments... arguments) {
  const auto real = reinterpret_cast<Result (*)(Arguments...)>(::dlsym(RTLD_NEXT, name));
  return static_cast<Result>(Disk::pass(call, [&]() -> ssize_t { return real(arguments...); }));
}

int forward_open(int directory, const char* path, int flags, va_list more) {
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(more, mode_t) : 0;
  // Direct writes are no more durable than others, and a file system in memory may refuse them.
  flags &= ~O_DIRECT;
  const auto real = reinterpret_cast<decltype(&::openat)>(::dlsym(RTLD_NEXT, "openat"));
  const auto make = [&]() -> ssize_t { return real(directory, path, flags, mode); };
  return static_cast<int>((flags & (O_CREAT | O_TRUNC)) != 0 ? Disk::pass({Kind::other}, make) : make());
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int fsync(int fd) { return forward<int>("fsync", {Kind::sync, fd}, fd); }
int fdatasync(int fd) { return forward<int>("fdatasync", {Kind::sync, fd}, fd); }

ssize_t write(int fd, const void* bytes, size_t size) {
  return forward<ssize_t>("write", {Kind::write, fd}, fd, bytes, size);
}
ssize_t pwrite(int fd, const void* bytes, size_t size, off_t at) {
  return forward<ssize_t>("pwrite", {Kind::write, fd, at}, fd, bytes, size, at);
}
ssize_t pwritev(int fd, const iovec* parts, int count, off_t at) { return pwritev2(fd, parts, count, at, 0); }
ssize_t pwritev2(int fd, const iovec* parts, int count, off_t at, int flags) {
  const bool durable = (flags & (RWF_DSYNC | RWF_SYNC)) != 0;
  return forward<ssize_t>("pwritev2", {Kind::write, fd, at, durable}, fd, parts, count, at, flags);
}

int open(const char* path, int flags, ...) {
  va_list more;
  va_start(more, flags);
  const int fd = forward_open(AT_FDCWD, path, flags, more);
  va_end(more);
  return fd;
}
int openat(int directory, const char* path, int flags, ...) {
  va_list more;
  va_start(more, flags);
  const int fd = forward_open(directory, path, flags, more);
  va_end(more);
  return fd;
}

int ftruncate(int fd, off_t size) noexcept { return forward<int>("ftruncate", {Kind::other, fd}, fd, size); }
int mkdir(const char* path, mode_t mode) noexcept { return forward<int>("mkdir", {Kind::other}, path, mode); }
int link(const char* from, const char* to) noexcept { return forward<int>("link", {Kind::other}, from, to); }
int unlink(const char* path) noexcept { return forward<int>("unlink", {Kind::other}, path); }
int rename(const char* from, const char* to) noexcept { return forward<int>("rename", {Kind::other}, from, to); }
int renameat(int here, const char* from, int there, const char* to) noexcept {
  return forward<int>("renameat", {Kind::other}, here, from, there, to);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
