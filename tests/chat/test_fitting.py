from hypothesis import given, settings
from hypothesis import strategies as st

from chatdesk.chat.fitting import Span, fit
from chatdesk.store.sizing import Size


def turn(tokens=100, *, files=False, pinned=False, line=False):
    return [
        Size("user", tokens // 2, files, False, False),
        Size("assistant", tokens // 2, False, pinned, line),
    ]


def question(tokens=10):
    return [Size("user", tokens, False, False, False)]


def sent(sizes, room, before=Span()):  # noqa: B008
    return [depth for each in fit(sizes, room, before).stretches(len(sizes)) for depth in each]


def test_a_chat_that_fits_is_sent_whole():
    assert fit(turn() * 9 + question(), 910, Span()) == Span()


def test_a_growing_chat_is_cut_seldom_and_deeply():
    sizes, span, cuts = [], Span(), 0
    for _ in range(200):
        before, span = span, fit(sizes + question(), 2000, span)
        cuts += span != before
        assert span.tokens(sizes + question()) <= 2000
        sizes += turn()
    assert 15 <= cuts <= 20


def test_pinned_turns_and_system_messages_stay_even_above_a_line():
    sizes = [
        Size("system", 5, False, False, False),
        *turn(),
        *turn(pinned=True),
        *turn(line=True),
        *question(),
    ]
    assert sent(sizes, 10**6) == [0, 3, 4, 7]


def test_turns_with_files_go_after_the_others_and_before_the_latest():
    sizes = turn(600, files=True) + turn() * 8 + question()
    assert sent(sizes, 1000) == [0, 1, 14, 15, 16, 17, 18]
    assert sent(sizes, 710) == [0, 1, 16, 17, 18]
    assert 0 not in sent(sizes, 700)
    assert sent(sizes, 110) == [16, 17, 18]


def test_the_new_message_stays_however_large():
    assert sent(turn() + question(5000), 1000) == [2]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.builds(turn, st.integers(2, 400), files=st.booleans(), pinned=st.sampled_from([0, 0, 0, 1]))),
    st.integers(0, 3000),
)
def test_whole_turns_are_sent_within_the_room_and_the_choice_is_steady(turns, room):
    sizes = [size for each in turns for size in each] + question()
    span, depths = fit(sizes, room, Span()), sent(sizes, room)
    forced = {len(sizes) - 1} | {d - n for d, size in enumerate(sizes) if size.pinned for n in (0, 1)}
    assert depths == sorted(set(depths))
    assert forced <= set(depths)
    assert all((depth in depths) == (depth + 1 in depths) for depth in range(0, len(sizes) - 1, 2))
    assert span.tokens(sizes) <= room or set(depths) == forced
    assert fit(sizes, room, span) == span
