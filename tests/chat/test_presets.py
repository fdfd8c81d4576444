"""Templates, and reading files of presets."""

import json

import pytest

from chatdesk.chat import preset_files, presets
from chatdesk.chat.order import Draft
from chatdesk.model import Attachment, UserError


def test_a_template_changes_only_its_field_and_only_once():
    template = 'As {"a": {}} and {{x}}: {text}!'
    filled = presets.fill(template, Draft("{text} \\1"))
    assert filled.text == 'As {"a": {}} and {{x}}: {text} \\1!'
    assert presets.fill(template, filled) == filled


def test_a_template_points_to_the_files_if_there_is_no_text():
    draft = Draft("", (Attachment("a.txt", "text/plain"),))
    assert presets.fill("Shorten: {text}", draft) == draft._replace(text="Shorten: (See what is attached.)")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_a_file_is_read_in_any_ordinary_encoding(tmp_path, encoding):
    system = "你是一位经验丰富的编辑。请修改下面的文字，使它更加通顺，但是不要改变原来的意思。"
    text = json.dumps({"presets": [{"name": " 润色 ", "system": system}]}, ensure_ascii=False, indent=1)
    (tmp_path / "a.json").write_text(text, encoding=encoding, newline="\r\n")
    ((preset, _, _),) = preset_files.read(tmp_path / "a.json")
    assert (preset.name, preset.options.settings.system) == ("润色", system)


def test_a_file_may_be_loosely_typed(tmp_path):
    (tmp_path / "a.json").write_text('// Mine\n{"presets": [{"name": "a // b", "effort": " High",},]}')
    ((preset, _, _),) = preset_files.read(tmp_path / "a.json")
    assert (preset.name, preset.options.settings.effort) == ("a // b", "high")


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("", "not a JSON file"),
        ("[" * 100_000, "not a JSON file"),
        ('{"presets": [1]}', "no list of presets"),
        ('{"presets": [{"name": "a"}, {}]}', "Preset 2 of a.json: “name” must be"),
        ('{"presets": [{"name": 5}]}', "“name” must be"),
        ('{"presets": [{"name": "a", "template": "no field"}]}', "“template” must be text with {text}"),
        ('{"presets": [{"name": "a", "temperature": NaN}]}', "“temperature” must be"),
        ('{"presets": [{"name": "a", "reply_limit": true}]}', "“reply_limit” must be"),
        ('{"presets": [{"name": "a", "effort": []}]}', "“effort” must be"),
        (json.dumps({"presets": [{"name": "a"}] * 501}), "limit of 500"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_refused_with_the_reason(tmp_path, content, problem):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(UserError, match=problem):
        preset_files.read(tmp_path / "a.json")
