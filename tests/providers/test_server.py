"""A provider over a real socket: what is recorded of a request, refusals, secrets and lists of models."""

import json
from dataclasses import replace
from hashlib import sha256

import pytest

from chatdesk.model import Model, Outcome, Remedy, Settings, Tool, UserError
from chatdesk.providers import PROTOCOLS
from chatdesk.providers.events import Endpoint, Request, Retrying, Sent
from chatdesk.providers.protocols import encode
from chatdesk.providers.server import Access, Server
from tests.providers.harness import REQUEST, events_of, result, with_server
from tests.providers.samples import TOOLS, endpoint_of, next_round
from tests.scripts import data

KEY, TOKEN = "sk-0123456789abcdefghij", "team-4567abcdef/+"
ALL_SET = Settings(temperature=0, reply_limit=2000, effort="low")


def tries(events):
    return [event for event in events if isinstance(event, Sent)]


def models(endpoint):
    return with_server(endpoint, Server.models)


def describe(endpoint, model="tiny"):
    return with_server(endpoint, lambda server: server.describe(Model(model, context=99_999)))


@pytest.mark.parametrize(
    ("name", "path", "header", "value"),
    [
        ("openai", "chat/completions?a=1", "Authorization", "Bearer $MY_KEY"),
        ("azure", "chat/completions?a=1", "api-key", "$MY_KEY"),
        ("openai-responses", "responses?a=1", "Authorization", "Bearer $MY_KEY"),
        ("anthropic", "messages?a=1", "x-api-key", "$MY_KEY"),
        ("gemini", "models/..%2Fa%3F:streamGenerateContent?a=1&alt=sse", "x-goog-api-key", "$MY_KEY"),
    ],
)
def test_a_try_is_recorded_as_it_was_sent_but_for_its_secrets(server, name, path, header, value):
    server.will_say("Hi")
    endpoint, request = endpoint_of(name, f"{server.url}?a=1"), replace(REQUEST, model=Model("../a?"))
    events = events_of(
        endpoint, request, Access(KEY, {"X-Team": TOKEN, "user-agent": "mine"}, variable="MY_KEY")
    )
    [sent], [received] = tries(events), server.requests
    assert (result(events)["content"], received.turns) == ("Hi", ["Hello"])
    assert (sent.url, received.path, sent.headers[header]) == (f"{server.url}/{path}", f"/v1/{path}", value)
    assert sent.digest == sha256(encode(endpoint, request)).hexdigest()
    secrets = {header: value.replace("$MY_KEY", KEY), "X-Team": TOKEN, "user-agent": "mine"}
    assert received.headers == sent.headers | secrets
    assert sent.headers["X-Team"] == "$HEADER_X_TEAM"


def test_secrets_that_are_echoed_in_any_form_are_hidden(server):
    access = Access(
        KEY, {"X-Team": f"Bearer {TOKEN}", "X-Pin": "9z7y", "X-On": "1"}, "socks5://me:pw@unused.test"
    )
    assert not any(secret in repr(access) for secret in (KEY, TOKEN, "pw"))
    said = f"1 {KEY} {TOKEN} {TOKEN.replace('/+', '%2F%2B')} 9z7y"
    server.will_stream(400).send(json.dumps({"error": said}).replace("/", "\\/").encode()).end()
    server.will_stream().send(data({"error": said})).end()
    for _ in range(2):
        assert events_of(Endpoint(server.url), access=access)[-1].failure.message.endswith("1" + " [key]" * 4)


