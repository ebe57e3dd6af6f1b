import base64
import io
import time
import traceback
import tracemalloc
import zipfile

import dask
import pytest

import chessdask as cd
from chessdask.pgn.ranges import split
from chessdask.pgn.sources import find_streams
from chessdask.web import WebFile
from tests.store.pgn_files import online, stored

NAME = "/dump.pgn.zst"


@pytest.fixture
def url(web, dump):
    web.files[NAME] = dump
    return web.url + NAME


def test_a_range_costs_one_request(web, tmp_path):
    web.files["/plain.pgn"] = text = "".join(map(online, range(5000))).encode()
    with dask.config.set({"chessdask.range-bytes": len(text) // 4 + 1}):
        assert len(cd.ingest(f"{web.url}/plain.pgn", tmp_path)) == 5000
    assert len([wanted for wanted in web.downloads if wanted]) == 3
    assert len(web.requests) <= 7  # besides the ranges, a look at the file's head and at its stamp before and after


@pytest.mark.usefixtures("four_ranges")
def test_ranges_give_the_local_games(web, url, expected, tmp_path):
    assert stored(cd.ingest(url, tmp_path)) == expected
    assert len(set(web.downloads)) == 4


@pytest.mark.usefixtures("four_ranges")
@pytest.mark.parametrize("has_length", [True, False])
def test_without_ranges_there_is_one_stream(web, url, expected, tmp_path, has_length):
    web.has_ranges, web.has_length = False, has_length
    assert stored(cd.ingest(url, tmp_path)) == expected
    assert web.downloads == [None]


def test_memory_does_not_grow_with_the_file(web):
    web.files["/large"] = bytes(64 << 20)
    tracemalloc.start()
    with WebFile(f"{web.url}/large") as file:
        size = sum(map(len, iter(lambda: file.read(1 << 19), b"")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == 64 << 20
    assert peak < 8 << 20


def test_a_busy_server_is_waited_for(web, url, expected, tmp_path):
    answers = iter([429, 500, None, 502, 503, 504])
    web.refusal = lambda _: next(answers, None)
    started = time.monotonic()
    assert stored(cd.ingest(url, tmp_path)) == expected
    assert time.monotonic() - started > 1  # its Retry-After


@pytest.mark.parametrize(
    ("status", "message", "requests"), [(503, "503.*again later", 9), (403, "403", 1), (404, "does not exist", 1)]
)
def test_refusals_name_their_cause_and_no_secret(web, url, tmp_path, status, message, requests):
    web.refusal = lambda _: status
    with_secrets = url.replace("//", "//ann:hunter2@") + "?token=hunter2"
    with pytest.raises(cd.ChessdaskError, match=message) as caught:
        cd.ingest(with_secrets, tmp_path / "games")
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
    assert len(web.requests) == requests
    assert not any(tmp_path.iterdir())


def test_a_server_that_has_gone_leaks_no_secret(web, url, tmp_path, caplog):
    web.shutdown()
    web.server_close()
    with pytest.raises(cd.ChessdaskError, match=r"Cannot reach.*refused") as caught:
        cd.ingest(f"{url}?token=hunter2", tmp_path)
    assert "hunter2" not in str(caught.value) + caplog.text


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_broken_connection_is_taken_up(web, url, dump, has_ranges):
    web.has_ranges, cuts = has_ranges, iter([3000, 2000, 5000])
    web.refusal = lambda _: setattr(web, "cut_after", next(cuts, None))
    with WebFile(url) as file:
        assert b"".join(iter(lambda: file.read(700), b"")) == dump
    assert len(web.requests) == 4


def test_a_connection_that_always_breaks_is_no_end_of_file(web, text, tmp_path):
    web.files["/plain.pgn"], web.has_ranges, web.cut_after = text, False, 5000
    with pytest.raises(cd.ChessdaskError, match=r"connection.*broke"):
        cd.ingest(f"{web.url}/plain.pgn", tmp_path, allow_truncated=True)


@pytest.mark.usefixtures("four_ranges")
def test_a_file_that_is_replaced_while_it_is_read(web, url, dump, tmp_path):
    web.refusal = lambda _: web.files.update({NAME: dump[::-1]}) if len(web.requests) == 4 else None
    with pytest.raises(cd.ChessdaskError, match="changed while it was being read"):
        cd.ingest(url, tmp_path)
    assert not (tmp_path / "manifest.json").exists()


@pytest.mark.usefixtures("four_ranges")
def test_a_newly_signed_url_resumes_and_is_never_stored(web, url, expected, tmp_path):
    (stream,) = find_streams([url]).streams
    last = f"bytes={split(stream, dask.config.get('chessdask.range-bytes'))[3].start}-"

    def expire_before_the_last_range(request):
        while request.headers["Range"] == last and len(list(tmp_path.glob("staging/receipts/*.json"))) < 3:
            time.sleep(0.01)
        return 403 if request.headers["Range"] == last else None

    web.refusal = expire_before_the_last_range
    with cd.scheduler(workers=4), pytest.raises(cd.ChessdaskError, match="403"):
        cd.ingest(f"{url}?signature=first-secret", tmp_path)
    web.refusal, web.requests = lambda _: None, []

    games = cd.ingest(url.replace("//", "//ann:second-secret@") + "?signature=second-secret", tmp_path)
    assert stored(games) == expected
    assert web.downloads[:2] == [None, last]
    assert web.requests[0][1]["Authorization"] == "Basic " + base64.b64encode(b"ann:second-secret").decode()
    assert {game["source"] for game in stored(games, places=True)} == {url}
    assert b"secret" not in (tmp_path / "manifest.json").read_bytes()

    web.requests = []
    assert cd.ingest(f"{url}?signature=third", tmp_path).summary == games.summary
    assert web.downloads == []


def test_a_proxy_is_used(web, dump, expected, tmp_path, monkeypatch):
    web.files[web.url + NAME] = dump  # a proxy is asked for the whole URL
    monkeypatch.setenv("http_proxy", web.url)
    monkeypatch.setenv("no_proxy", "")
    assert stored(cd.ingest(web.url + NAME, tmp_path)) == expected


def test_a_study_takes_a_url_with_a_query_for_a_source(web, tmp_path):
    web.files["/export"] = b""
    with pytest.raises(cd.NotEnoughDataError, match="holds no games"):
        cd.study(f"{web.url}/export?signature=abc/", tmp_path)
    assert {path for path, _ in web.requests} == {"/export?signature=abc/"}


def test_urls_that_differ_only_in_their_queries_are_both_read(web, tmp_path):
    web.files["/export"], web.has_length, web.has_ranges = b"", False, False
    web.refusal = lambda request: web.files.update({"/export": online(int(request.path[-1])).encode()})
    with cd.scheduler(workers=1):
        games = cd.ingest([f"{web.url}/export?user={number}" for number in (1, 2)], tmp_path)
    assert sorted(game["game_id"] for game in stored(games)) == ["00000001", "00000002"]


@pytest.mark.parametrize(("source", "count"), [("", 4), ("/dumps", 3), ("/dumps/", 3), ("/dumps/2024-*.pgn", 2)])
def test_folders_and_patterns(web, tmp_path, source, count):
    names = ["/dumps/2024-01.pgn", "/dumps/2024-02.pgn", "/dumps/old/2013-01.pgn", "/other.pgn", "/dumps/notes.txt"]
    web.files = {name: online(number).encode() for number, name in enumerate(names)}
    games = cd.ingest(web.url + source, tmp_path)
    assert [each.name for each in games.manifest.sources] == [web.url + name for name in names[:count]]
    assert len(games) == count


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_zip(web, text, expected, tmp_path, has_ranges):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("games.pgn", text)
    web.files["/games.zip"], web.has_ranges = packed.getvalue(), has_ranges
    assert stored(cd.ingest(f"{web.url}/games.zip", tmp_path)) == expected


def test_counts_from_the_server_are_checked(web, url, tmp_path):
    web.files["/counts.txt"] = b"dump.pgn.zst 301\n"
    with pytest.raises(cd.ChessdaskError, match="should hold 301 games but has 300"):
        cd.ingest(url, tmp_path, counts=f"{web.url}/counts.txt")
    web.files["/counts.txt"] = b"dump.pgn.zst 300\n"
    assert len(cd.ingest(url, tmp_path, counts=f"{web.url}/counts.txt")) == 300


def test_a_published_dataset_can_be_read_but_not_written(web, dump_file, expected, tmp_path):
    cd.ingest(dump_file, tmp_path)
    web.files = {f"/{file.relative_to(tmp_path)}": file.read_bytes() for file in tmp_path.rglob("*.*")}
    assert stored(cd.open_games(web.url)) == expected
    with pytest.raises(cd.ChessdaskError, match="read-only"):
        cd.ingest(dump_file, web.url)
