// Where no token is set, a gateway leaves one in a file that is named for its admin address, and locks the file for
// as long as it runs. So its user's commands find it, and know that whoever listens at that address is that gateway.
#pragma once

#include <filesystem>

#include "base/file_descriptor.hpp"
#include "base/pinned.hpp"
#include "net/address.hpp"

namespace semel::admin {

/// A new token for the admin listener, on file while this lives.
class TokenFile : Pinned {
 public:
  TokenFile(int listener, const std::string& home);
  ~TokenFile() { remove(); }

  [[nodiscard]] const std::string& token() const { return token_; }

  /// Empty if there is no safe place for it.
  [[nodiscard]] std::string path() const { return files_.empty() ? "" : files_.front().path.string(); }

 private:
  struct Locked {
    std::filesystem::path path;
    FileDescriptor file;
  };

  bool write(const std::filesystem::path& path);
  void remove();

  std::string token_;
  std::vector<Locked> files_;
};

struct Access {
  net::HostPort server;
  std::string token;
};

/// The token of this user's gateway at `address`, and the one IP address to which it may be sent.
std::optional<Access> find_token_file(const net::HostPort& address, const std::string& home);

}  // namespace semel::admin