@pytest.mark.parametrize(
    ("name", "words", "extra"),
    [
        ("any openai", "Unrecognized request argument supplied: stream_options", "stream_options"),
        ("any openai", "'max_tokens' is not supported. Use 'max_completion_tokens' instead.", "max_tokens"),
        ("deepseek", "'messages.1': property 'reasoning_content' is unsupported", "replay"),
        (
            "openai-responses",
            "Your organization must be verified to generate reasoning summaries.",
            "summary",
        ),
        ("openai-responses", "The encrypted content for item rs_1 could not be verified.", "replay"),
        (
            "anthropic",
            "Invalid `signature` in `thinking` block. It is bound to a different conversation.",
            "replay",
        ),
        ("anthropic", "thinking.adaptive.block_binding: Extra inputs are not permitted", "binding"),
        ("anthropic", "adaptive thinking is not supported on this model", "adaptive"),
        ("any anthropic", '"thinking.type.enabled" is not supported for this model.', "budget"),
        ("any anthropic", "cache_control: Extra inputs are not permitted", "caching"),
        ("gemini", "Corrupted thought signature.", "replay"),
        ("gemini", "Thinking level is not supported for this model.", "level"),
        ("gemini", "include_thoughts is only enabled when thinking is enabled", "thoughts"),
    ],
)
def test_an_extra_of_ours_that_is_refused_is_left_out_and_that_is_recorded(server, name, words, extra):
    endpoint = endpoint_of(name, server.url)
    request = Request(Model("m"), next_round(endpoint.protocol), ALL_SET, TOOLS)
    server.will_fail(400, words)
    server.will_say("Hi")
    events = events_of(endpoint, request)
    assert result(events)["content"] == "Hi"
    assert [sent.without for sent in tries(events)] == [(), (extra,)]
    first, second = (each.body for each in server.requests)
    assert first != second == json.loads(encode(endpoint, replace(request, without=[extra])))
    assert "2000" in json.dumps(second)


def test_an_extra_is_given_up_once_and_only_if_it_was_there(server):
    for _ in range(4):
        server.will_fail(400, "No stream_options")
    assert [len(tries(events_of(endpoint_of(name, server.url)))) for name in ("openai", "mistral")] == [2, 1]


def test_anthropic_is_asked_to_drop_thinking_that_an_edit_has_voided(server):
    for name in ("anthropic", "any anthropic"):
        server.will_say("Hi")
        events_of(endpoint_of(name, server.url), Request(Model("m"), next_round("anthropic"), ALL_SET))
    own, other = server.requests
    assert own.body["thinking"]["block_binding"] == {"prefix_mismatch_behavior": "drop_block"}
    assert "thinking-binding" in own.headers["anthropic-beta"]
    assert "block_binding" not in other.body["thinking"]
    assert "anthropic-beta" not in other.headers


@pytest.mark.parametrize(
    ("protocol", "error", "remedy"),
    [
        ("openai", {"message": "Unsupported value.", "param": "temperature"}, Remedy.TEMPERATURE),
        ("openai", {"message": "max_tokens is too large: 2000."}, Remedy.REPLY_LIMIT),
        (
            "openai",
            {"message": "`max_tokens` has a maximum less than the `context_window`"},
            Remedy.REPLY_LIMIT,
        ),
        ("openai", {"message": '"tiny" does not support thinking'}, Remedy.EFFORT),
        ("responses", {"message": "Unsupported parameter: 'reasoning.effort'"}, Remedy.EFFORT),
        (
            "anthropic",
            {"message": "`temperature` may only be 1 when thinking is adaptive"},
            Remedy.TEMPERATURE,
        ),
        ("anthropic", {"message": "output_config.effort: 'low' is not supported"}, Remedy.EFFORT),
        ("gemini", {"message": "max_output_tokens must be positive"}, Remedy.REPLY_LIMIT),
    ],
)
def test_a_setting_that_is_refused_is_named_if_it_was_set_and_is_never_dropped(
    server, protocol, error, remedy
):
    for settings, expected in ((ALL_SET, remedy), (Settings(), Remedy.RETRY)):
        server.will_stream(400).send(json.dumps({"error": error}).encode()).end()
        _, finished = events_of(Endpoint(server.url, protocol), replace(REQUEST, settings=settings))
        assert finished.failure.remedy is expected


