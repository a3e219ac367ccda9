import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from odd_tables import answer, odd_tables

import tabwitness
from tabwitness import InputError
from tabwitness.experiments.llm import calls as calling
from tabwitness.experiments.llm import endpoint
from tabwitness.experiments.llm.cache import load_replies
from tabwitness.experiments.llm.parsing import Reply

TEMPLATE = "Aged {age}, given {arm}. Spend?"
KEY = "made-up-key-for-tests"


def said(text, end="stop"):
    choice = {"index": 0, "finish_reason": end, "message": {"content": text}}
    return 200, {"choices": [choice]}


def sensible(prompt):
    return said(f"About ${int(re.search(r'[0-9]+', prompt)[0]) + 100 * ('coupon' in prompt)}.")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = body["messages"][0]["content"]
        self.server.prompts.append(prompt)
        self.server.bodies.append(body)
        self.server.headers.append(dict(self.headers))
        status, answer = self.server.answer(prompt)
        content = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(endpoint, "RETRIES", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.prompts, server.headers, server.answer = [], [], sensible
        server.bodies = []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "age": rng.permutation(40) % 5 + 30,
            "offer": ["control"] * 20 + ["coupon"] * 19 + ["Coupon "],
            "spend": rng.gamma(4, 10, 40).round(2),
            "visits": rng.integers(0, 9, 40),
        }
    )


@pytest.fixture
def predict(server, rows, tmp_path):
    rows.write_csv(tmp_path / "test.csv")

    def predict(table=tmp_path / "test.csv", **options):
        usual = {"template": TEMPLATE, "endpoint": server.url, "model": "small", "arm": "offer"}
        usual |= {"metric": "spend", "out": tmp_path / "out.csv"}
        return tabwitness.predict_arms(table, **usual | options)

    return predict


def test_every_row_gets_every_arm_and_identical_prompts_count_once(predict, server, rows):
    result = predict()
    written = pl.read_csv(result.out)
    assert written[rows.columns].equals(rows)
    assert written["predicted_control"].to_list() == rows["age"].to_list()
    assert written["predicted_coupon"].to_list() == (rows["age"] + 100).to_list()
    assert len(server.prompts) == result.calls.needed == 10
    assert predict().calls.needed == 0 and len(server.prompts) == 10
    assert predict(model="other", dry_run=True).calls.needed == 10


def test_what_is_sent_does_not_depend_on_arms_outcomes_or_row_order(
    predict, server, rows, tmp_path
):
    predict(workers=1)
    shuffled = rows.with_columns(pl.col("offer", "spend").shuffle(1)).reverse()
    predict(shuffled, workers=1, out=tmp_path / "other.csv")
    assert server.prompts[:10] == server.prompts[10:]


def test_cells_stay_text(predict, server, rows):
    table = rows.with_columns(note=pl.Series(["{spend} {arm} \\1", None] * 20))
    server.answer = lambda _: said("1")
    result = predict(table, template="{note}|{arm}", describe={"COUPON": "{offer}"})
    notes, arms = ("{spend} {arm} \\1", "unknown"), ("control", "{offer}")
    assert set(server.prompts) == {f"{note}|{arm}" for note in notes for arm in arms}
    assert "constant" in [one.check for one in result.notices]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"template": "{arm} {offer}"}, "the assigned arm"),
        ({"template": "{arm} { visits }", "metric": ["spend", "visits"]}, "an outcome"),
        ({"template": "{arm} {sent}"}, 'reveals "offer"'),
        ({"template": "{arm} {cents}"}, 'reveals "spend"'),
        ({"template": "{arm} {age.__class__}"}, "not a column"),
        ({"template": "{arm} {{age}}"}, "single braces"),
        ({"template": "{age}"}, "no {arm}"),
        ({"template": "{arm}"}, "names no column"),
        ({"metric": []}, "every outcome"),
        ({"metric": "spent"}, "no column"),
        ({"describe": {"cupon": "x"}}, "not an arm"),
        ({"max_calls": 9}, "max_calls=10"),
        ({"confirm": lambda _: False}, "Nothing was sent"),
        ({"endpoint": ""}, "full address"),
        ({"key_env": KEY}, "not set"),
    ],
)
def test_refused_before_any_call(predict, server, rows, options, message):
    table = rows.with_columns(sent=pl.col("offer") != "control", cents=pl.col("spend") * 100)
    with pytest.raises(InputError, match=re.escape(message)) as error:
        predict(table, **options)
    assert not server.prompts and KEY not in str(error.value)


