"""What a member is handed in order to get in, and its end."""

from msgspec import structs

from lodger.app import App
from lodger.channels.chat.codes import Codes
from lodger.channels.http.credentials import Credentials, sign_in_link
from lodger.household.admission import Admission, Member
from lodger.store.people import Person

INVITATION_SECONDS = 86_400


class Invitation(Member, rename="camel"):
    """The link and the code work once. `token` is shown only when it is new."""

    token: str | None
    link: str
    pairing_code: str
    expires_in_seconds: int


def invite(owner: App, person: Person, url: str, new_token: bool) -> Invitation:
    """A new token also ends the old one, and signs their browsers out."""
    people, credentials = owner.store.people, Credentials(owner.store, owner.settings.token)
    codes = Codes(owner.store)
    with owner.store.transaction():
        token = people.new_token(person.id) if new_token else None
        codes.withdraw_all(person.id)
        pairing_code = codes.offer(person.id, "", INVITATION_SECONDS)
        code = credentials.new_code(person.id, INVITATION_SECONDS)
    return Invitation(
        **structs.asdict(Admission(owner.household).view(person)),
        token=token,
        link=sign_in_link(url, code),
        pairing_code=pairing_code,
        expires_in_seconds=INVITATION_SECONDS,
    )


def dismiss(owner: App, name: str) -> Member:
    admission = Admission(owner.household)
    with owner.store.transaction():
        person = admission.remove(name)
        Codes(owner.store).withdraw_all(person.id)
    return admission.view(person)