TOO_LONG = {
    "This model's maximum context length is 8192 tokens. Your messages have 9000.": 8192,
    "This endpoint's maximum context length is 131072 tokens. However, you requested about 140000": 131072,
    "Your input exceeds the context window of this model.": None,
    "Input tokens exceed the configured limit of 272,000 tokens.": 272000,
    "prompt is too long: 213462 tokens > 200000 maximum": 200000,
    "input length and `max_tokens` exceed context limit: 199000 + 2000 > 200000": 200000,
    "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).": 1048575,
    "This model's maximum prompt length is 131072 but the request contains 537812 tokens.": 131072,
    "request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it": 4096,
    "The decoder prompt (length 5000) is longer than the maximum model length of 4096.": 4096,
    "Prompt contains 40000 tokens, too large for model with 32768 maximum context length": 32768,
    "Your request exceeded model token limit: 262144 (requested: 300000)": 262144,
    "Range of input length should be [1, 30720]": 30720,
    "The model is loaded with context length of only 4096 tokens, which is not enough.": 4096,
    "Please reduce the length of the messages or completion.": None,
}


def test_a_chat_that_is_too_long_is_recognised_with_the_window(server):
    for words, window in TOO_LONG.items():
        server.will_fail(400, words)
        _, finished = events_of(Endpoint(server.url), replace(REQUEST, settings=ALL_SET))
        assert (finished.failure.remedy, finished.context) == (Remedy.CONTEXT, window), words


def test_length_is_blamed_inside_a_stream_but_not_after_output_or_for_a_limit_that_cannot_fit(server):
    error = data({"type": "error", "message": "Too much", "code": "context_length_exceeded", "n_ctx": 2000})
    for texts, limit, remedy in [
        ([], 9, Remedy.CONTEXT),
        (["Hi"], 9, Remedy.RETRY),
        ([], 2000, Remedy.REPLY_LIMIT),
    ]:
        server.will_stream().say(*texts).send(error).end()
        request = replace(REQUEST, settings=Settings(reply_limit=limit))
        assert events_of(Endpoint(server.url, "responses"), request)[-1].failure.remedy is remedy


@pytest.mark.parametrize(
    ("status", "words", "remedy"),
    [
        (400, "API key not valid. Please pass a valid API key.", Remedy.KEY),
        (400, "Your credit balance is too low", Remedy.CREDIT),
        (429, "余额不足或无可用资源包", Remedy.CREDIT),
        (400, "unknown variant `image_url`, expected `text`", Remedy.SIGHT),
        (500, "image input is not supported - hint: provide the mmproj", Remedy.SIGHT),
    ],
)
def test_the_words_count_where_the_status_misleads(server, status, words, remedy):
    server.will_fail(status, words)
    _, finished = events_of(Endpoint(server.url))
    assert finished.failure.remedy is remedy


def test_a_reply_that_fills_its_limit_was_cut_off_whatever_the_server_says(server):
    for written, outcome in ((1999, Outcome.COMPLETE), (2000, Outcome.LENGTH)):
        server.will_stream().say("Hi").finish(usage={"completion_tokens": written})
        events = events_of(Endpoint(server.url, "responses"), replace(REQUEST, settings=ALL_SET))
        assert events[-1].outcome is outcome


def test_a_request_that_cannot_be_written_is_a_failure_like_any_other(server):
    nested = {}
    for _ in range(100_000):
        nested = {"a": nested}
    [finished] = events_of(Endpoint(server.url), replace(REQUEST, tools=[Tool("deep", "", nested)]))
    assert "could not be written" in finished.failure.message


def test_gemini_names_its_wait_in_the_body(server):
    error = {"error": {"message": "Quota", "details": [{"links": []}, {"retryDelay": "0.02s"}]}}
    server.will_stream(429).send(json.dumps([error]).encode()).end()
    server.will_say("Hi")
    events = events_of(Endpoint(server.url, "gemini"))
    assert [event.seconds for event in events if isinstance(event, Retrying)] == [0.02]
    assert (len(tries(events)), events[-1].outcome) == (2, Outcome.COMPLETE)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_list_of_models_or_the_lack_of_one(server, protocol):
    assert models(Endpoint(server.url, protocol)) == [Model("large"), Model("tiny")]
    server.pages[server.requests[0].path] = {"error": "Wrong path"}
    with pytest.raises(UserError, match="no list of models: Wrong path"):
        models(Endpoint(server.url, protocol))


