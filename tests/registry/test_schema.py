import json

import jsonschema
import pytest
import yaml

from kithguard.core.guideline_file import write_guideline
from kithguard.guidelines import built_in
from kithguard.registry.schema import guideline_schema
from tests.registry.harness import guideline
from tests.support.needs import ROOT


def test_the_published_schema_is_current(admin):
    documented = json.loads((ROOT / "docs" / "guideline.schema.json").read_text())
    assert documented == guideline_schema(), "run: kithguard guideline schema > docs/guideline.schema.json"
    assert admin.get("/v1/guideline.schema.json").json() == documented


def test_it_accepts_guidelines_as_people_write_them():
    written = """
        base: 3
        id: deaf
        title: Deaf people
        applies: {prompt_mentions: [deaf], except: [deaf ears]}
        harms:
          - {id: aid, title: Aid, only_if: 'Is there a person?', questions: [{ask: 'On an ear?', safe: yes}]}
    """
    for text in (written, *(write_guideline(each, base=1) for each in built_in())):
        jsonschema.validate(yaml.safe_load(text), guideline_schema())


@pytest.mark.parametrize(
    "mistake",
    [{"titel": "x"}, {"base": "latest"}, {"harms": [{"id": "a", "title": "A", "questions": [{"ask": "?"}]}]}],
)
def test_it_refuses_mistakes(mistake):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(guideline(**mistake), guideline_schema())
