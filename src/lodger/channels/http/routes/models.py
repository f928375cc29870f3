"""The models: which there are, and how much they were used."""

from msgspec import Struct

from lodger.app import App
from lodger.channels.http.routing import Limit, Routes
from lodger.service.model_choice import ProviderModels, models_on_offer
from lodger.store.usage import MonthUsage, usage_by_month

routes = Routes()


class ModelOffer(Struct):
    default: str
    providers: list[ProviderModels]


class UsageReport(Struct):
    timezone: str
    months: list[MonthUsage]


@routes("GET /api/models")
async def list_offered_models(app: App, ask: bool = True) -> ModelOffer:
    """The models that the providers list. With `ask=false`, only the default's name."""
    return ModelOffer(app.settings.model, await models_on_offer(app.agent) if ask else [])


@routes("GET /api/usage")
async def get_usage(app: App, months: Limit = 12) -> UsageReport:
    """Turns, tokens, time and cost by month and model. Deleted conversations still count."""
    zone = app.settings.zone
    return UsageReport(zone.key, usage_by_month(app.store.db, zone, months))
