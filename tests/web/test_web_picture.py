"""Screenshots in the editor, in Chromium."""

import base64
import io

import pytest

pytest.importorskip("PIL")

from tests.picture.painting import MID_GAME, painted

COLUMNS = [[str(card) for card in column] for column in MID_GAME.columns]
SEND = """([type, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], "shot.png", { type: "image/png" }));
  const options = { clipboardData: data, dataTransfer: data, bubbles: true, cancelable: true };
  document.body.dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, options));
}"""
SHOWN = "#picture-shown canvas"


def png(image):
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def choose(player, content):
    file = {"name": "shot.png", "mimeType": "image/png", "buffer": content}
    player.page.set_input_files("#picture-file", file)
    return player


def columns(player):
    return player.page.evaluate("JSON.parse(sessionStorage.draft).columns")


@pytest.mark.parametrize(("gesture", "screen"), [("paste", "#position"), ("drop", "#freecell")])
def test_a_picture_that_is_pasted_or_dropped_fills_the_editor(visit, gesture, screen):
    player = visit(screen)
    player.page.evaluate(SEND, [gesture, list(png(painted(MID_GAME)))])
    player.until(SHOWN).until("#draft-status[data-state=solved]")
    assert columns(player) == COLUMNS
    assert player.marked(".doubtful") == []


@pytest.mark.parametrize(
    ("size", "locale", "words"),
    [
        ("laptop", "en-GB", "(column 5) may be"),
        ("upright", "fr-FR", "(colonne 5) est peut-être"),
        ("sideways", "fr-FR", "(colonne 5) est peut-être"),
    ],
)
def test_doubtful_cards_are_marked_beside_the_picture_until_answered(visit, size, locale, words):
    player = visit("#position", size, locale=locale).click("#draft-picture")
    choose(player, png(painted(MID_GAME, blank=("7D", "7H")))).until(SHOWN)
    assert player.marked(".card.doubtful") == ["7D", "7H"]
    assert words in player.text("#doubts")
    player.assert_all_in_view()
    assert player.reload().marked(".card.doubtful") == ["7D", "7H"]
    first, other = columns(player)[0][0], columns(player)[4][1]
    player.click(f'#doubts [data-key="{first} {other}"]')
    assert (columns(player)[0][0], columns(player)[4][1]) == (other, first)
    assert player.marked(".doubtful") == []
    assert player.click("#draft-undo").marked(".card.doubtful") == ["7D", "7H"]
    player.click(f'#doubts [data-key="{first} 7D"]')
    assert (columns(player), player.marked(".doubtful")) == (COLUMNS, [])


def test_a_picture_that_cannot_be_read_is_refused_in_its_dialog(visit):
    player = visit("#position").click("#draft-picture")
    problem = player.page.locator("#picture .problem")
    choose(player, b"7D TD TH")
    problem.get_by_text("no picture").wait_for()
    choose(player, png(painted(MID_GAME).crop((0, 0, 620, 1000))))
    problem.get_by_text("cut off").wait_for()
    assert player.marked("#draft .card") == []


@pytest.mark.parametrize(("width", "length"), [(0, 16), (-1, 16), (3, 16), (10**30, 16), (2, 0)])
def test_pixels_that_make_no_picture_are_refused(site, width, length):
    pixels = base64.b64encode(bytes(length)).decode()
    assert site.ask("freecell/picture", width=width, pixels=pixels)["status"] == 400
