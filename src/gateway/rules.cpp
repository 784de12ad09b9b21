#include "gateway/rules.hpp"

namespace semel::gateway {

size_t Rules::index_for(std::string_view method, std::string_view path) const {
  if (routes.empty()) return 0;
  const size_t strict = index_for(core::route_segments(path));
  const std::optional<core::Segments> lenient_path = core::lenient_route_segments(path);
  if (!lenient_path) return strict;
  // The API may read a doubtful spelling either way, so it can earn a request a guard, but never free it of one.
  const size_t lenient = index_for(*lenient_path);
  const auto guards = [&](size_t index) { return icontains(at(index).policy.methods, method); };
  if (!guards(lenient) || (at(lenient).policy.observes() && guards(strict))) return strict;
  // An escaped slash inside an id is common, and must not send a request to another API.
  const bool same_api = at(lenient).upstream == at(strict).upstream;
  const bool unguarded = !guards(strict) || at(strict).policy.observes();
  return lenient < strict || (unguarded && same_api) ? lenient : strict;
}

}  // namespace semel::gateway
