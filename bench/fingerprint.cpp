// Prints how fast each kind of body is fingerprinted, beside raw SHA-256, as JSON lines.
#include "core/fingerprint.hpp"

#include <chrono>
#include <functional>
#include <random>

#include <fmt/core.h>

namespace {

using namespace semel;
using Clock = std::chrono::steady_clock;
using Random = std::mt19937;

constexpr int kRounds = 7;
constexpr size_t kBytesPerRound = 30 * kMiB;

std::string repeated(size_t size, std::string_view open, std::string_view close,
                     const std::function<std::string(Random&)>& item) {
  Random random(1);
  std::string text(open);
  text += item(random);
  while (text.size() < size) text += "," + item(random);
  return text.append(close);
}

std::string order_line(Random& random) {
  return fmt::format(
      R"({{"sku":"SKU-{:08x}","quantity":{},"price":{{"currency":"usd","amount":{}.{:02}}},"gift":false,)"
      R"("description":"Blue cotton shirt, size {}","tags":["summer","sale"]}})",
      random(), random() % 9, random() % 500, random() % 100, random() % 50);
}

std::string measurement(Random& random) { return fmt::format("{}.{:04}", random() % 1000, random() % 10000); }

std::string noise(size_t size) {
  Random random(1);
  std::string bytes(size, '\0');
  for (char& c : bytes) c = static_cast<char>(random());
  return bytes;
}

/// The best of several rounds, as noise only ever slows one down.
void report(std::string_view kind, size_t size, size_t actual_size, const std::function<void()>& work) {
  const size_t repeats = kBytesPerRound / size;
  std::chrono::duration<double> best = 1h;
  for (int round = 0; round < kRounds; ++round) {
    const Clock::time_point start = Clock::now();
    for (size_t count = 0; count < repeats; ++count) work();
    best = std::min<std::chrono::duration<double>>(best, Clock::now() - start);
  }
  fmt::print("{{\"kind\":\"{}\",\"bytes\":{},\"mb_per_s\":{:.0f}}}\n", kind, size,
             static_cast<double>(repeats * actual_size) / best.count() / 1e6);
}

void report_fingerprint(std::string_view kind, size_t size, std::string_view type, const std::string& body) {
  const core::Policy policy;
  const std::array<Header, 1> headers{{{"Content-Type", type}}};
  report(kind, size, body.size(), [&] { core::fingerprint(policy, {}, {"", headers, body}); });
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  for (const size_t size : {16 * kKiB, 1 * kMiB, 30 * kMiB}) {
    const std::string bytes = noise(size);
    report("sha256", size, size, [&] {
      core::Sha256 hash;
      hash.append(bytes);
      hash.finish();
    });
    report_fingerprint("binary", size, "application/octet-stream", bytes);
    report_fingerprint("multipart", size, "multipart/form-data; boundary=7MA4YWxkTrZu0gW",
                       "--7MA4YWxkTrZu0gW\r\n\r\n" + bytes + "\r\n--7MA4YWxkTrZu0gW--\r\n");
    report_fingerprint("json", size, "application/json", repeated(size, R"({"lines":[)", "]}", order_line));
    report_fingerprint("json-numbers", size, "application/json", repeated(size, "[", "]", measurement));
  }
}
