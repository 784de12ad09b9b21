"""What a gateway's /metrics says."""

import json
import re

SAMPLE = re.compile(r"^idempotency_(\w+)(?:\{(.*)\})? (\S+)$", re.M)
LABEL = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*")')


class Scrape:
    def __init__(self, semel):
        self.reply = semel.admin("/metrics")
        assert self.reply.status == 200
        self.text = self.reply.body.decode()
        self.samples = [
            (name, {label: json.loads(text) for label, text in LABEL.findall(labels)}, float(value))
            for name, labels, value in SAMPLE.findall(self.text)
        ]

    def __call__(self, name, **labels):
        """The sum of the series that have these labels, of which there must be one. `name` is without the prefix."""
        values = [value for each, has, value in self.samples if each == name and labels.items() <= has.items()]
        assert values, f"no {name} with {labels}"
        return sum(values)

    def values_of(self, label):
        return {labels[label] for _, labels, _ in self.samples if label in labels}
