#pragma once

#include "answer/identity.hpp"
#include "answer/refusal.hpp"
#include "answer/replay.hpp"
#include "library/keeper.hpp"
#include "semel/ticket.hpp"

namespace semel::library {

/// One request's way through the library. It is a row of steps, since each may have to be taken on another thread.
class Passage : Pinned {
 public:
  /// A message needs a key, whatever its method.
  enum class Origin : uint8_t { http, message };

  Passage(Route& route, std::unique_ptr<Keeper> keeper, const Request& request, Origin origin);

  /// Takes the steps that this thread can. True if the handler may run, or all is over.
  bool advance(bool may_block);

  /// Takes the step at which `advance` stopped.
  net::Task<> step_on_loop();

  [[nodiscard]] bool may_run() const { return step_ == Step::run; }
  [[nodiscard]] std::string attempt() const;

  void close(int status, Headers headers, std::optional<std::string_view> body);
  void close(const std::exception_ptr& thrown);

  /// Leaves nothing to do but to settle a key that is held.
  void give_up();

  std::optional<Response> take_answer();
  [[nodiscard]] const answer::Marks& marks() const { return marks_; }
  [[nodiscard]] Response marked(int status, std::vector<Header> headers, std::string body) const;
  /// Set if the answer is an error of Semel's own.
  [[nodiscard]] const std::optional<answer::Problem>& problem() const { return problem_; }

 private:
  enum class Step : uint8_t { identify, admit, pause, judge, decode, run, settle, over };

  [[nodiscard]] Pace pace() const;
  [[nodiscard]] bool asks_keeper() const { return step_ == Step::admit || step_ == Step::settle; }
  void take_step();
  net::Task<> ask_keeper() { return step_ == Step::admit ? admit() : settle(); }

  // passage_in.cpp
  void identify();
  std::optional<answer::Problem> search_key();
  std::optional<answer::Problem> name_operation();
  net::Task<> admit();
  net::Task<> pause();
  void judge();

  // passage_out.cpp
  void end(core::Outcome outcome, int status, std::string_view cause);
  net::Task<> settle();
  void refuse(answer::Problem problem);

  Route& route_;
  const core::Policy& policy_;
  Origin origin_;
  Step step_ = Step::identify;

  /// These point into the host's request, which may be gone once the handler runs.
  std::string_view method_;
  std::string_view target_;
  std::vector<Header> headers_;
  std::string_view body_;

  core::KeySearch search_{core::KeySearch::Result::missing};
  std::optional<Watched> operation_;
  /// With a `caller`: the operation that this would have been without, which is yet to be read.
  std::optional<store::RowId> earlier_id_;
  bool earlier_stands_ = false;
  std::unique_ptr<Keeper> keeper_;
  guard::Admission admission_;
  net::Deadline paused_until_;

  core::Ending ending_{core::Outcome::doubt};
  bool outcome_is_said_ = false;
  std::string kept_headers_;
  std::string kept_body_;

  answer::Marks marks_;
  std::optional<answer::Replay> replay_;
  std::optional<answer::Problem> problem_;
  std::optional<Response> declined_;
  std::exception_ptr thrown_;
};

/// The lines of a response that are stored for replay, as `pack_header` writes them.
std::string pack_replayed(const core::Policy& policy, Headers headers);

template <class Pairs>
std::vector<Header> headers_of(const Pairs& pairs) {
  std::vector<Header> headers;
  headers.reserve(pairs.size());
  for (const auto& [name, value] : pairs) headers.push_back({name, value});
  return headers;
}

}  // namespace semel::library
