#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/pinned.hpp"

namespace semel::jobs {

/// Why a broker cannot be used.
struct Trouble {
  std::string cause;
  /// The broker's code for a refusal, which someone has to see to. 0 for an outage, which may end by itself.
  int refusal = 0;
};

/// Logs each trouble once, however many connections run into it and however its wording changes, and then its end.
class BrokerLog : Pinned {
 public:
  enum class Level : uint8_t { info, warning, error };
  using Report = std::function<void(Level, std::string_view)>;

  explicit BrokerLog(Report report) : report_(std::move(report)) {}

  void write(Level level, std::string news) const;

  /// `part` names who has the trouble.
  void trouble(const std::string& part, const Trouble& trouble);
  void relief(const std::string& part);
  void note(const std::string& part, const std::optional<Trouble>& state) {
    state ? trouble(part, *state) : relief(part);
  }

 private:
  [[nodiscard]] bool is_known(int refusal) const;

  Report report_;
  std::map<std::string, std::set<int>> troubles_;
};

}  // namespace semel::jobs