def test_the_passport_bars_columns_too(predict, tmp_path):
    tabwitness.declare(tmp_path / "test.csv", target="visits")
    with pytest.raises(InputError, match="passport's target"):
        predict(template="{arm} {visits}")
    tabwitness.declare(tmp_path / "test.csv", "age", known_at="after")
    with pytest.raises(InputError, match="known only after"):
        predict()


def test_the_environment_neither_redirects_nor_adds_credentials(predict, server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: ambient\nAuthorization: ambient")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as deaf:  # it never answers
        for name in ("OPENAI_BASE_URL", "http_proxy", "all_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{deaf.server_port}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        predict(timeout=5)
    assert len(server.prompts) == 10
    assert "ambient" not in str(server.headers) and "Authorization" not in server.headers[0]


def test_secrets_are_sent_but_never_stored_or_shown(predict, server, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_KEY", KEY)
    options = {"key_env": "MY_KEY", "endpoint": f"{server.url}/a-made-up-path-token"}
    server.answer = lambda _: said(f"You sent {KEY} to a-made-up-path-token")
    result = predict(html=tmp_path / "report.html", **options)
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"
    texts = [one.read_text() for one in tmp_path.iterdir()] + [result.to_json(), str(result)]
    server.answer = lambda _: (500, {"error": {"message": f"Bad {KEY}"}})
    for more in ({"model": "other"}, {"endpoint": server.url.replace("//", f"//me:{KEY}@")}):
        with pytest.raises(InputError) as error:
            predict(**options | more)
        texts.append(str(error.value))
    assert "made-up" not in "".join(texts)


@pytest.mark.parametrize(
    ("status", "message", "calls"),
    [
        (307, "never followed", 1),
        (401, "key_env=", 1),
        (404, "model=", 1),
        (403, "key_env=", 3),
        (400, "rejects the prompts", 3),
        (200, "chat completion", 1),
    ],
)
def test_a_refusing_server_stops_the_run_early(predict, server, tmp_path, status, message, calls):
    server.answer = lambda _: (status, {"error": {"message": "No."}})
    with pytest.raises(InputError, match=message):
        predict()
    assert len(server.prompts) == calls and not (tmp_path / "out.csv").exists()


def test_an_absent_server_or_client_is_named(predict, server, monkeypatch):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match="cannot be reached"):
        predict()
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(InputError, match='"llm" extra'):
        predict()


def test_a_dying_server_and_a_torn_line_lose_no_other_reply(predict, server, tmp_path):
    server.answer = lambda prompt: sensible(prompt) if len(server.prompts) <= 4 else (503, {})
    with pytest.raises(InputError, match="4 of 10 replies are saved"):
        predict(workers=1)
    cache = tmp_path / "out.csv.replies.jsonl"
    cache.write_bytes(cache.read_bytes()[:-9])
    server.answer = sensible
    assert predict().calls.needed == 7
    assert len(load_replies(cache)) == 10


def test_ctrl_c_keeps_the_calls_under_way(predict, server):
    def interrupt(stage, done):
        if stage.startswith("Making") and done > 0.15:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        predict(progress=interrupt)
    assert 2 <= len(server.prompts) < 10
    predict()
    assert len(server.prompts) == 10


def test_unusable_replies_are_counted_and_left_empty(predict, server, rows):
    odd = {
        "Aged 30, given control. Spend?": said("5 or 6"),
        "Aged 31, given control. Spend?": (400, {}),
    }
    server.answer = lambda prompt: odd.get(prompt) or sensible(prompt)
    result = predict()
    assert result.unusable == 2
    assert pl.read_csv(result.out)["predicted_control"].is_null().equals(rows["age"] < 32)
    assert predict(dry_run=True).calls.needed == 1


ODD = "Aged 30, given control. Spend?"


@pytest.mark.parametrize(
    "failure",
    [
        said("12", "error"),
        said("12", None),
        said("12", "length"),
        said("12", "content_filter"),
        said(""),
        said("<think>Perhaps 12"),
        (403, {"error": {"message": "Flagged."}}),
    ],
)
def test_a_prompt_without_a_finished_reply_is_skipped_and_asked_again(
    predict, server, rows, failure
):
    server.answer = lambda prompt: failure if prompt == ODD else sensible(prompt)
    out = predict().out
    assert pl.read_csv(out)["predicted_control"].is_null().equals(rows["age"] == 30)
    assert tabwitness.replay(out).ok
    server.answer = sensible
    assert predict().calls.needed == 1 and server.prompts[10:] == [ODD]
    assert pl.read_csv(out)["predicted_control"].to_list() == rows["age"].to_list()


def test_several_forbidden_prompts_in_a_row_do_not_stop_a_run_that_works(predict, server):
    server.answer = lambda prompt: (403, {}) if 1 < len(server.prompts) < 8 else sensible(prompt)
    assert predict(workers=1).unusable == 6


@pytest.mark.parametrize(
    "reply",
    [
        said("7", "eos_token"),
        (200, {"choices": [{"message": {"content": "7"}}]}),
        said([{"type": "thinking", "text": "5 or 6"}, {"type": "text", "text": "7"}]),
    ],
)
def test_other_servers_spellings_of_a_finished_reply(predict, server, reply):
    server.answer = lambda _: reply
    assert set(pl.read_csv(predict().out)["predicted_coupon"]) == {7}


def test_a_model_that_refuses_max_tokens_gets_the_parameter_that_it_names(predict, server):
    refusal = (400, {"error": {"message": "No 'max_tokens' here. Use 'max_completion_tokens'."}})
    server.answer = lambda one: refusal if "max_tokens" in server.bodies[-1] else sensible(one)
    assert predict(max_tokens=50).unusable == 0
    assert [one.get("max_completion_tokens") for one in server.bodies] == [None] + [50] * 10


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (said(None, "length"), "max_tokens=0"),
        (said("", "stop"), "max_tokens=0"),
        ((400, {"error": {"message": "max_tokens is not supported"}}), "max_tokens=0"),
        (said("1", "error"), 'finish_reason is "error"'),
    ],
)
def test_a_model_that_never_answers_stops_every_run_early(predict, server, reply, message):
    server.answer = lambda _: reply
    for runs in range(1, 6):  # by the last, every prompt has failed before
        with pytest.raises(InputError, match=message):
            predict()
        assert len(server.prompts) == 3 * runs


