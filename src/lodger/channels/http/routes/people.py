"""Who is signed in, and the owner's list of members."""

from msgspec import Struct

from lodger.app import App
from lodger.channels.http.routing import Routes
from lodger.channels.http.site import Site
from lodger.channels.invitations import Invitation, dismiss, invite
from lodger.household.admission import Admission, Member

routes = Routes()


class Me(Struct):
    name: str
    owner: bool
    timezone: str


class NewMember(Struct):
    """Without a `timezone`, they have the owner's."""

    name: str
    timezone: str = ""


class MemberChange(Struct):
    """`notify` holds Apprise addresses, as LODGER_NOTIFY does. An empty text unsets a field."""

    timezone: str | None = None
    notify: str | None = None


@routes("GET /api/me")
async def get_me(app: App) -> Me:
    """Whose token or key this is."""
    settings = app.settings
    name = settings.member.name if settings.member else settings.owner_name
    return Me(name, settings.member is None, settings.zone.key)


@routes("GET /api/people")
async def list_people(site: Site, include_removed: bool = False) -> list[Member]:
    """The household's members."""
    return Admission(site.app.household).listed(include_removed)


@routes("POST /api/people", status=201)
async def add_person(site: Site, body: NewMember) -> Invitation:
    """Add a member. Only this answer holds their token."""
    person = Admission(site.app.household).add(body.name, body.timezone)
    return invite(site.app, person, site.url, new_token=True)


@routes("POST /api/people/{name}/invitations", status=201)
async def invite_person(site: Site, name: str, new_token: bool = False) -> Invitation:
    """A new sign-in link and pairing code. A new token also signs their browsers out."""
    return invite(site.app, site.app.store.people.named(name), site.url, new_token)


@routes("PATCH /api/people/{name}")
async def change_person(site: Site, name: str, body: MemberChange) -> Member:
    """Change a member's time zone or notification addresses."""
    admission = Admission(site.app.household)
    return admission.view(admission.change(name, body.timezone, body.notify))


@routes("DELETE /api/people/{name}")
async def remove_person(site: Site, name: str) -> Member:
    """End a member's access. Their data is kept in `folder`."""
    return dismiss(site.app, name)
