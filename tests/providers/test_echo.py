from hypothesis import given, settings
from hypothesis import strategies as st

from chatdesk.providers.echo import Censor
from chatdesk.providers.events import TextDelta

KEY = "sk-sk-1234567890abcdef"


def censored(pieces):
    events = []
    censor = Censor(events.append, KEY)
    for piece in pieces:
        censor.take(TextDelta(piece))
    shown = "".join(event.text for event in events)
    censor.flush()
    return shown, "".join(event.text for event in events)


def test_a_word_that_begins_like_the_key_is_not_held_back():
    assert censored(["He asks", " and ask"]) == ("He asks and ask",) * 2


@settings(max_examples=400, derandomize=True)
@given(st.lists(st.sampled_from([KEY, KEY[:1], KEY[:3], KEY[:9], "x", " "])), st.data())
def test_the_key_never_passes_and_all_else_does_however_the_text_is_cut(words, data):
    text = "".join(words)
    cuts = sorted(data.draw(st.sets(st.integers(0, len(text)))))
    _, whole = censored(text[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True))
    assert KEY not in whole
    rest = text
    for piece in whole.split("[key]")[:-1]:
        assert rest.startswith(piece)
        rest = rest[rest.index(KEY, max(0, len(piece) - 3)) + len(KEY) :]
    assert rest == whole.split("[key]")[-1]
