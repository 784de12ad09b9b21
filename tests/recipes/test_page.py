"""docs/recipes.md shows the files that these tests run."""

import re
import tomllib

from recipes import RECIPES, ROOT

PAGE = (ROOT / "docs/recipes.md").read_text()


def test_each_listing_is_its_file():
    listings = re.findall(r"\]\(\.\./examples/recipes/(\S+)\):\n\n```\w+\n(.*?)```", PAGE, re.DOTALL)
    assert len(listings) == PAGE.count("```") // 2
    for file, listing in listings:
        assert listing == (RECIPES / file).read_text(), file


def test_the_table_of_policies_has_their_settings():
    rows = re.findall(r"^\| `(\w+)` \| (.*) \| (.*) \|$", PAGE, re.MULTILINE)
    for column, file in enumerate(("keep-4xx.toml", "keep-5xx.toml"), 1):
        shown = "\n".join(f"{row[0]} = {row[column].strip('`')}" for row in rows if row[column] != "default")
        assert tomllib.loads(shown) == tomllib.loads((RECIPES / "policies" / file).read_text())["defaults"]
