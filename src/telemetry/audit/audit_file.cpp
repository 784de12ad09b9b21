#include "telemetry/audit/audit_file.hpp"

#include <climits>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

namespace semel::telemetry {
namespace {

constexpr Duration kBetweenLooksAtFullPipe = 1ms;

std::string last_system_error() { return std::generic_category().message(errno); }

/// A full disk or a crash can leave half a line, which must not spoil the next.
bool ends_in_mid_line(const std::string& path, off_t size) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  char last = '\n';
  return size > 0 && ::pread(file.get(), &last, 1, size - 1) == 1 && last != '\n';
}

/// As much as a pipe takes at once, so that it neither blocks nor is mixed with the log. Whole lines if they fit.
std::string_view piece_for_pipe(std::string_view rest) {
  const std::string_view piece = rest.substr(0, PIPE_BUF);
  const size_t end = piece.rfind('\n');
  return end == std::string_view::npos ? piece : piece.substr(0, end + 1);
}

bool has_room(const FileDescriptor& file) {
  pollfd wanted{file.get(), POLLOUT, 0};
  return ::poll(&wanted, 1, 0) != 0;
}

}  // namespace

/// It writes on the spool's own thread, so a slow disk holds up nothing else.
class AuditFile::Appender final : public Courier {
 public:
  explicit Appender(AuditFile& owner) : owner_(owner) {}

  net::Task<std::optional<Failure>> carry(const Batch& batch) override {
    if (FileDescriptor next = owner_.take_opened()) switch_to(std::move(next), batch);
    if (needs_newline_ && ::write(file_.get(), "\n", 1) != 1) co_return Failure{last_system_error()};
    needs_newline_ = false;
    while (written_ < batch.bytes.size()) {
      while (!regular_ && !has_room(file_)) co_await net::sleep(kBetweenLooksAtFullPipe);
      const std::string_view rest = std::string_view(batch.bytes).substr(written_);
      const std::string_view piece = regular_ ? rest : piece_for_pipe(rest);
      const ssize_t taken = ::write(file_.get(), piece.data(), piece.size());
      if (taken < 0 && errno != EINTR && errno != EAGAIN) co_return Failure{last_system_error()};
      written_ += static_cast<size_t>(std::max<ssize_t>(taken, 0));
    }
    if (regular_ && ::fdatasync(file_.get()) != 0 && errno != EINVAL) co_return Failure{last_system_error()};
    written_ = 0;
    co_return std::nullopt;
  }

 private:
  void switch_to(FileDescriptor next, const Batch& batch) {
    struct stat facts{};
    file_ = std::move(next);
    regular_ = ::fstat(file_.get(), &facts) == 0 && S_ISREG(facts.st_mode);
    needs_newline_ = regular_ && owner_.path_ != kStandardOutput && ends_in_mid_line(owner_.path_, facts.st_size);
    // A line that the old file took half of begins again.
    while (written_ > 0 && batch.bytes[written_ - 1] != '\n') --written_;
  }

  AuditFile& owner_;
  FileDescriptor file_;
  bool regular_ = false;
  bool needs_newline_ = false;
  /// Of the present batch, so that another try repeats nothing.
  size_t written_ = 0;
};

void AuditFile::reopen() {
  constexpr int kFlags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
  FileDescriptor file(path_ == kStandardOutput ? ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                               : ::open(path_.c_str(), kFlags, S_IRUSR | S_IWUSR));
  if (!file) {
    const std::string cause = last_system_error();
    throw std::runtime_error(fmt::format(
        "cannot open the audit file {}: {}. Set `audit` to a file in a directory that this user may write to", path_,
        cause));
  }
  const std::lock_guard lock(mutex_);
  opened_ = std::move(file);
}

std::unique_ptr<Courier> AuditFile::courier() { return std::make_unique<Appender>(*this); }

FileDescriptor AuditFile::take_opened() {
  const std::lock_guard lock(mutex_);
  return std::move(opened_);
}

}  // namespace semel::telemetry
