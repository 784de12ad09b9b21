#include "store/redis/connection.hpp"

#include <hiredis/hiredis.h>

namespace semel::store::redis {
namespace {

using enum net::Transfer::State;

constexpr size_t kReadBytes = 16 * kKiB;
constexpr size_t kLargestBufferKept = 1 * kMiB;
constexpr std::string_view kClosed = "the connection was closed";

}  // namespace

Answer::Answer(redisReply* owned) : reply_(owned, freeReplyObject) {}

std::string Answer::error() const {
  if (lost() || reply_->type != REDIS_REPLY_ERROR) return "";
  std::string message(reply_->str, reply_->len);
  std::ranges::replace_if(message, std::not_fn(is_printable), '?');
  return message;
}

std::string_view Answer::text() const {
  const bool is_text = !lost() && (reply_->type == REDIS_REPLY_STRING || reply_->type == REDIS_REPLY_STATUS);
  return is_text ? std::string_view(reply_->str, reply_->len) : "";
}

int64_t Answer::number() const {
  if (!lost() && reply_->type == REDIS_REPLY_INTEGER) return reply_->integer;
  return parse_number<int64_t>(text()).value_or(0);
}

size_t Answer::size() const { return !lost() && reply_->type == REDIS_REPLY_ARRAY ? reply_->elements : 0; }

Answer Answer::operator[](size_t index) const {
  Answer part;
  if (index < size()) part.reply_ = {reply_, reply_->element[index]};
  return part;
}

std::string_view Answer::field(std::string_view name) const {
  for (size_t at = 0; at < size(); at += 2) {
    if ((*this)[at].text() == name) return (*this)[at + 1].text();
  }
  return "";
}

Connection::Connection(FileDescriptor socket)
    : stream_(std::move(socket)), reader_(redisReaderCreate(), redisReaderFree) {
  reader_->maxbuf = kLargestBufferKept;
}

Connection::~Connection() { close(kClosed); }

void Connection::start(Duration patience) {
  sending_ = send_all();
  receiving_ = receive_all(patience);
}

net::Task<Answer> Connection::ask(const Command& command, net::Deadline deadline) {
  begin(command.size());
  for (const std::string& word : command) add(word);
  return finish(deadline);
}

net::Task<Answer> Connection::finish(net::Deadline deadline) {
  if (!failure_.empty()) co_return Answer();
  if (owed_.empty()) moved_at_ = net::Clock::now();
  const std::shared_ptr<Owed> owed = owed_.emplace_back(std::make_shared<Owed>());
  queued_.notify();
  co_await owed->arrived.wait(deadline);
  co_return std::move(owed->answer);
}

void Connection::close(std::string_view why) {
  if (!failure_.empty()) return;
  failure_ = why;
  // A reset drops what the kernel has not sent yet.
  if (!owed_.empty()) stream_.abort();
  for (; !owed_.empty(); owed_.pop_front()) owed_.front()->arrived.notify();
  broke_.notify();
}

net::Task<> Connection::send_all() {
  while (failure_.empty()) {
    if (output_.empty()) {
      output_.shrink_to(kLargestBufferKept);
      co_await queued_.wait();
      continue;
    }
    const net::Transfer transfer = stream_.write(output_.view());
    output_.consume(transfer.bytes);
    if (transfer.state == would_block) {
      co_await stream_.writable(net::kNever);
      moved_at_ = net::Clock::now();
    } else if (transfer.state != moved) {
      close(kClosed);
    }
  }
}

net::Task<> Connection::receive_all(Duration patience) {
  std::vector<char> input(kReadBytes);
  while (failure_.empty()) {
    const bool readable = co_await stream_.readable(owed_.empty() ? net::after(patience) : moved_at_ + patience);
    if (!readable) {
      if (!owed_.empty() && net::Clock::now() >= moved_at_ + patience) close(kSilent);
      continue;
    }
    net::Transfer transfer{moved, input.size()};
    while (transfer.bytes == input.size()) {
      transfer = stream_.read(input);
      if (transfer.state == moved) deliver({input.data(), transfer.bytes});
    }
    if (transfer.state == closed || transfer.state == failed) close(kClosed);
  }
}

void Connection::deliver(std::string_view bytes) {
  moved_at_ = net::Clock::now();
  redisReaderFeed(reader_.get(), bytes.data(), bytes.size());
  while (!owed_.empty()) {
    void* reply = nullptr;
    if (redisReaderGetReply(reader_.get(), &reply) != REDIS_OK) close("it does not speak Redis's protocol");
    if (reply == nullptr) return;
    owed_.front()->answer = Answer(static_cast<redisReply*>(reply));
    owed_.front()->arrived.notify();
    owed_.pop_front();
  }
  if (reader_->pos < reader_->len) close("it spoke unasked");
}

}  // namespace semel::store::redis
