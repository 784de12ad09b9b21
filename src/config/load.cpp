#include <set>

#include <fmt/format.h>

#include "config/admin_token.hpp"
#include "config/job_settings.hpp"
#include "config/otel.hpp"
#include "config/stores.hpp"
#include "config/top_settings.hpp"
#include "core/caller.hpp"

namespace semel::config {
namespace {

using gateway::Route;

constexpr size_t kMostMistakesShown = 20;

std::string variable_for(std::string_view setting) {
  std::string name = "SEMEL_" + upper(setting);
  std::ranges::replace(name, '.', '_');
  return name;
}

/// Whether `earlier` matches every path that `later` does.
bool shadows(const core::Segments& earlier, const core::Segments& later) {
  const auto is_open = [](const core::Segments& pattern) { return !pattern.empty() && pattern.back() == "**"; };
  return core::matches(earlier, later) && (!is_open(later) || (is_open(earlier) && earlier.size() <= later.size()));
}

/// A `reconcile` that is only a path is one on the route's own upstream.
void complete_reconcile(Route& route) {
  if (!route.reconcile || !route.reconcile->server.host.empty()) return;
  route.reconcile = http::Url{route.upstream.server, route.upstream.tls, route.reconcile->target};
}

class Loader {
 public:
  explicit Loader(const Sources& sources) : sources_(sources) {}

  Settings load() {
    Value file{.place = "", .name = "", .shape = Value::Shape::table};
    if (!sources_.file.empty()) file = read_file(sources_.file, sources_.environment);
    attempt([&] { rules().defaults.store = read_store({.place = "--store", .name = "", .written = "semel-data"}); });

    const Value* defaults = nullptr;
    const Value* routes = nullptr;
    for (const Value& value : file.children) {
      if (value.name == "defaults") {
        defaults = &value;
      } else if (value.name == "route") {
        routes = &value;
      } else {
        read_top(value);
      }
    }
    if (defaults != nullptr) attempt([&] { read_route(*defaults, rules().defaults, false); });
    for (const Setting<Draft>& setting : top_settings()) {
      if (const std::optional<Value> value = overriding(setting.name)) attempt([&] { setting.read(draft_, *value); });
    }
    if (const std::optional<Value> secret = variable("SEMEL_SECRET")) attempt([&] { read_secret(draft_, *secret); });
    if (routes != nullptr) attempt([&] { read_routes(*routes); });
    complete_reconcile(rules().defaults);
    std::ranges::for_each(rules().routes, complete_reconcile);
    if (defaults != nullptr) plan_jobs(rules().defaults, *defaults);
    for (const auto finish : {finish_tls, finish_upstream_tls, finish_cors, finish_jwt})
      attempt([&] { finish(draft_); });
    warn_of_route_variables();
    draft_.settings.traces = read_otel(sources_.environment, draft_.settings.warnings);
    attempt([&] { admin_token(sources_.environment); });

    if (!mistakes_.empty()) throw Invalid(fmt::format("{}", fmt::join(mistakes_, "\n")));
    return std::move(draft_.settings);
  }

 private:
  gateway::Rules& rules() { return draft_.settings.rules; }

  /// One run shows many mistakes.
  template <class Step>
  void attempt(const Step& step) {
    if (mistakes_.size() == kMostMistakesShown) return;
    try {
      step();
    } catch (const Invalid& mistake) {
      if (mistakes_.size() < kMostMistakesShown) mistakes_.emplace_back(mistake.what());
    }
  }

  /// An empty variable counts as unset, as templates leave many so.
  [[nodiscard]] std::optional<Value> variable(const std::string& name) const {
    const auto found = sources_.environment.find(name);
    if (found == sources_.environment.end() || found->second.empty()) return std::nullopt;
    return Value{.place = name, .name = name, .written = found->second};
  }

  [[nodiscard]] std::optional<Value> overriding(std::string_view setting) const {
    const auto flag = sources_.flags.find(setting);
    if (flag == sources_.flags.end()) return variable(variable_for(setting));
    return Value{.place = flag_for(setting), .name = std::string(setting), .written = flag->second};
  }

  /// Whoever sets SEMEL_TTL believes that keys are kept that long. A file that has the setting may be reading it.
  void warn_of_route_variables() {
    for (const Setting<Route>& setting : route_settings()) {
      const std::string name = variable_for(setting.name);
      if (!variable(name) || find_setting(top_settings(), setting.name) != nullptr) continue;
      if (set_for_routes_.contains(setting.name)) continue;
      draft_.settings.warnings.push_back(fmt::format(
          "{}: is ignored, as settings of routes have no variables. Put `{}` under [defaults]", name, setting.name));
    }
  }

