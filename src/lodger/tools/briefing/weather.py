"""Today's weather, from Open-Meteo."""

from typing import TypeVar

import httpx2
import msgspec
from msgspec import Struct

from lodger.config import Settings
from lodger.core.record import headline
from lodger.store.terms import fold
from lodger.tools.web.addresses import WebError
from lodger.tools.web.fetch import own_fetcher, parse_url

FORECAST = "https://api.open-meteo.com"
GEOCODING = "https://geocoding-api.open-meteo.com"
MOST_NAMESAKES = 30

T = TypeVar("T")
# By the highest WMO code that each covers.
_SKIES = {
    0: "clear",
    1: "mostly clear",
    2: "partly cloudy",
    3: "overcast",
    48: "fog",
    55: "drizzle",
    57: "freezing drizzle",
    61: "light rain",
    63: "rain",
    65: "heavy rain",
    67: "freezing rain",
    71: "light snow",
    73: "snow",
    75: "heavy snow",
    77: "snow grains",
    81: "showers",
    82: "violent showers",
    86: "snow showers",
    95: "thunderstorms",
    99: "thunderstorms with hail",
}


class Place(Struct, frozen=True):
    name: str
    latitude: float
    longitude: float
    country: str = ""
    country_code: str = ""
    admin1: str = ""  # the state or the province

    @property
    def title(self) -> str:
        names = filter(None, (self.name, self.admin1, self.country))
        return headline(", ".join(dict.fromkeys(names)), 80)


class _Places(Struct):
    results: list[Place] = []


class _DailyForecast(Struct):
    weather_code: list[int | None]
    temperature_2m_min: list[float | None]
    temperature_2m_max: list[float | None]
    precipitation_probability_max: list[float | None] = []


class _Forecast(Struct):
    daily: _DailyForecast


async def find_place(settings: Settings) -> Place:
    """In "Portland, Maine", the service knows only the name, and the rest picks among its hits."""
    name, *within = (part.strip() for part in settings.weather_place.split(","))
    address = f"{settings.weather_url or GEOCODING}/v1/search"
    found = await _ask(settings, address, {"name": name, "count": MOST_NAMESAKES}, _Places)
    for place in found.results:
        regions = {fold(each) for each in (place.country, place.country_code, place.admin1)}
        if {fold(part) for part in within if part} <= regions:
            return place
    raise WebError(
        f"Open-Meteo knows no place {settings.weather_place!r}. Set LODGER_WEATHER_PLACE to a "
        "town, and after a comma the full name of its state or country."
    )


async def weather_today(settings: Settings) -> str:
    place = await find_place(settings)
    query: dict[str, str | float] = {
        "latitude": place.latitude,
        "longitude": place.longitude,
        "daily": ",".join(_DailyForecast.__struct_fields__),
        "temperature_unit": settings.weather_units,
        "timezone": "auto",
        "forecast_days": 1,
    }
    address = f"{settings.weather_url or FORECAST}/v1/forecast"
    days = (await _ask(settings, address, query, _Forecast)).daily
    code, low, high, wet = (next(iter(each), None) for each in msgspec.structs.astuple(days))
    if low is None or high is None:
        raise WebError(f"Open-Meteo has no forecast for {place.title} today.")
    sky = next((words for most, words in _SKIES.items() if code is not None and code <= most), "")
    degrees = f"{round(low)} to {round(high)} °{settings.weather_units[0].upper()}"
    chance = f"{round(wet)}% chance of rain or snow" if wet else ""
    return f"{place.title}: {', '.join(filter(None, [sky, degrees, chance]))}"


async def _ask(settings: Settings, address: str, query: dict[str, str | float], kind: type[T]) -> T:
    url = httpx2.URL(parse_url(address), params=query)
    page = await own_fetcher(settings, url).download(url)
    try:
        return msgspec.json.decode(page.body, type=kind)
    except (msgspec.DecodeError, UnicodeError):
        raise WebError(f"{url.host} did not answer as Open-Meteo does.") from None
