#pragma once

#include "core/meaning.hpp"
#include "core/trace.hpp"
#include "http/url.hpp"

namespace semel::jobs {

/// The span of one call of a job, which is a child of the request that the job came from.
class CallTrace : Pinned {
 public:
  /// With no `tracer` it records nothing, and only hands the request's trace on.
  CallTrace(core::Tracer* tracer, const core::Record& record, std::string state);

  /// The headers then point into this.
  void put_into(std::vector<Header>& headers) const;

  void end(const core::OperationId& id, const core::Job& job, std::string_view method, const http::Url& url,
           const core::Heard& heard) const;

 private:
  core::Tracer* tracer_;
  const core::Record& record_;
  std::optional<core::Span> span_;
  std::string traceparent_;
  std::string state_;
};

}  // namespace semel::jobs
