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
  const FileDescriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  require(static_cast<bool>(file));
  Bytes<32> secret{};
  const ssize_t size = ::read(file.get(), secret.data(), secret.size());
  require(size >= 0);
  // One that is not whole was never synced, and so never used.
  if (size != std::ssize(secret)) {
    require(::getrandom(secret.data(), secret.size(), 0) == std::ssize(secret));
    require(::pwrite(file.get(), secret.data(), secret.size(), 0) == std::ssize(secret));
  }
  const FileDescriptor folder(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  require(::fsync(file.get()) == 0 && folder && ::fsync(folder.get()) == 0);
  return secret;
}

}  // namespace semel::store
