"""Photos are made fit for the model, on every way in."""

import base64
import io

import pytest
from PIL import Image

from lodger.channels.photos import MAX_IMAGE_BYTES, photo_for_model
from lodger.core.errors import UsageError
from tests.support.images import ORIENTATION, bomb, image, phone_photo, shown_to


def seen(data):
    return Image.open(io.BytesIO(photo_for_model("a", data).data))


def test_a_phones_photo_is_upright_small_and_without_metadata():
    assert len(phone_photo()) > MAX_IMAGE_BYTES
    shown = seen(phone_photo())
    red, green, _ = shown.getpixel((600, 20))
    assert (shown.size, red > 240, green < 20) == ((1224, 1632), True, True)
    assert not shown.getexif()


def test_a_small_photo_on_its_side_is_turned():
    exif = Image.Exif()
    exif[ORIENTATION] = 8
    assert seen(image("JPEG", (80, 60), exif=exif)).size == (60, 80)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_an_image_that_fits_keeps_its_bytes_and_a_cut_one_is_refused(kind):
    photo = photo_for_model("a", data := image(kind, (300, 200)))
    assert (photo.media_type, photo.data) == (f"image/{kind.lower()}", data)
    with pytest.raises(UsageError, match="damaged"):
        photo_for_model("a", data[: len(data) // 2])


@pytest.mark.parametrize(
    ("kind", "mode", "color", "grey"),
    [
        ("PNG", "RGBA", (0, 0, 0, 0), 255),
        ("PNG", "I;16", 32768, 128),
        ("PNG", "1", 0, 0),
        ("GIF", "L", 100, 100),
        ("JPEG", "CMYK", (0, 0, 0, 255), 0),
    ],
)
def test_a_scaled_image_keeps_its_shade(kind, mode, color, grey):
    shown = seen(image(kind, (2000, 1500), mode, color))
    assert shown.size == (1632, 1224)
    assert shown.convert("L").getpixel((9, 9)) == pytest.approx(grey, abs=3)


def test_a_tall_screenshot_stays_legible():
    assert seen(image("PNG", (1080, 8000))).width > 500


@pytest.mark.parametrize(
    ("data", "status", "why"),
    [(bomb(), 413, "60,000 × 60,000 pixels"), (image("JPEG")[:300], 400, "damaged")],
    ids=["bomb", "broken"],
)
def test_an_unfit_image_is_refused_as_it_is_attached(server, data, status, why):
    response = server.http.post("/api/uploads?name=unfit.png", content=data)
    assert (response.status_code, why in response.json()["error"]["message"]) == (status, True)
    assert not list(server.home.workspace.glob("uploads/unfit*"))


@pytest.mark.parametrize("name", ["guarded", "lodger"])
def test_an_openai_clients_large_photo_is_scaled(server, llm, name):
    url = f"data:image/jpeg;base64,{base64.b64encode(phone_photo()).decode()}"
    content = [{"type": "text", "text": "Look"}, {"type": "image_url", "image_url": {"url": url}}]
    server.post("/v1/chat/completions", model=name, messages=[{"role": "user", "content": content}])
    assert shown_to(llm)[0].size == (1224, 1632)


def test_a_large_photo_on_the_command_line(home, model, tmp_path):
    (tmp_path / "cat.jpg").write_bytes(phone_photo())
    assert home.run("ask", "--file", str(tmp_path / "cat.jpg"), "Look.").returncode == 0
    assert shown_to(model)[0].size == (1224, 1632)
