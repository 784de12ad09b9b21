#include "store/embedded/secret.hpp"

#include <system_error>

#include <fcntl.h>
#include <sys/random.h>

#include "base/file_descriptor.hpp"

namespace semel::store {

Bytes<32> own_secret(const std::filesystem::path& directory) {
  const std::filesystem::path path = directory / "SECRET";
  const auto require = [&](bool succeeded) {
    if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot use " + path.string());
  };
  const FileDescriptor found(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  require(found || errno == ENOENT);
  Bytes<32> secret{};
  const ssize_t size = found ? ::read(found.get(), secret.data(), secret.size()) : 0;
  require(size >= 0);
  if (size != std::ssize(secret)) {
    // It gets its name only once it is synced, since a power cut can leave a file at its full size, but all zeros.
    const std::filesystem::path unfinished = directory / "SECRET.new";
    const FileDescriptor file(::open(unfinished.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    require(file && ::getrandom(secret.data(), secret.size(), 0) == std::ssize(secret));
    require(::write(file.get(), secret.data(), secret.size()) == std::ssize(secret) && ::fsync(file.get()) == 0);
    require(::rename(unfinished.c_str(), path.c_str()) == 0);
  }
  const FileDescriptor folder(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  require(folder && ::fsync(folder.get()) == 0);
  return secret;
}

}  // namespace semel::store
