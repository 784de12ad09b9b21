// The input is what a store might give back, read as a record, as a job and as a journal's batch. If it begins with
// "LOG", it says instead what to write to a real journal, and how to damage that.
#include <fstream>

#include "core/decisions.hpp"
#include "core/doubt.hpp"
#include "core/job_record.hpp"
#include "core/saga.hpp"
#include "sample.hpp"
#include "scratch.hpp"
#include "store/embedded/journal.hpp"
#include "targets.hpp"

namespace semel::fuzz {
namespace {

namespace embedded = store::embedded;
using core::Job;
using core::Record;

constexpr Time kNow(500'000h);

/// `bytes` are as Semel itself would write them.
void check_is_whole(const std::string& bytes, const auto& decode) {
  const auto again = decode(bytes);
  require(again && encode(*again) == bytes, "what was written is read again");
  require(!decode(std::string_view(bytes).substr(0, Dice(bytes).below(bytes.size()))), "a cut value is refused");
  require(!decode(bytes + '\0'), "a value with more behind it is refused");
}

/// Whatever was read must be safe to work on, and leave a job that can be read.
void check_job(std::string_view bytes) {
  std::optional<Job> job = core::decode_job(bytes);
  if (!job) return;
  check_is_whole(encode(*job), core::decode_job);
  require(!name_of(job->status()).empty(), "a job has a status");
  for (const Job::Progress& each : job->progress) require(!step_status(each).empty(), "a step has a status");

  Dice dice(bytes);
  if (job->stuck()) core::obey(*job, {static_cast<Job::Intervention::Verb>(dice.below(3)), {200}}, kNow);
  if (!job->ended) core::resume(*job, kNow);
  if (!job->ended && !job->stuck()) {
    core::begin_call(*job, kNow);
    const int status = std::array{200, 202, 402, 429, 500}[dice.below(5)];
    const core::Heard heard{.kind = static_cast<core::Heard::Kind>(dice.below(3)),
                            .answer = {status},
                            .outcome = core::classify({}, status, {})};
    require(core::hear(*job, heard, kNow, 0.5) >= 0s, "a pause is not negative");
  }
  const std::string stored = core::record_with({}, {}, *job, core::republish_after({}, *job));
  require(core::decode_job(core::decode(stored).value_or(Record()).job).has_value(), "the next worker can read a job");
}

void check_history(const core::Found& found) {
  const std::vector<core::Note> notes = history(found);
  require(!notes.empty() && notes.back().attempt == found.record.attempt, "a history ends with the present attempt");
  const std::string packed = pack_notes(notes);
  core::Found later = found;
  later.record.notes = packed;
  require(pack_notes(history(later)) == packed, "a stored history is read again");

  if (!may_ask(found, core::Prompt::sweep)) return;
  require(core::decode(after_asking(found, "no answer")).has_value(), "a doubt that was asked about can be read");
  const std::string resolved = resolve({}, found, {.done = true, .status = 201});
  require(core::decode(resolved).value_or(Record()).state == Record::State::done || !found.record.job.empty(),
          "a doubt can be resolved");
}

void check_record(std::string_view bytes) {
  const std::optional<Record> record = core::decode(bytes);
  if (!record) return;
  const std::string encoded = encode(*record);
  require(core::decode(encoded) == record, "a record loses nothing");
  check_is_whole(encoded, core::decode);

  const core::Found found{*record, kNow - 1h, kNow};
  require(core::judge({}, operation_of({}, *record), found) != core::Verdict::run ||
              record->state == Record::State::released,
          "only a released key runs again");
  require(core::lifetime({}, *record) > record->lease || !record->job.empty(), "a record outlasts its lease");
  const std::string headers = core::replayed_headers({}, record->response.value_or(core::Response()).headers);
  require(core::replayed_headers({}, headers) == headers, "stored headers are read again");
  check_history(found);
  check_job(record->job);
}

std::string batch_of(const embedded::Table& table) {
  const std::map<store::RowId, embedded::Entry> sorted(table.begin(), table.end());
  std::string bytes;
  Packer out(bytes);
  for (const auto& [id, entry] : sorted) embedded::pack_change(out, id, entry.row);
  return bytes;
}

void check_batch(std::string_view bytes) {
  embedded::Table first;
  embedded::Table second;
  embedded::unpack_changes(bytes, first);
  embedded::unpack_changes(batch_of(first), second);
  require(batch_of(second) == batch_of(first), "a batch of rows is read again");
}

/// Takes from `plan` the number of batches, the one before which files change, and their sizes. Returns their rows.
embedded::Table write_journal(const embedded::Directory& directory, embedded::Journal& journal, Unpacker& plan) {
  embedded::Table written;
  const uint64_t batches = 1 + (plan.number() % 6);
  const uint64_t switch_at = plan.number();
  for (uint64_t number = 1; number <= batches; ++number) {
    if (number == switch_at) journal.switch_file();
    const store::RowId id{static_cast<char>(number % 4)};
    written[id].set(store::make_row(store::Write{number, 1h, std::string(plan.number() % 9000, 'v')}, kNow), 0);
    Buffer batch;
    embedded::Journal::begin_batch(batch);
    Packer out(batch);
    embedded::pack_change(out, id, written[id].row);
    directory.require(!journal.reserve(batch.size()) && !journal.commit(number, batch));
  }
  return written;
}

void check_journal(Unpacker plan) {
  const Scratch scratch;
  embedded::Directory directory(scratch.path());
  embedded::Table written;
  {
    embedded::Journal journal(directory);
    journal.recover(0);
    directory.mark_created();
    written = write_journal(directory, journal, plan);
  }
  const bool damaged = !plan.rest().empty();
  while (!plan.rest().empty()) {
    const uint64_t place = plan.number();
    std::fstream file(scratch.path() / (place % 2 == 0 ? "journal-0.log" : "journal-1.log"));
    file.seekp(static_cast<std::streamoff>(place / 2 % (64 * kKiB))) << plan.text();
  }

  embedded::Journal::Recovered recovered;
  try {
    recovered = embedded::Journal(directory).recover(0);
  } catch (const std::runtime_error&) {
    require(damaged, "a whole journal opens");
    return;
  }
  recovered.newer.insert(recovered.older.begin(), recovered.older.end());
  require(batch_of(recovered.newer) == batch_of(written), "a journal that opens has lost nothing");
}

}  // namespace

void check_rows(std::string_view input) {
  if (input.starts_with("LOG")) {
    check_journal(Unpacker(input.substr(3, 200)));
    return;
  }
  check_record(input);
  check_job(input);
  check_batch(input);
}

}  // namespace semel::fuzz
