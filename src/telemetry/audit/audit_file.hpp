#pragma once

#include "base/file_descriptor.hpp"
#include "telemetry/spool/spool.hpp"

namespace semel::telemetry {

inline constexpr std::string_view kStandardOutput = "-";

/// Where lines are appended. It must outlive its courier.
class AuditFile : Pinned {
 public:
  /// Throws `std::runtime_error`, as `reopen` does.
  explicit AuditFile(std::string path) : path_(std::move(path)) { reopen(); }

  /// Lines that are recorded after this go to the file that has the name now. If it fails, the old one stays in use.
  void reopen();

  std::unique_ptr<Courier> courier();

 private:
  class Appender;

  FileDescriptor take_opened();

  const std::string path_;
  std::mutex mutex_;
  FileDescriptor opened_;
};

}  // namespace semel::telemetry
