#include "core/history.hpp"

#include "core/stored_limits.hpp"

namespace semel::core {
namespace {

using What = Note::What;

constexpr size_t kMaxNotes = 24;
constexpr size_t kMaxRemarkBytes = 1024;

std::vector<Note> unpack_notes(std::string_view packed) {
  std::vector<Note> notes;
  for (Unpacker in(packed); !in.rest().empty();) {
    const auto what = static_cast<What>(std::min(in.number(), static_cast<uint64_t>(What::found_not_done)));
    const auto by = static_cast<Actor>(std::min(in.number(), static_cast<uint64_t>(Actor::person)));
    notes.push_back({what, by, in.time(), in.bytes<sizeof(Attempt)>(),
                     static_cast<int>(std::min(in.number(), kLargestNumberInANote)), in.text()});
  }
  return notes;
}

}  // namespace

std::vector<Note> history(const Found& found) {
  using State = Record::State;
  const Record& record = found.record;
  std::vector<Note> notes = unpack_notes(record.notes);
  // Whoever writes after the holder has stored the holder's part.
  if (!notes.empty() && notes.back().attempt == record.attempt) return notes;

  const auto add = [&](What what, Time at, int status, std::string_view remark) {
    notes.push_back({what, Actor::holder, at, record.attempt, status, remark});
  };
  add(What::started, record.started_at, 0, "");
  if (record.state == State::done) add(What::kept, found.written_at, record.status, "");
  if (record.state == State::in_doubt) add(What::doubted, found.written_at, record.status, record.cause);
  if (record.state == State::released) add(What::found_not_done, found.written_at, record.status, record.cause);
  if (record.state == State::running && found.state() == State::in_doubt) {
    add(What::doubted, found.written_at + record.lease, 0, "its holder went silent");
  }
  return notes;
}

std::string pack_notes(std::span<const Note> notes) {
  std::string packed;
  Packer out(packed);
  for (const Note& note : notes.last(std::min(notes.size(), kMaxNotes))) {
    out.number(static_cast<uint64_t>(note.what));
    out.number(static_cast<uint64_t>(note.by));
    out.time(note.at);
    out.bytes(note.attempt);
    out.number(static_cast<uint64_t>(note.number));
    out.text(note.remark.substr(0, kMaxRemarkBytes));
  }
  return packed;
}

Time doubted_at(const Found& found) {
  Time at = found.written_at;
  for (const Note& note : history(found)) {
    if (note.what == What::doubted) at = note.at;
  }
  return at;
}

bool had_earlier_attempts(const Found& found) { return history(found).front().attempt != found.record.attempt; }

}  // namespace semel::core
