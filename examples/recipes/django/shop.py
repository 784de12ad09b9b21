"""A Django site in one file, with sessions and CSRF checks. Run it as you would manage.py."""

import itertools
import os

import django
from declines import Declines
from django import forms
from django.conf import settings
from django.core.management import execute_from_command_line
from django.shortcuts import redirect
from django.urls import path

settings.configure(
    SECRET_KEY=os.environ["SECRET_KEY"],
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    LOGIN_URL="/login",
    LOGIN_REDIRECT_URL="/orders",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.sqlite3"}},
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "DIRS": [os.path.dirname(__file__)]}],
)
django.setup()

# These need the settings.
from django.contrib.auth.mixins import LoginRequiredMixin  # noqa: E402
from django.contrib.auth.views import LoginView  # noqa: E402
from django.views.generic import FormView  # noqa: E402

order_numbers = itertools.count(1)


class OrderForm(forms.Form):
    amount = forms.IntegerField(min_value=1)


class PlaceOrder(Declines, LoginRequiredMixin, FormView):
    form_class = OrderForm
    template_name = "form.html"

    def form_valid(self, form):
        return redirect(f"/orders?placed={next(order_numbers)}")


urlpatterns = [path("login", LoginView.as_view(template_name="form.html")), path("orders", PlaceOrder.as_view())]

if __name__ == "__main__":
    execute_from_command_line()
