#pragma once

#include "core/saga.hpp"

namespace semel::core {

/// What the end of a call means for its job.
enum class Meaning : uint8_t { done, poll, again, refused, unknown };

inline constexpr auto kMeaningNames = std::to_array<std::string_view>({"done", "poll", "again", "refused", "unknown"});

/// For the job's present call, before the job has heard of it.
Meaning meaning_of(const Job& job, const Heard& heard);

/// Of the job's present call.
inline std::string_view direction_of(const Job& job) { return job.undoing ? "compensation" : "action"; }

}  // namespace semel::core
