#include "store/postgres/values.hpp"

#include <boost/endian/conversion.hpp>
#include <libpq-fe.h>

#include "base/text.hpp"

namespace semel::store::postgres {
namespace {

using std::chrono::microseconds;

constexpr Time kEpoch = std::chrono::sys_days(std::chrono::year(2000) / 1 / 1);
constexpr int32_t kNullLength = -1;
/// Where an array's header holds the number of elements.
constexpr size_t kSizeOffset = 12;

template <class Number>
std::string big_endian(Number value) {
  boost::endian::native_to_big_inplace(value);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

std::string boolean(bool value) { return {value ? '\1' : '\0'}; }
std::string integer(int32_t value) { return big_endian(value); }
std::string bigint(int64_t value) { return big_endian(value); }
std::string timestamptz(Time value) { return bigint(microseconds(value - kEpoch).count()); }

std::string interval(Duration value) {
  // No days and no months: their length depends on the session's time zone.
  return bigint(microseconds(value).count()) + integer(0) + integer(0);
}

std::string printable(std::string_view bytes, std::string_view also) {
  std::string text;
  text.reserve(bytes.size());
  for (const char byte : bytes) {
    if (is_printable(byte) && also.find(byte) == std::string_view::npos) {
      text += byte;
    } else {
      text += "%" + upper(to_hex({&byte, 1}));
    }
  }
  return text;
}

Array::Array(Type type) {
  // One dimension, nulls allowed, the type, room for the size, and 1 as the first index.
  for (const int32_t field : {1, 1, static_cast<int32_t>(type), 0, 1}) bytes_ += integer(field);
}

void Array::add(std::optional<std::string_view> element) {
  ++size_;
  bytes_ += integer(element ? static_cast<int32_t>(element->size()) : kNullLength);
  if (element) bytes_ += *element;
}

Parameter Array::take() { return std::move(bytes_.replace(kSizeOffset, sizeof size_, integer(size_))); }

Binding::Binding(const Statement& statement) : formats(statement.parameters.size(), kBinary) {
  for (const Parameter& parameter : statement.parameters) {
    values.push_back(parameter ? parameter->data() : nullptr);
    sizes.push_back(parameter ? static_cast<int>(parameter->size()) : 0);
  }
}

int64_t Cell::number() const {
  uint64_t value = 0;
  for (const char byte : bytes()) value = value << 8 | static_cast<uint8_t>(byte);
  return static_cast<int64_t>(value);
}

Time Cell::time() const {
  // The division comes first, since someone may have set a time to 'infinity'.
  return kEpoch + std::chrono::floor<Duration>(microseconds(number()));
}

int Rows::size() const { return PQntuples(result_.get()); }

Cell Rows::at(int row, int column) const {
  if (PQgetisnull(result_.get(), row, column) != 0) return Cell(std::nullopt);
  const auto size = static_cast<size_t>(PQgetlength(result_.get(), row, column));
  return Cell(std::string_view(PQgetvalue(result_.get(), row, column), size));
}

void Rows::Clear::operator()(pg_result* result) const { PQclear(result); }

}  // namespace semel::store::postgres
