#include "semel/ticket.hpp"

#include "library/passage.hpp"
#include "library/setup.hpp"

namespace semel {

Ticket::Ticket(std::shared_ptr<const library::Setup> setup, std::unique_ptr<library::Passage> passage)
    : setup_(std::move(setup)), passage_(std::move(passage)) {}

Ticket::Ticket(Ticket&& other) noexcept = default;

Ticket::~Ticket() {
  if (!passage_) return;
  passage_->give_up();
  if (passage_->advance(true)) return;
  // This may be an event loop's thread, so the engine settles it alone.
  const std::shared_ptr<library::Passage> passage = std::move(passage_);
  setup_->engine->send([passage, route = setup_->route] { return passage->step_on_loop(); },
                       [passage, route = setup_->route] { passage->advance(false); });
}

void Ticket::wait() {
  while (!passage_->advance(true)) setup_->engine->run([this] { return passage_->step_on_loop(); });
}

bool Ticket::ready() { return passage_->advance(false); }

void Ticket::when_further(std::function<void()> wake) {
  // `wake` can lead to the ticket's end before `send` has returned.
  const std::shared_ptr<library::Engine> engine = setup_->engine;
  engine->send([passage = passage_.get()] { return passage->step_on_loop(); }, std::move(wake));
}

bool Ticket::may_run() const { return passage_->may_run(); }

std::string Ticket::attempt() const { return passage_->attempt(); }

void Ticket::close(int status, const HeaderViews& headers, std::optional<std::string_view> body) {
  passage_->close(status, library::headers_of(headers), body);
}

void Ticket::close(const std::exception_ptr& thrown) { passage_->close(thrown); }

std::optional<Response> Ticket::take_answer() { return passage_->take_answer(); }

HeaderViews Ticket::marks() const {
  constexpr size_t kMostMarks = 4;
  std::vector<Header> added;
  added.reserve(kMostMarks);
  passage_->marks().put_into(added);
  HeaderViews marks;
  marks.reserve(kMostMarks);
  marks.emplace_back(core::kOutcomeHeader, "");
  for (const auto& [name, value] : added) marks.emplace_back(name, value);
  return marks;
}

}  // namespace semel