def test_what_compatible_servers_say_of_their_models(server):
    routed = {
        "architecture": {"input_modalities": ["image", "file"]},
        "top_provider": {"max_completion_tokens": 2},
    }
    server.pages["/v1/models"] = [
        {"id": "a", "name": "Routed \ud83d", "context_length": 1, **routed},
        {"id": "b", "context_window": 3, "max_completion_tokens": 4},
        {"id": "c", "max_context_length": 5, "capabilities": {"vision": False}},
        {"id": "d", "max_model_len": 6},
        {"id": "e", "meta": {"n_ctx_train": 7}, "context_length": "8", "capabilities": []},
        *({"id": "d", "max_model_len": 6}, {}, None),
    ]
    assert models(Endpoint(server.url)) == [
        Model("a", "Routed \ufffd", 1, 2, sees=True, reads_pdf=True),
        Model("b", "", 3, 4),
        Model("c", "", 5, sees=False),
        Model("d", "", 6),
        Model("e"),
    ]


def test_the_pages_of_anthropic_are_followed_but_not_for_ever(server):
    yes = {"supported": True}
    able = {"image_input": yes, "pdf_input": yes, "thinking": {"types": {"enabled": yes}}}
    first = {"id": "a", "display_name": "A", "max_input_tokens": 9, "max_tokens": 3, "capabilities": able}
    more = {"has_more": True, "last_id": "a&"}
    server.pages["/v1/models?limit=1000"] = {"data": [first], **more}
    server.pages["/v1/models?limit=1000&after_id=a%26"] = {
        "data": [{"id": "b", "capabilities": None}],
        **more,
    }
    assert models(Endpoint(server.url, "anthropic")) == [
        Model("a", "A", 9, 3, "budget", True, True),
        Model("b"),
    ]
    assert len(server.requests) == 20


def test_the_pages_of_gemini_are_followed_and_only_its_chat_models_kept(server):
    chats = {"supportedGenerationMethods": ["generateContent"], "thinking": True, "inputTokenLimit": 9}
    embeds = {"name": "models/embed", "supportedGenerationMethods": ["embedContent"]}
    server.pages = {
        "/v1/models?pageSize=1000": {
            "models": [{"name": "models/gemini-2.5", **chats}],
            "nextPageToken": "t=",
        },
        "/v1/models?pageSize=1000&pageToken=t%3D": {"models": [embeds, {"name": "models/gemini-3", **chats}]},
    }
    assert models(Endpoint(server.url, "gemini")) == [
        Model("gemini-2.5", context=9, thinking="budget"),
        Model("gemini-3", context=9, thinking="level"),
    ]


def test_local_servers_tell_the_window_that_a_model_runs_with(server):
    loaded = [{"id": "tiny", "config": {"context_length": 3000}}]
    server.pages = {
        "/api/show": {"capabilities": ["completion"]},
        "/api/generate": {},
        "/api/ps": {"models": [{"name": "tiny:1b"}, {"name": "tiny:latest", "context_length": 1000}]},
        "/props?model=tiny": {"default_generation_settings": {"n_ctx": 2000}, "modalities": {"vision": True}},
        "/api/v1/models": {
            "models": [{"key": "k", "loaded_instances": loaded, "capabilities": {"vision": True}}]
        },
    }
    found = [describe(endpoint_of(name, server.url)) for name in ("ollama", "llamacpp", "lmstudio")]
    assert [(model.context, model.sees) for model in found] == [(1000, False), (2000, True), (3000, True)]


def test_describing_asks_no_other_server_and_never_fails(server):
    unchanged = Model("tiny", context=99_999)
    assert (describe(endpoint_of("openai", server.url)), server.requests) == (unchanged, [])
    assert all(
        describe(endpoint_of(name, server.url)) == unchanged for name in ("ollama", "llamacpp", "lmstudio")
    )