def test_a_rate_limit_is_waited_out_but_not_for_ever(predict, server, monkeypatch):
    assert sum(calling.PAUSES) >= 120
    monkeypatch.setattr(calling, "PAUSES", [0.001] * len(calling.PAUSES))
    server.answer = lambda prompt: (429, {}) if len(server.prompts) < 7 else sensible(prompt)
    assert predict().unusable == 0
    for error, calls in (({}, len(calling.PAUSES) + 1), ({"code": "insufficient_quota"}, 1)):
        server.prompts.clear()
        server.answer = lambda _, error=error: (429, {"error": error})
        with pytest.raises(InputError, match="error 429"):
            predict(model="other")
        assert len(server.prompts) == calls


@pytest.mark.parametrize(
    "host",
    ["example.invalid", "192.0.2.1", "[2001:db8::1]", "localhost.invalid", "127.0.0.1.invalid"],
)
def test_a_key_never_leaves_the_machine_unencrypted(host):
    with pytest.raises(InputError, match="unencrypted"):
        endpoint.require_safe_for_key(f"http://{host}:8000/v1")
    endpoint.require_safe_for_key(f"https://{host}/v1")
    for local in ("LOCALHOST", "127.0.0.2", "[::1]"):
        endpoint.require_safe_for_key(f"http://{local}:8000/v1")


def test_the_address_is_judged_before_any_call_and_only_with_a_key(predict, server, monkeypatch):
    def refuse(url):
        raise InputError(url)

    monkeypatch.setenv("MY_KEY", KEY)
    monkeypatch.setattr("tabwitness.experiments.llm.api.require_safe_for_key", refuse)
    with pytest.raises(InputError, match=server.url):
        predict(key_env="MY_KEY")
    assert not server.prompts and predict().out


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
def test_replies_about_a_private_table_are_private(predict, tmp_path):
    (tmp_path / "test.csv").chmod(0o600)
    assert predict().calls.cache.stat().st_mode & 0o777 == 0o600


