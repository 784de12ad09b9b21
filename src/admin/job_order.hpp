// What an operator orders for a job, as it is written.
#pragma once

#include <boost/json/object.hpp>

#include "core/saga.hpp"

namespace semel::admin {

struct JobOrder {
  core::Order order;
  /// The one that the operator has seen.
  std::string stoppage{};
};

// Each of these says what is wrong; or nothing.

/// The verb must be set.
std::string read_job_order(const boost::json::object& given, JobOrder& read);

std::string check_order_for(const core::Job& job, const core::Policy& policy, const core::Order& order);

}  // namespace semel::admin
