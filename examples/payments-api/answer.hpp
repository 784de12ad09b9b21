#pragma once

#include <map>
#include <string>

namespace payments {

struct Answer {
  int status = 0;
  std::map<std::string, std::string> headers;
  std::string body;
};

}  // namespace payments
