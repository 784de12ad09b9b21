#include "telemetry/log.hpp"

#include <condition_variable>
#include <deque>
#include <thread>

#include <boost/json/serialize.hpp>
#include <spdlog/async.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include "base/text.hpp"

namespace semel::telemetry {
namespace {

constexpr size_t kMaxQueuedLines = 8192;
constexpr size_t kMaxQueuedRecords = 200'000;
constexpr size_t kMaxFieldBytes = 1024;

constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};

std::string quoted(std::string_view text) { return boost::json::serialize(boost::json::string_view(text)); }

bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return is_printable(c) && c != ' ' && c != '"' && c != '\\'; });
}

/// Empty if the field is to be left out.
std::string render(const Field& field, LogFormat format) {
  if (const auto* number = std::get_if<int64_t>(&field.value)) return *number == 0 ? "" : std::to_string(*number);
  const std::string_view text = std::get<std::string_view>(field.value).substr(0, kMaxFieldBytes);
  return text.empty() || (format == LogFormat::text && is_plain(text)) ? std::string(text) : quoted(text);
}

}  // namespace

/// spdlog's own queue either drops lines or blocks the caller.
class Log::Records {
 public:
  explicit Records(spdlog::sink_ptr sink) : sink_(std::move(sink)) {}

  void add(Level level, std::string text) {
    const std::lock_guard lock(mutex_);
    lines_.push_back({spdlog::log_clock::now(), level, std::move(text)});
    added_.notify_one();
  }

  size_t size() {
    const std::lock_guard lock(mutex_);
    return lines_.size();
  }

 private:
  struct Line {
    spdlog::log_clock::time_point time;
    Level level;
    std::string text;
  };

  void write_all(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (added_.wait(lock, stop, [this] { return !lines_.empty(); })) {
      const Line line = std::move(lines_.front());
      lines_.pop_front();
      lock.unlock();
      sink_->log({line.time, {}, "", kLevels[static_cast<size_t>(line.level)], line.text});
      lock.lock();
    }
  }

  spdlog::sink_ptr sink_;
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<Line> lines_;
  std::jthread thread_{[this](const std::stop_token& stop) { write_all(stop); }};
};

Log::Log(LogFormat format, Level level)
    : format_(format),
      level_(level),
      writer_(std::make_shared<spdlog::details::thread_pool>(kMaxQueuedLines, 1)),
      logger_(std::make_shared<spdlog::async_logger>("", std::make_shared<spdlog::sinks::stderr_color_sink_mt>(),
                                                     writer_, spdlog::async_overflow_policy::overrun_oldest)),
      records_(std::make_unique<Records>(logger_->sinks().front())) {
  logger_->set_level(spdlog::level::debug);
  logger_->set_pattern(format == LogFormat::json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})"
                                                 : "%Y-%m-%dT%H:%M:%S.%eZ %^%-7l%$ %v",
                       spdlog::pattern_time_type::utc);
}

Log::~Log() { writer_.reset(); }  // Waits until the queued lines are out.

void Log::write(Level level, std::string_view message, const std::vector<Field>& fields) {
  if (wants(level)) logger_->log(kLevels[static_cast<size_t>(level)], spdlog::string_view_t(line_of(message, fields)));
}

void Log::record(Level level, std::string_view message, const std::vector<Field>& fields) {
  records_->add(level, line_of(message, fields));
}

bool Log::overfull() const { return records_->size() >= kMaxQueuedRecords; }

std::string Log::line_of(std::string_view message, const std::vector<Field>& fields) const {
  const bool json = format_ == LogFormat::json;
  std::string line = json ? quoted(message) : std::string(message);
  for (const Field& field : fields) {
    const std::string value = render(field, format_);
    if (value.empty()) continue;
    line += json ? fmt::format(R"(,"{}":{})", field.name, value) : fmt::format("  {}={}", field.name, value);
  }
  return line;
}

}  // namespace semel::telemetry
