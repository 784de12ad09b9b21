#include "store/redis/listing.hpp"

#include <fmt/core.h>

namespace semel::store::redis {
namespace {

// Finished rows can be large, and all that one step finds are read.
constexpr size_t kKeysPerStep = 64;
// Hardly any of these match. It holds the server for a few milliseconds.
constexpr size_t kKeysPerSearchStep = 4096;
constexpr size_t kSetsAtOnce = 16;
constexpr size_t kMaxStepsPerPage = 16;

class Lister {
 public:
  Lister(Store& store, Router& router, const KeyNames& names, const Selection& selection, net::Deadline deadline)
      : store_(store), router_(router), names_(names), selection_(selection), deadline_(deadline) {}

  /// A cursor is a bucket, and Redis's own cursor in that bucket's set or on its server.
  net::Task<Page> list(std::string_view cursor) {
    if (!selection_.prefix.empty()) bucket_ = static_cast<unsigned char>(selection_.prefix[0]);
    if (!cursor.empty()) {
      bucket_ = parse_number<size_t>(cut(cursor, '.')).value_or(kBuckets);
      place_ = cursor;
    }
    if (bucket_ >= kBuckets || !parse_number<uint64_t>(place_)) co_return Page{.failure = kBadCursor};

    const net::Deadline enough_at = net::Clock::now() + ((deadline_ - net::Clock::now()) / 4);
    for (size_t count = 0; count < kMaxStepsPerPage && bucket_ < kBuckets; ++count) {
      co_await find_ids();
      co_await read_rows();
      if (!page_.failure.empty()) co_return Page{.failure = page_.failure};
      if (page_.items.size() >= Page::kRows || bytes_ >= Page::kBytes || net::Clock::now() >= enough_at) break;
    }
    if (bucket_ < kBuckets) page_.cursor = fmt::format("{}.{}", bucket_, place_);
    page_.scattered = true;
    co_return std::move(page_);
  }

 private:
  [[nodiscard]] Command scan(size_t bucket, const std::string& place) const {
    const std::string pattern = names_.pattern(selection_.prefix);
    if (selection_.only_unfinished) {
      return {"SSCAN", names_.unfinished(bucket), place, "MATCH", pattern, "COUNT", std::to_string(Page::kRows)};
    }
    return {"SCAN",  place,   "MATCH",
            pattern, "COUNT", std::to_string(selection_.prefix.empty() ? kKeysPerStep : kKeysPerSearchStep)};
  }

  [[nodiscard]] size_t next_bucket() const {
    if (!selection_.prefix.empty()) return kBuckets;
    return selection_.only_unfinished ? bucket_ + 1 : router_.first_of_next_master(bucket_);
  }

  net::Task<> find_ids() {
    // Most sets are empty, so the next ones are asked for ahead.
    const size_t at_once = selection_.only_unfinished && selection_.prefix.empty() ? kSetsAtOnce : 1;
    std::vector<net::Task<Answer>> scans;
    for (size_t bucket = bucket_; bucket < std::min(bucket_ + at_once, kBuckets); ++bucket) {
      scans.push_back(router_.ask(bucket, scan(bucket, bucket == bucket_ ? place_ : "0"), deadline_));
    }
    for (net::Task<Answer>& scanning : scans) {
      const Answer answer = co_await scanning;
      if (answer.size() != 2) {
        page_.failure = answer.lost() ? RemoteStore::kUnreachable : "it refuses to scan";
        co_return;
      }
      for (size_t at = 0; at < answer[1].size(); ++at) {
        if (const std::optional<RowId> id = names_.id_of(answer[1][at].text())) ids_.push_back(*id);
      }
      place_ = answer[0].text();
      if (place_ == "0") bucket_ = next_bucket();
      if (place_ != "0" || ids_.size() >= Page::kRows) co_return;
    }
  }

  net::Task<> read_rows() {
    std::vector<net::Task<Reply>> reads;
    reads.reserve(ids_.size());
    for (const RowId& id : ids_) reads.push_back(store_.get(id, deadline_));
    for (size_t at = 0; at < reads.size(); ++at) {
      net::Task<Reply>& reading = reads[at];
      Reply reply = co_await reading;
      if (reply.status != Reply::Status::found) {
        page_.failure = reply.cause;
        break;
      }
      page_.now = reply.now;
      if (!reply.row) {
        // An expired row leaves its name in the set, and deleting what is not there removes it.
        if (selection_.only_unfinished) std::ignore = store_.swap(ids_[at], std::nullopt, std::nullopt, deadline_);
      } else if (reply.row->unfinished || !selection_.only_unfinished) {
        bytes_ += reply.row->value.size();
        page_.items.push_back({ids_[at], std::move(reply.row)});
      }
    }
    ids_.clear();
  }

  Store& store_;
  Router& router_;
  const KeyNames& names_;
  const Selection& selection_;
  net::Deadline deadline_;
  size_t bucket_ = 0;
  std::string place_ = "0";
  std::vector<RowId> ids_;
  Page page_;
  size_t bytes_ = 0;
};

}  // namespace

net::Task<Page> list_page(Store& store, Router& router, const KeyNames& names, Selection selection, std::string cursor,
                          net::Deadline deadline) {
  Lister lister(store, router, names, selection, deadline);
  co_return co_await lister.list(cursor);
}

}  // namespace semel::store::redis
