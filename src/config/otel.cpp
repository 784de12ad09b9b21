#include "config/otel.hpp"

#include <fmt/core.h>

#include "config/addresses.hpp"

namespace semel::config {
namespace {

using telemetry::Pairs;
using telemetry::TraceSettings;

constexpr size_t kLargestOtelNumber = INT32_MAX;

void set_pair(Pairs& pairs, std::string_view name, std::string_view value) {
  std::erase_if(pairs, [&](const auto& each) { return each.first == name; });
  pairs.emplace_back(name, value);
}

/// As in `a=1,b=x%20y`. A mistake quotes nothing, since headers hold secrets.
Pairs read_pairs(const Value& value) {
  Pairs pairs;
  for_each_item(value.written, ',', [&](std::string_view item) {
    if (item.find('=') == std::string_view::npos || item.starts_with('=')) value.fail("expected name=value,name=value");
    const std::string name = core::decode_escapes(trim(cut(item, '=')));
    set_pair(pairs, name, core::decode_escapes(trim(item)));
  });
  return pairs;
}

Pairs read_otlp_headers(const Value& value) {
  constexpr auto kOwn = std::to_array<std::string_view>({"Host", "Content-Type", "Content-Encoding", "Content-Length"});
  Pairs headers = read_pairs(value);
  for (const auto& [name, text] : headers) {
    if (!is_token(name) || !http::is_header_value(text))
      value.fail("each must be a header's name and one line of text");
    if (http::is_hop_by_hop(name) || icontains(kOwn, name))
      value.fail("one of them is a header that Semel sets itself");
  }
  return headers;
}

Duration read_milliseconds(const Value& value) { return Duration(value.integer(0, kLargestOtelNumber)); }

Duration read_otel_timeout(const Value& value) {
  const Duration timeout = read_milliseconds(value);
  return timeout == 0ms ? Duration(kLargestOtelNumber) : timeout;
}

size_t index_in_any_case(Value value, std::initializer_list<std::string_view> names) {
  value.written = lower(value.written);
  return value.index_in(names);
}

class OtelReader {
 public:
  OtelReader(const Strings& environment, std::vector<std::string>& warnings)
      : environment_(environment), warnings_(warnings) {}

  std::optional<TraceSettings> read() {
    const std::optional<Value> endpoint = of_exporter("ENDPOINT");
    if (!endpoint || is_disabled()) return std::nullopt;
    try {
      read_protocol();
      read_destination(*endpoint);
    } catch (const Invalid& mistake) {
      warnings_.push_back(fmt::format("tracing is off: {}", mistake.what()));
      return std::nullopt;
    }
    read_resource();
    read_sampler();
    read_bounds();
    return std::move(settings_);
  }

 private:
  using V = const Value&;

  [[nodiscard]] std::optional<Value> variable(const std::string& name) const {
    const auto found = environment_.find(name);
    if (found == environment_.end() || trim(found->second).empty()) return std::nullopt;
    return Value{.place = name, .name = name, .written = std::string(trim(found->second))};
  }

  /// The one for traces beats the one for all signals.
  [[nodiscard]] std::optional<Value> of_exporter(const std::string& name) const {
    const std::optional<Value> own = variable("OTEL_EXPORTER_OTLP_TRACES_" + name);
    return own ? own : variable("OTEL_EXPORTER_OTLP_" + name);
  }

  template <class Read>
  void if_valid(const std::optional<Value>& value, const Read& read) {
    try {
      if (value) read(*value);
    } catch (const Invalid& mistake) {
      warnings_.push_back(fmt::format("ignored {}", mistake.what()));
    }
  }

  bool is_disabled() {
    bool disabled = false;
    if_valid(variable("OTEL_SDK_DISABLED"), [&](V v) { disabled = index_in_any_case(v, {"false", "true"}) == 1; });
    if_valid(variable("OTEL_TRACES_EXPORTER"), [&](V v) {
      const std::array<Header, 1> exporters{{{v.name, v.written}}};
      if (!has_item(exporters, v.name, "otlp")) disabled = index_in_any_case(v, {"otlp", "none"}) == 1 || disabled;
    });
    return disabled;
  }

