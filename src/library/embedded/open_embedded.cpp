#include "library/engine.hpp"
#include "library/policy.hpp"
#include "store/embedded/embedded_store.hpp"

namespace semel {

Store embedded_store(const std::string& directory, StoreOptions options) {
  library::require(!directory.empty() && directory.find("://") == std::string::npos, "embedded_store", "a directory");
  const auto open = [&directory](const store::RemoteOptions& terms) {
    const auto report = [log = terms.report](std::string_view news) { log(store::Severity::error, news); };
    // The host may change its working directory later.
    return store::open_embedded({.directory = std::filesystem::absolute(directory), .report = report});
  };
  return library::Engine::start(library::Engine::Kind::embedded, std::move(options), open);
}

}  // namespace semel
