class Declines:
    """For a form view: tells Semel that a redirect to login and a form error did nothing."""

    def handle_no_permission(self):
        return released(super().handle_no_permission())

    def form_invalid(self, form):
        return released(super().form_invalid(form))


def released(response):
    response["Idempotency-Outcome"] = "release"
    return response