  void read_protocol() {
    const std::optional<Value> protocol = of_exporter("PROTOCOL");
    if (protocol && iequals(protocol->written, "grpc")) {
      protocol->fail(
          "Semel does not speak gRPC. Set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf, and "
          "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT to a URL such as http://collector:4318/v1/traces");
    }
    if_valid(protocol, [&](V v) {
      settings_.encoding = static_cast<telemetry::Encoding>(index_in_any_case(v, {"http/protobuf", "http/json"}));
    });
    if_valid(of_exporter("COMPRESSION"), [&](V v) { settings_.gzip = index_in_any_case(v, {"none", "gzip"}) == 1; });
  }

  void read_destination(const Value& endpoint) {
    http::Url& url = settings_.endpoint = read_url(endpoint);
    if (endpoint.name == "OTEL_EXPORTER_OTLP_ENDPOINT") {
      const std::string_view path = before(url.target, '?');
      url.target.insert(path.size(), path.ends_with('/') ? "v1/traces" : "/v1/traces");
    }
    if (const std::optional<Value> headers = of_exporter("HEADERS")) settings_.headers = read_otlp_headers(*headers);
    if (!url.tls) return;
    const auto file = [&](const std::string& name) { return of_exporter(name).value_or(Value()).written; };
    try {
      net::TlsContext& tls = settings_.tls.emplace(net::TlsContext::client(file("CERTIFICATE")));
      if (of_exporter("CLIENT_CERTIFICATE")) tls.use_certificate(file("CLIENT_CERTIFICATE"), file("CLIENT_KEY"));
    } catch (const std::runtime_error& error) {
      throw Invalid(error.what());
    }
  }

  void read_resource() {
    Pairs& resource = settings_.resource = {{"service.name", "semel"}, {"service.version", SEMEL_VERSION}};
    if_valid(variable("OTEL_RESOURCE_ATTRIBUTES"), [&](V v) {
      for (const auto& [name, value] : read_pairs(v)) set_pair(resource, name, value);
    });
    if_valid(variable("OTEL_SERVICE_NAME"), [&](V v) { set_pair(resource, "service.name", v.written); });
  }

  void read_sampler() {
    if_valid(variable("OTEL_TRACES_SAMPLER"), [&](V sampler) {
      index_in_any_case(sampler, {"always_on", "always_off", "traceidratio", "parentbased_always_on",
                                  "parentbased_always_off", "parentbased_traceidratio"});
      const std::string name = lower(sampler.written);
      settings_.follows_parent = name.starts_with("parentbased_");
      if (name.ends_with("always_off")) settings_.ratio = 0;
      if (!name.ends_with("traceidratio")) return;
      if_valid(variable("OTEL_TRACES_SAMPLER_ARG"), [&](V v) {
        const double ratio = parse_number<double>(v.written).value_or(-1);
        const bool in_range = ratio >= 0 && ratio <= 1;
        if (!in_range) v.expected("a number from 0 to 1");
        settings_.ratio = ratio;
      });
    });
  }

  void read_bounds() {
    if_valid(of_exporter("TIMEOUT"), [&](V v) { settings_.request_timeout = read_otel_timeout(v); });
    if_valid(variable("OTEL_BSP_EXPORT_TIMEOUT"), [&](V v) { settings_.batch_timeout = read_otel_timeout(v); });
    if_valid(variable("OTEL_BSP_SCHEDULE_DELAY"), [&](V v) { settings_.delay = read_milliseconds(v); });
    if_valid(variable("OTEL_BSP_MAX_QUEUE_SIZE"),
             [&](V v) { settings_.max_queued = v.integer(1, kLargestOtelNumber); });
    if_valid(variable("OTEL_BSP_MAX_EXPORT_BATCH_SIZE"),
             [&](V v) { settings_.batch_size = v.integer(1, kLargestOtelNumber); });
  }

  const Strings& environment_;
  std::vector<std::string>& warnings_;
  TraceSettings settings_;
};

}  // namespace

std::optional<TraceSettings> read_otel(const Strings& environment, std::vector<std::string>& warnings) {
  return OtelReader(environment, warnings).read();
}

}  // namespace semel::config