  void read_top(const Value& value) {
    const auto in_this_table = [&](const Setting<Draft>& setting) {
      return setting.name.starts_with(value.name + ".");
    };
    attempt([&] {
      if (const Setting<Draft>* setting = find_setting(top_settings(), value.name)) {
        if (!overriding(value.name)) setting->read(draft_, value);
      } else if (std::ranges::any_of(top_settings(), in_this_table)) {
        for (Value member : value.members()) {
          member.name = value.name + "." + member.name;
          read_top(member);
        }
      } else {
        refuse_at_top(value);
      }
    });
  }

  [[noreturn]] static void refuse_at_top(const Value& value) {
    const std::string_view own_name = std::string_view(value.name).substr(value.name.find('.') + 1);
    if (own_name != value.name) refuse_if_top_level(value, own_name);
    if (own_name == "path" || find_setting(route_settings(), own_name) != nullptr) {
      value.fail("is a setting of routes. Put it under [defaults] or [[route]]");
    }
    refuse_unknown(value, names_of(top_settings(), names_of(route_settings(), {"defaults", "route", "tls", "cors",
                                                                               "jwt", "jobs", "limits", "log"})));
  }

  static void refuse_if_top_level(const Value& value, std::string_view name) {
    if (find_setting(top_settings(), name) != nullptr)
      value.fail("is a top-level setting. Move it above the first [table]");
  }

  void read_route(const Value& table, Route& route, bool has_path) {
    for (const Value& value : table.members()) {
      attempt([&] {
        if (const Setting<Route>* setting = find_setting(route_settings(), value.name)) {
          setting->read(route, value);
          set_for_routes_.insert(setting->name);
          if (value.name == "caller" && core::needs_token(route.policy)) draft_.jwt.caller = value;
        } else if (value.name != "path") {
          refuse_if_top_level(value, value.name);
          refuse_unknown(value, names_of(route_settings(), {"path"}));
        } else if (has_path) {
          route.pattern = read_path_pattern(value);
          route.policy.route = value.text();
        } else {
          value.fail("belongs to one route. Put it under [[route]]");
        }
      });
    }
  }

  void read_routes(const Value& routes) {
    if (routes.shape != Value::Shape::list) routes.fail("begin each route with [[route]], in double brackets");
    for (const Value& table : routes.children) {
      Route route = rules().defaults;
      read_route(table, route, true);
      if (std::ranges::count(table.children, "path", &Value::name) == 0) {
        attempt([&] { table.fail(R"(has no path. Add one, such as path = "/payments")"); });
      }
      if (std::ranges::any_of(rules().routes,
                              [&](const Route& each) { return shadows(each.pattern, route.pattern); })) {
        draft_.settings.warnings.push_back(
            table.place + ": this route never applies, as an earlier one matches all of its paths. Move it up");
      }
      if (std::ranges::count(table.children, "reconcile", &Value::name) == 0) drop_foreign_reconcile(table, route);
      plan_jobs(route, table);
      rules().add(std::move(route));
    }
  }

  /// After a mistake, a saga, an `authorize` or a secret that could not be read would be reported as missing.
  void plan_jobs(Route& route, const Value& table) {
    if (mistakes_.empty()) attempt([&] { finish_job_route(draft_, route, table); });
  }

  /// An API that never saw an attempt would call it not done, and so free a key that another API has charged.
  void drop_foreign_reconcile(const Value& table, Route& route) {
    if (!route.reconcile || route.upstream == rules().defaults.upstream) return;
    const net::HostPort& asked = route.reconcile->server;
    if (asked.host.empty() || asked == route.upstream.server) return;
    route.reconcile.reset();
    draft_.settings.warnings.push_back(
        table.place +
        R"(: this route has its own upstream, so it does not take reconcile from [defaults]. Give it its own, or "")");
  }

  const Sources& sources_;
  Draft draft_;
  std::vector<std::string> mistakes_;
  std::set<std::string_view> set_for_routes_;
};

}  // namespace

std::string flag_for(std::string_view setting) {
  std::string flag = "--" + std::string(setting);
  std::ranges::replace(flag, '.', '-');
  return flag;
}

Settings load(const Sources& sources) { return Loader(sources).load(); }

}  // namespace semel::config
