"""Every recorded stream gives its result, however its bytes are cut."""

import random
from itertools import pairwise

import pytest

from tests.providers.harness import CASES, check_case, decode, exchange, result, serve_case


def cut(body, places):
    return [body[start:stop] for start, stop in pairwise([0, *sorted(places), len(body)])]


@pytest.mark.parametrize("name", CASES)
def test_through_a_socket_whole_byte_by_byte_and_cut_at_random(server, name):
    case, chance = CASES[name], random.Random(name)
    body = case["body"].encode()
    places = range(1, len(body))
    for chosen in ([], places, *(chance.sample(places, count) for count in (2, 9, len(body) // 4))):
        serve_case(server, case, cut(body, chosen))
        check_case(case, result(exchange(server.url)))


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case["status"] == 200])
def test_cut_once_at_every_offset(name):
    body = CASES[name]["body"].encode()
    for place in range(len(body)):
        check_case(CASES[name], decode(*cut(body, [place])))
