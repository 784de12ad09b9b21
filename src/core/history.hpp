#pragma once

#include "core/record.hpp"

namespace semel::core {

/// Who made a decision.
enum class Actor : uint8_t { holder, reconciler, person };

/// One thing that happened to an operation. It points into the text that it was made from.
struct Note {
  enum class What : uint8_t { started, kept, doubted, asked, found_done, found_not_done };

  What what;
  Actor by = Actor::holder;
  Time at{};
  Attempt attempt{};
  /// The API's status, or 0. For `asked`, how many times it was.
  int number = 0;
  std::string_view remark{};
};

/// Oldest first. An operation that went well stores no notes, as they follow from its record.
std::vector<Note> history(const Found& found);

/// For `Record::notes`. Only the latest are kept.
std::string pack_notes(std::span<const Note> notes);

/// Since when an operation that is in doubt has been so.
Time doubted_at(const Found& found);

/// Whether the key has been claimed before its present attempt.
bool had_earlier_attempts(const Found& found);

}  // namespace semel::core