def test_replay_uses_the_cache_and_never_the_server(predict, server, tmp_path):
    out = predict(describe={"coupon": "a coupon"}).out
    assert tabwitness.replay(out).ok
    (tmp_path / "out.csv.replies.jsonl").unlink()
    with pytest.raises(InputError, match="never calls a model"):
        tabwitness.replay(out)
    assert len(server.prompts) == 10


def test_the_first_format_of_the_cache_opens_and_other_files_are_left_alone(predict, write):
    first = '{"tabwitness": "replies", "format": 1}\n{"key": "ab", "text": "3", "end": "stop"}\n'
    assert load_replies(write(first, "old.jsonl")) == {"ab": Reply("3")}
    write('{"mine": 1}\n', "out.csv.replies.jsonl")
    with pytest.raises(InputError, match="not changed"):
        predict()


def test_the_command(run, server, rows, write, tmp_path):
    rows.write_csv(tmp_path / "test.csv")
    write(TEMPLATE, "prompt.txt", "utf-16")
    words = ["predict-arms", "test.csv", "--prompt", "prompt.txt", "--endpoint", server.url]
    words += ["--model", "small", "--arm", "offer", "--metric", "spend", "--out", "out.csv"]
    code, printed, _ = run(*words, "--dry-run")
    assert code == 0 and "10 calls" in printed and "Aged 3" in printed
    assert not server.prompts and len(list(tmp_path.iterdir())) == 2
    code, printed, notices = run(*words, "--name", "llm", "--describe", "coupon=a coupon")
    assert code == 0 and notices.startswith("10 calls to small")
    following = "experiment out.csv --arm offer --control control --metric spend --prediction llm"
    assert printed.endswith(f"tabwitness {following}\n")


@pytest.mark.parametrize("arms", [("0%", "10%"), ("$5", "$20"), ("placebo", "10", "20")])
def test_arms_keep_their_spelling_so_that_experiment_finds_them(predict, server, tmp_path, arms):
    rng = np.random.default_rng(0)
    offers = rng.permutation([arms[0]] * 30 + [arms[1], arms[-1]] * 300)
    spend = rng.gamma(4, 10, len(offers)).round(2)
    table = {"age": rng.integers(30, 35, len(offers)), "offer": offers, "spend": spend}
    pl.DataFrame(table).write_csv(tmp_path / "spelt.csv")
    result = predict(tmp_path / "spelt.csv")
    assert {one.split("given ")[1] for one in server.prompts} == {f"{one}. Spend?" for one in arms}
    assert set(pl.read_csv(result.out).columns) == {*table, *(f"predicted_{one}" for one in arms)}
    tabwitness.experiment(
        result.out, arm="offer", control=arms[0], metric="spend", prediction="predicted"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_prompt_is_read_however_it_was_saved(predict, write, encoding):
    text = "Le client a {age} ans et reçoit {arm}. Quelle dépense, à l'année ?"
    options = {"template": None, "prompt": write(text, "prompt.txt", encoding), "dry_run": True}
    sample = predict(**options, describe=["control=rien", "coupon=un=bon"]).calls.sample
    assert re.fullmatch(
        re.escape(text).replace(r"\{age\}", r"\d+").replace(r"\{arm\}", "(rien|un=bon)"), sample
    )


@settings(max_examples=30)
@given(st.data())
def test_any_table(server, tmp_path_factory, data):
    drawn = data.draw(odd_tables(tmp_path_factory, "flag", "measure", "word"))
    arm, metric, *shown = drawn.names
    server.answer, out = lambda _: said("1"), drawn.folder / "out.parquet"
    options = {"template": "{arm}: " + " ".join(f"{{{name}}}" for name in shown), "out": out}
    options |= {"endpoint": server.url, "model": "small", "arm": arm, "metric": metric}
    result = answer(tabwitness.predict_arms, drawn.table, dry_run=len(drawn.frame) > 12, **options)
    if result and result.out:
        written = pl.read_parquet(out)
        assert all(written[one.column].to_list() == [1] * result.rows for one in result.arms)
