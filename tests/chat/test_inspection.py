import json

from chatdesk.chat.inspection import Inspection


def readable(value):
    return json.loads(Inspection(None, json.dumps({"parts": [{"it": value}]}), True).readable())["parts"][0][
        "it"
    ]


def test_the_data_of_a_file_is_shortened():
    assert readable("QUJD" * 1000) == "QUJD" * 15 + "… (4,000 characters)"
    url = "data:image/png;base64,"
    assert readable(url + "QUJD" * 1000) == url + "QUJD" * 15 + "… (4,022 characters)"


def test_text_is_shown_whole_however_long_its_words():
    for text in (
        "ACGT" * 1000 + " is the gene",
        "汉" * 5000,
        "QUJD" * 100,
        "ACGT" * 1000 + "是什么",
        "ACGT" * 99_000 + "\nWhy?",
    ):
        assert readable(text) == text
