#pragma once

#include <stdexcept>
#include <string>

namespace payments {

// Thrown before anything has changed, so a 4xx from this API always means that it did nothing.
class Refusal : public std::runtime_error {
 public:
  Refusal(int status, const std::string& reason) : std::runtime_error(reason), status_(status) {}

  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

}  // namespace payments
