"""Devices that exist only in memory, behind Home Assistant's own entity classes."""

from importlib import import_module

from homeassistant.components import (
    binary_sensor,
    climate,
    cover,
    fan,
    light,
    lock,
    media_player,
    sensor,
    switch,
    todo,
    vacuum,
    valve,
)


def constant(value):
    """`cover.CoverEntityFeature.OPEN` as the thing that it names."""
    parts = str(value).split(".")
    if len(parts) != 3 or not parts[2].isupper():
        return value
    return getattr(
        getattr(import_module(f"homeassistant.components.{parts[0]}"), parts[1]), parts[2]
    )


class Device:
    _attr_should_poll = False
    usual = "off"

    def __init__(self, described):
        self.entity_id = self._attr_unique_id = described["id"]
        self._attr_name, self._described = described["name"], described
        self.reset({})
        self._attr_device_class = constant(self.has.get("device_class"))
        for feature in map(constant, self.has.get("supported_features", ())):
            self._attr_supported_features = feature | (self.supported_features or 0)

    def reset(self, setup):
        self.now = setup.get("state", self._described.get("state")) or self.usual
        self.has = self._described.get("attributes", {}) | setup.get("attributes", {})

    def become(self, state=None, **attributes):
        self.now, self.has = state or self.now, self.has | attributes
        self.async_write_ha_state()


def becomes(state):
    async def act(self, *_, **__):
        self.become(state)

    return act


def is_state(*states):
    return property(lambda self: self.now in states)


def has(name, usual=None):
    return property(lambda self: self.has.get(name, usual))


class Switched(Device):
    is_on = is_state("on", True)
    async_turn_on, async_turn_off = becomes("on"), becomes("off")


class Switch(Switched, switch.SwitchEntity):
    pass


class BinarySensor(Switched, binary_sensor.BinarySensorEntity):
    pass


class Sensor(Device, sensor.SensorEntity):
    usual = "0"
    native_value = property(lambda self: self.now)
    native_unit_of_measurement = has("native_unit_of_measurement")


class Light(Switched, light.LightEntity):
    brightness = has("brightness")
    supported_color_modes = property(lambda self: {self.color_mode})
    color_mode = property(lambda self: self.has.get("supported_color_modes", ["onoff"])[0])

    async def async_turn_on(self, **wanted):
        self.become("on", **wanted)


class Fan(Switched, fan.FanEntity):
    _attr_supported_features = fan.FanEntityFeature.TURN_ON | fan.FanEntityFeature.TURN_OFF
    percentage = property(lambda self: self.has.get("percentage", 100) if self.is_on else 0)

    async def async_turn_on(self, percentage=None, preset_mode=None, **_):
        self.become("on", percentage=percentage or 100)

    async def async_set_percentage(self, percentage):
        self.become("on" if percentage else "off", percentage=percentage)


class Lock(Device, lock.LockEntity):
    is_locked = is_state("locked")
    async_lock, async_unlock = becomes("locked"), becomes("unlocked")


class Opening(Device):
    usual = "closed"
    is_closed = is_state("closed")

    async def move(self, position, **_):
        self.become("open" if position else "closed", current_position=position)


class Cover(Opening, cover.CoverEntity):
    current_cover_position = has("current_position")
    async_open_cover, async_close_cover = becomes("open"), becomes("closed")
    async_set_cover_position = Opening.move


class Valve(Opening, valve.ValveEntity):
    _attr_reports_position = False
    async_open_valve, async_close_valve = becomes("open"), becomes("closed")
    async_set_valve_position = Opening.move


class Vacuum(Device, vacuum.StateVacuumEntity):
    usual = "docked"
    activity = property(lambda self: vacuum.VacuumActivity(self.now))
    async_start, async_stop = becomes("cleaning"), becomes("idle")
    async_pause, async_return_to_base = becomes("paused"), becomes("returning")


class Climate(Device, climate.ClimateEntity):
    _attr_native_temperature_unit = "°C"
    _attr_hvac_modes = (climate.HVACMode.OFF, climate.HVACMode.HEAT)
    hvac_mode = property(lambda self: climate.HVACMode(self.now))
    native_target_temperature = has("temperature")

    async def async_set_temperature(self, temperature, **_):
        self.become(temperature=temperature)


class Todo(Device, todo.TodoListEntity):
    todo_items = has("items", ())

    async def async_create_todo_item(self, item):
        self.become(items=[*self.todo_items, item])


class MediaPlayer(Device, media_player.MediaPlayerEntity):
    state = property(lambda self: media_player.MediaPlayerState(self.now))
    volume_level, media_track = has("volume_level", 0.5), has("media_track", 0)
    async_turn_on, async_turn_off = becomes("on"), becomes("off")
    async_media_play, async_media_pause = becomes("playing"), becomes("paused")
    async_media_stop = becomes("idle")

    async def async_set_volume_level(self, volume):
        self.become(volume_level=volume)

    async def async_mute_volume(self, mute):
        self.become(volume_level=0.0 if mute else 0.5)

    async def async_media_next_track(self):
        self.become(media_track=self.media_track + 1)

    async def async_media_previous_track(self):
        self.become(media_track=self.media_track - 1)


KINDS = {
    "binary_sensor": BinarySensor,
    "climate": Climate,
    "cover": Cover,
    "fan": Fan,
    "light": Light,
    "lock": Lock,
    "media_player": MediaPlayer,
    "sensor": Sensor,
    "switch": Switch,
    "todo": Todo,
    "vacuum": Vacuum,
    "valve": Valve,
}
