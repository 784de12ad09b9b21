#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "base/pinned.hpp"

namespace spdlog {
class async_logger;
namespace details {
class thread_pool;
}
}  // namespace spdlog

namespace semel::telemetry {

enum class Level : uint8_t { debug, info, warn, error };
enum class LogFormat : uint8_t { text, json };

/// Empty text and zero are left out.
struct Field {
  std::string_view name;
  std::variant<std::string_view, int64_t> value;
};

/// Writes lines to standard error, from any thread. A reader that falls behind loses lines, and stalls nobody.
class Log : Pinned {
 public:
  Log(LogFormat format, Level level);
  ~Log();

  void set_level(Level level) { level_ = level; }
  [[nodiscard]] bool wants(Level level) const { return level >= level_.load(std::memory_order_relaxed); }

  /// `message` is Semel's own words. Whatever a user wrote belongs in `fields`, which are escaped.
  void write(Level level, std::string_view message, const std::vector<Field>& fields = {});

  /// For what must not be lost: it is written at any level, and is never dropped. Callers must heed `overfull`.
  void record(Level level, std::string_view message, const std::vector<Field>& fields);
  [[nodiscard]] bool overfull() const;

 private:
  class Records;

  [[nodiscard]] std::string line_of(std::string_view message, const std::vector<Field>& fields) const;

  LogFormat format_;
  std::atomic<Level> level_;
  std::shared_ptr<spdlog::details::thread_pool> writer_;
  std::shared_ptr<spdlog::async_logger> logger_;
  std::unique_ptr<Records> records_;
};

}  // namespace semel::telemetry
