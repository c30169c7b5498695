from io import BytesIO

import pytest
from PIL import Image

from tests.scripted_server import DONE, answer, chunk, error, stream, usage
from tests.studio.harness import picture, read_events, until


def test_an_answer_streams_and_ends_with_its_measures(studio, server, model):
    steps = (chunk("dark"), 0.02, chunk(" red"), chunk(finish="stop"), usage(1000, 10), DONE)
    model.respond = lambda seen: stream(*steps)
    *pieces, last = studio.ask("kestrel", prompt="Which colour?", uploads=[studio.upload()])

    assert [piece["text"] for piece in pieces if piece["kind"] == "text"] == ["dark", " red"]
    assert (last["kind"], last["response"]) == ("answer", "dark red")
    assert 0 < last["measures"]["ttft_ms"] < last["measures"]["latency_ms"]
    assert last["figures"]["Cost"] == "~$0.00102"
    assert Image.open(BytesIO(server.requests[0].images[0])).getpixel((0, 0)) == (255, 0, 0)
    assert studio.get("/api/runs").json == []


def test_a_model_stays_warm_until_a_run_needs_the_machine(studio):
    def warmth():
        return studio.ask("pipeline", prompt="?")[-1]["warmth"]

    assert [warmth(), warmth()] == ["cold", "warm"]
    studio.post("/api/runs", {"task_files": [studio.write_colours()], "candidates": ["mock"]})
    assert warmth() == "cold"


def test_an_unknown_cost_is_not_zero(studio):
    assert studio.ask("osprey", prompt="?")[-1]["figures"]["Cost"] == "unknown"


def test_an_empty_prompt_asks_for_a_description(studio, server):
    studio.ask("osprey", prompt="  ", uploads=[studio.upload()])
    assert server.requests[0].prompt == "Describe what you see."


def test_options_are_asked_as_a_run_asks_them_and_drafted_as_text(studio, server, model):
    model.respond = lambda seen: "<think>A?</think> The answer is (B)."
    last = studio.ask("osprey", prompt="Which?", options=["dent", "scratch"])[-1]
    assert server.requests[0].prompt.startswith("Which?\nA. dent\nB. scratch\nAnswer with")
    assert last["draft"] == "scratch"


def test_one_failure_leaves_the_other_answers(studio, model):
    model.respond = lambda seen: error(500, "it fell over")
    events = studio.ask("osprey", "misspelt", "mock", prompt="?")
    ends = {event["candidate"]: event for event in events if event["kind"] == "answer"}
    assert "it fell over" in ends["osprey"]["error"]
    assert "no_such_module" in ends["misspelt"]["error"]
    assert ends["mock"]["notes"] == ["mock is no model: its answers and times say nothing."]


def test_a_cut_off_answer_says_so(studio, model):
    model.respond = lambda seen: answer("The col", finish="length")
    assert studio.ask("osprey", prompt="?")[-1]["notes"] == ["The token limit cut this answer off."]


def test_closing_the_connection_stops_the_request(studio, server, model):
    model.respond = lambda seen: stream(*[chunk("on "), 0.05] * 2000)
    with studio.opened("POST", "/api/ask", {"prompt": "?", "candidates": ["osprey"]}) as response:
        next(event for event in read_events(response) if event["data"]["kind"] == "text")
        assert not server.requests[0].ended
    until(lambda: server.requests[0].ended, seconds=20)


def test_a_pdfs_pages_are_shown_as_pictures(studio):
    file, pages = BytesIO(), [Image.new("RGB", (80, 60), colour) for colour in ("red", "blue")]
    pages[0].save(file, "PDF", save_all=True, append_images=pages[1:])
    pictures = studio.post("/api/uploads?name=a.pdf", file.getvalue()).json["pictures"]
    middles = [Image.open(BytesIO(studio.get(each).body)).getpixel((40, 30)) for each in pictures]
    assert [middle.index(max(middle)) for middle in middles] == [0, 2]


@pytest.mark.parametrize("content", [b"", b"plain text", picture(size=(900, 900))[:400]])
def test_a_file_that_is_no_picture_is_refused_by_name(studio, content):
    reply = studio.post("/api/uploads?name=scan.png", content)
    assert reply.status == 400
    assert reply.json["detail"].startswith("scan.png ")
    assert not list(studio.root.rglob("scan.png"))


def test_a_forgotten_upload_is_asked_for_again(studio):
    upload = studio.upload()
    assert studio.call("DELETE", f"/api/uploads/{upload}").status == 204
    reply = studio.post("/api/ask", {"uploads": [upload], "candidates": ["mock"]})
    assert (reply.status, "add it again" in reply.json["detail"]) == (404, True)
