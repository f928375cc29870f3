"""The objects of Discord's API, version 10, with the fields that it always sends."""

BOT, OWNER, OTHER, OTHER_BOT = "900", "101", "202", "303"
GUILD, ROOM, THREAD, BOT_ROLE = "700", "701", "702", "703"
NAMES = {BOT: "lodger", OWNER: "owner", OTHER: "other", OTHER_BOT: "robot"}
WHEN = "2026-01-01T00:00:00+00:00"
CONTENT_ALLOWED = 1 << 19  # an application's flag


def user(user_id):
    is_bot = user_id in (BOT, OTHER_BOT)
    names = {"username": NAMES[user_id], "discriminator": "0", "global_name": None}
    return {"id": user_id, "avatar": None, "bot": is_bot, **names}


def member(user_id):
    return {"user": user(user_id), "roles": [], "joined_at": WHEN, "flags": 0}


def application(content_allowed):
    return {
        "id": BOT,
        "name": "lodger",
        "description": "",
        "icon": None,
        "bot_public": False,
        "bot_require_code_grant": False,
        "owner": user(OWNER),
        "verify_key": "",
        "flags": CONTENT_ALLOWED * content_allowed,
    }


def direct_id(user_id):
    return f"5{user_id}"


def channel(channel_id, last_message_id=None):
    known = {"id": channel_id, "last_message_id": last_message_id}
    if channel_id == ROOM:
        return known | {"type": 0, "guild_id": GUILD, "name": "general", "position": 0}
    if channel_id == THREAD:
        state = {"archived": False, "auto_archive_duration": 1440, "archive_timestamp": WHEN}
        counts = {"message_count": 0, "member_count": 2, "thread_metadata": state}
        place = {"guild_id": GUILD, "parent_id": ROOM, "owner_id": OWNER}
        return known | {"type": 11, "name": "plans", **place, **counts}
    return known | {"type": 1, "recipients": [user(channel_id[1:])]}


def guild(room, thread):
    roles = [{"id": GUILD, "name": "@everyone"}]
    roles += [{"id": BOT_ROLE, "name": "lodger", "managed": True, "tags": {"bot_id": BOT}}]
    return {
        "id": GUILD,
        "name": "home",
        "unavailable": False,
        "member_count": 3,
        "members": [member(BOT)],
        "roles": roles,
        "channels": [room],
        "threads": [thread],
    }


def message(message_id, channel_id, author, **fields):
    empty = ("mentions", "mention_roles", "attachments", "embeds", "components")
    return {
        "id": message_id,
        "channel_id": channel_id,
        "author": user(author),
        "type": 0,
        "content": "",
        "timestamp": WHEN,
        "edited_timestamp": None,
        "flags": 0,
        **{name: [] for name in empty},
        **fields,
    }


def press(interaction_id, pressed, custom_id, by):
    place = pressed["channel_id"]
    in_room = {"guild_id": GUILD, "member": member(by)}
    return {
        "id": interaction_id,
        "application_id": BOT,
        "type": 3,
        "token": f"press-{interaction_id}",
        "version": 1,
        "attachment_size_limit": 20 * 2**20,
        "channel_id": place,
        "channel": channel(place),
        "message": pressed,
        "data": {"component_type": 2, "custom_id": custom_id},
        **(in_room if place in (ROOM, THREAD) else {"user": user(by)}),
    }
