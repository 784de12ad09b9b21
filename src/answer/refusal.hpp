#pragma once

#include "answer/marks.hpp"
#include "answer/problem.hpp"
#include "core/decisions.hpp"

namespace semel::answer {

struct Refusal {
  Problem problem;
  CacheStatus cache_status = CacheStatus::none;
};

/// The answer for a verdict that is neither `run` nor `replay`.
inline Refusal refusal_for(const core::Policy& policy, core::Verdict verdict, const core::Record& found) {
  switch (verdict) {
    case core::Verdict::caller_mismatch: return {problems::caller_mismatch()};
    case core::Verdict::payload_mismatch: return {problems::payload_mismatch(policy)};
    case core::Verdict::held_back: return {problems::too_many_doubts()};
    case core::Verdict::not_kept: return {problems::response_not_kept(found.status), CacheStatus::hit};
    case core::Verdict::in_doubt: return {problems::outcome_unknown(found.status), CacheStatus::pending};
    default: return {problems::in_progress(), CacheStatus::pending};
  }
}

}  // namespace semel::answer
