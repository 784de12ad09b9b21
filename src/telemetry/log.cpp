#include "telemetry/log.hpp"

#include <boost/json/serialize.hpp>
#include <spdlog/async.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include "base/text.hpp"

namespace semel::telemetry {
namespace {

constexpr size_t kMaxQueuedLines = 8192;
constexpr size_t kMaxFieldBytes = 1024;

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

Log::Log(LogFormat format, Level level)
    : format_(format),
      level_(level),
      writer_(std::make_shared<spdlog::details::thread_pool>(kMaxQueuedLines, 1)),
      logger_(std::make_shared<spdlog::async_logger>("", std::make_shared<spdlog::sinks::stderr_color_sink_mt>(),
                                                     writer_, spdlog::async_overflow_policy::overrun_oldest)) {
  logger_->set_level(spdlog::level::debug);
  logger_->set_pattern(format == LogFormat::json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})"
                                                 : "%Y-%m-%dT%H:%M:%S.%eZ %^%-7l%$ %v",
                       spdlog::pattern_time_type::utc);
}

Log::~Log() { writer_.reset(); }  // Waits until the queued lines are out.

void Log::write(Level level, std::string_view message, const std::vector<Field>& fields) {
  if (!wants(level)) return;
  const bool json = format_ == LogFormat::json;
  std::string line = json ? quoted(message) : std::string(message);
  for (const Field& field : fields) {
    const std::string value = render(field, format_);
    if (value.empty()) continue;
    line += json ? fmt::format(R"(,"{}":{})", field.name, value) : fmt::format("  {}={}", field.name, value);
  }
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  logger_->log(kLevels[static_cast<size_t>(level)], spdlog::string_view_t(line));
}

}  // namespace semel::telemetry
