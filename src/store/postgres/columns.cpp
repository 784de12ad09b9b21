#include "store/postgres/columns.hpp"

#include "core/record.hpp"

namespace semel::store::postgres {
namespace {

const char* status_name(core::Record::State state) {
  switch (state) {
    case core::Record::State::running: return "running";
    case core::Record::State::done: return "done";
    case core::Record::State::released: return "released";
    case core::Record::State::in_doubt: break;
  }
  return "in-doubt";
}

}  // namespace

Columns columns_of(std::string_view value) {
  const std::optional<core::Record> record = core::decode(value);
  if (!record) return {value};
  Columns columns{
      .record = value,
      .key = printable(record->key_as_sent),
      .method = printable(record->method),
      .path = printable(record->path),
      .payload_hash = std::string(as_text(record->fingerprint)),
      .status = status_name(record->state),
  };
  if (record->status != 0) columns.http_status = integer(record->status);
  if (record->response && std::to_address(record->response->body.end()) == std::to_address(value.end())) {
    columns.response = record->response->body;
    columns.record.remove_suffix(record->response->body.size());
  }
  return columns;
}

SharedRow read_row(const Rows& rows, int row, int first) {
  const auto cell = [&](int offset) { return rows.at(row, first + offset); };
  std::string value;
  value.reserve(cell(4).bytes().size() + cell(5).bytes().size());
  value.append(cell(4).bytes()).append(cell(5).bytes());
  return std::make_shared<Row>(Row{static_cast<Revision>(cell(0).number()), cell(1).time(), cell(2).time(),
                                   std::move(value), cell(3).boolean()});
}

}  // namespace semel::store::postgres
