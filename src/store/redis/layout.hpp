// How rows lie in Redis, and the script that changes them. docs/redis.md describes the keys.
#pragma once

#include <span>

#include "store/redis/connection.hpp"
#include "store/remote.hpp"

namespace semel::store::redis {

/// Rows fall into buckets by their first byte. A bucket is one hash slot, so that a script can change a row together
/// with the bucket's set of unfinished rows.
inline constexpr size_t kBuckets = 256;

inline size_t bucket_of(const RowId& id) { return static_cast<unsigned char>(id[0]); }
unsigned slot_of(size_t bucket);

class KeyNames {
 public:
  explicit KeyNames(std::string_view space);

  [[nodiscard]] std::string row(const RowId& id) const { return with_prefix(as_text(id)); }
  [[nodiscard]] const std::string& unfinished(size_t bucket) const { return unfinished_[bucket]; }

  /// For SCAN: the rows whose ids begin so.
  [[nodiscard]] std::string pattern(std::string_view id_prefix) const;
  [[nodiscard]] std::optional<RowId> id_of(std::string_view row_name) const;

 private:
  [[nodiscard]] std::string with_prefix(std::string_view id_prefix) const;

  std::string space_;
  std::vector<std::string> unfinished_;
};

/// What the script may do. The less it may, the more states of a server it runs in.
enum class Access : uint8_t { create, change, read };

struct ScriptRun {
  Access access;
  /// Otherwise it is for one call, and leaves the set of unfinished rows alone.
  bool with_sets;
  /// Otherwise its text is sent along.
  bool server_knows_it;
};

/// Has the script carry out the calls, in order and at once.
net::Task<Answer> run_script(Connection& connection, const KeyNames& names, const ServerClock& clock,
                             std::span<const SharedCall> calls, ScriptRun run);

inline Time time_of(const Answer& script_answer) { return Time(Duration(script_answer[0].number())); }

/// Nothing if the call came after its deadline. `full` has no cause yet.
std::optional<Reply> reply_in(const Answer& script_answer, size_t call_index);

}  // namespace semel::store::redis
