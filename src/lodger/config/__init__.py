"""Settings: what there is, and how it is read."""

from lodger.config.files import read_dotenv, read_settings_file
from lodger.config.loading import USUAL_HOME, cache_folder, load_settings
from lodger.config.settings import (
    PEOPLE_FOLDER,
    PREFIX,
    SHARED_FOLDER,
    BriefingSource,
    Membership,
    Settings,
)
from lodger.config.values import check_zone

__all__ = [
    "PEOPLE_FOLDER",
    "PREFIX",
    "SHARED_FOLDER",
    "USUAL_HOME",
    "BriefingSource",
    "Membership",
    "Settings",
    "cache_folder",
    "check_zone",
    "load_settings",
    "read_dotenv",
    "read_settings_file",
]
