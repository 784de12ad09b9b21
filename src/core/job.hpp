#pragma once

#include "core/record.hpp"

namespace semel::core {

/// A job's status page is here, followed by its operation's id in hex.
inline constexpr std::string_view kStatusPath = "/.semel/operations/";

/// What a job is to do. docs/jobs.md describes each member.
struct Plan {
  struct Step {
    std::string name;
    std::string action;
    /// Empty if there is nothing to undo.
    std::string compensate{};
    Duration timeout = 60s;
    bool idempotent = false;
  };

  /// Empty for plain `async`, whose one step sends the stored request.
  std::string saga;
  size_t attempts = 10;
  std::vector<Step> steps{};

  [[nodiscard]] bool is_saga() const { return !saga.empty(); }
};

/// A whole answer to one of a job's calls.
struct Answer {
  int status = 0;
  /// As `pack_header` wrote them.
  std::string headers{};
  std::string body{};
  /// Then there is no body.
  bool too_large = false;
};

/// Work that was accepted, and how far it has come. It lives in its operation's record.
struct Job {
  enum class Status : uint8_t { started, running, compensating, completed, failed, needs_attention };

  /// One step in one direction, with all of its tries.
  struct Call {
    enum class State : uint8_t { not_begun, trying, polling, done, refused, stuck };

    State state = State::not_begun;
    size_t tries = 0;
    Time began_at{};
    Time heard_at{};
    /// Of the last try, or 0 if it got no answer.
    int status = 0;
    /// For operators: why the last try was not the end.
    std::string cause{};
  };

  struct Progress {
    Call action;
    Call compensation;
    /// The action's response body, for the later calls.
    std::string body;
  };

  /// What an operator, or the reconciler, did about it.
  struct Intervention {
    enum class Verb : uint8_t { retry, compensate, resolve };

    Verb verb = Verb::retry;
    Time at{};
    size_t step = 0;
    std::string remark{};
  };

  Plan plan;
  /// Random. It keeps the steps' keys apart from those of an earlier operation with the same id.
  Bytes<16> nonce{};
  /// The request, encrypted.
  std::string sealed{};
  /// One for each step.
  std::vector<Progress> progress{};
  std::vector<Intervention> interventions{};

  size_t step = 0;
  bool undoing = false;
  bool ended = false;
  /// Stored before each call. Whoever takes the job over and finds it set cannot know what became of that call.
  bool calling = false;
  /// A try of this call may have been carried out.
  bool unsure = false;
  /// In a row, which is what `attempts` bounds.
  size_t failures = 0;
  size_t polls = 0;
  Time polling_since{};
  std::string poll_url{};
  /// How often it has been published since a worker last had it.
  size_t published = 0;
  /// The operation's response, from when it is known until the job ends.
  Answer answer{};

  Call& call() { return undoing ? progress[step].compensation : progress[step].action; }
  [[nodiscard]] const Call& call() const { return undoing ? progress[step].compensation : progress[step].action; }
  [[nodiscard]] bool stuck() const { return !ended && call().state == Call::State::stuck; }
  [[nodiscard]] bool polling() const { return polls > 0; }
  [[nodiscard]] Status status() const;
};

Job new_job(Plan plan, const Bytes<16>& nonce, std::string sealed);

std::string_view name_of(Job::Status status);

/// One word for how a step stands, in both directions.
std::string_view step_status(const Job::Progress& progress);

std::string encode(const Job& job);

/// Nothing if the bytes are damaged.
std::optional<Job> decode_job(std::string_view bytes);

}  // namespace semel::core
