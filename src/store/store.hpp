// A store is atomic conditional writes and little else. What a row means is decided in core.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/pinned.hpp"
#include "base/units.hpp"
#include "core/operation.hpp"
#include "net/task.hpp"
#include "net/wait.hpp"

namespace semel::store {

using RowId = core::OperationId;

/// Chosen by the writer and never used twice, so a writer that finds its own knows that the write worked.
using Revision = uint64_t;

struct Row {
  Revision revision = 0;
  Time written_at;
  Time expires_at;
  std::string value;
};

using SharedRow = std::shared_ptr<const Row>;

struct Write {
  Revision revision = 0;
  Duration lifetime{};
  std::string value;
};

struct Reply {
  enum class Status : uint8_t {
    /// The write is durable.
    applied,
    /// Nothing was written, and `row` is what durably stands there, if anything.
    found,
    /// Nothing was written, because there is no room for another row.
    full,
    /// Nothing was written, and nothing is known.
    not_sent,
    /// The write may have been applied, or may yet be.
    unknown,
  };

  Status status;
  SharedRow row{};
  /// By the store's clock.
  Time now{};
  /// Fixed text that says why, for the last three.
  std::string_view cause{};
};

/// One loop's way into a store. An expired row is no row.
class Store : Pinned {
 public:
  virtual ~Store() = default;

  virtual net::Task<Reply> get(RowId id, net::Deadline deadline) = 0;

  /// Writes `next` if the row has the `expected` revision. No `expected` creates, and no `next` deletes.
  /// A full store refuses only to create.
  virtual net::Task<Reply> swap(RowId id, std::optional<Revision> expected, std::optional<Write> next,
                                net::Deadline deadline) = 0;
};

/// A store as the whole process shares it. It must outlive its connections.
class Backend : Pinned {
 public:
  virtual ~Backend() = default;

  /// For the calling thread's loop.
  virtual std::unique_ptr<Store> connect() = 0;
};

}  // namespace semel::store
