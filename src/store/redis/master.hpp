#pragma once

#include "net/task_group.hpp"
#include "store/redis/node.hpp"

namespace semel::store::redis {

/// A call on its way to the master that has its row.
struct Errand {
  /// While a slot moves, a row and its set may be on different servers, and a command can name only one of them.
  enum class Step : uint8_t { row_and_set, set_first, row_alone };

  SharedCall call;
  Step step = Step::row_and_set;
  /// It goes to a server that is only now taking the slot over.
  bool asking = false;
};

/// A cluster's MOVED or ASK.
struct Redirect {
  net::HostPort to;
  bool for_good;
};

/// Sends one loop's calls to one master. Whoever is waiting joins the next batch.
class Master : Pinned {
 public:
  /// Is given the errands that have to go elsewhere, or again.
  using Reroute = std::function<void(Errand, const std::optional<Redirect>&)>;

  Master(Context& context, net::HostPort address, Reroute reroute);

  void submit(Errand errand);

  /// For all that is not a call.
  net::Task<Answer> ask(Command command, bool asking, net::Deadline deadline);

  /// Waits until it is either connected or known to be down.
  net::Task<> settle(net::Deadline deadline);

  [[nodiscard]] std::optional<Redirect> redirect_in(const Answer& answer) const;
  [[nodiscard]] bool idle() const { return queue_.empty() && batches_under_way_ == 0; }
  Node& node() { return node_; }

 private:
  /// The calls that share one command.
  struct Parcel {
    Errand::Step step;
    bool asking;
    std::vector<SharedCall> calls;
    net::Task<Answer> answering;
  };

  net::Task<> send_batches();
  std::vector<Parcel> take_batch();
  net::Task<> run_batch(std::vector<Parcel> parcels, std::shared_ptr<Connection> connection);
  net::Task<Answer> send(const Parcel& parcel, Connection& connection, Access access);
  void hand_out(const Parcel& parcel, const Answer& answer, bool replicated, std::string_view closed);
  void handle_error(const Parcel& parcel, const Answer& answer, Connection& connection);
  void send_again(const SharedCall& call, Errand::Step step, const std::optional<Redirect>& redirect = {});

  Context& context_;
  net::HostPort address_;
  Reroute reroute_;
  net::Event changed_;
  Node node_;
  std::deque<Errand> queue_;
  size_t batches_under_way_ = 0;
  /// For each `Access`.
  std::array<bool, 3> knows_script_{};
  net::TaskGroup batches_;
  net::Task<> sending_;
};

}  // namespace semel::store::redis
