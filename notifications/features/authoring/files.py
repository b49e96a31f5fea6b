"""The JSON file that templates travel in."""

import json
from typing import IO, Any, NamedTuple

import orjson
from django.conf import settings
from django.db.models import Prefetch

from notifications.features.authoring import catalogue, documents, single_brace, texts, versions
from notifications.features.authoring.documents import Document
from notifications.features.authoring.texts import Slot, Text
from notifications.infra import documents as stored
from notifications.infra.errors import Refused, within
from notifications.models import TemplateVersion, Tenant
from notifications.models.fields import validate_key
from notifications.models.tenant import usable_by

SECTIONS = ("categories", "types", "templates")


class Entry(NamedTuple):
    place: str  # in the file
    type: str
    slot: Slot
    text: Text


class Bundle(NamedTuple):
    categories: list[tuple[str, Document]]
    types: list[tuple[str, Document]]
    entries: list[Entry]
    json: str  # the file again, in a form that reads the same


def export(tenant: Tenant) -> bytes:
    """The tenant's types and categories, with the texts that are in force."""
    own = Prefetch("templates", versions.templates().filter(usable_by(tenant.pk)))
    types = documents.with_parts(catalogue.types(tenant)).prefetch_related(own).order_by("key")
    blank = TemplateVersion().text
    file = {
        "categories": [*map(documents.of_category, catalogue.categories(tenant).order_by("key"))],
        "types": [documents.of_type(type_) for type_ in types],
        "templates": [
            {"type": type_.key, **slot._asdict()}
            | {name: value for name, value in standing.live.text.items() if value != blank[name]}
            for type_ in types
            for slot, standing in sorted(
                versions.standings_among(type_.templates.all(), tenant).items()
            )
            if standing.live
        ],
    }
    return orjson.dumps(file, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def load(file: IO[bytes]) -> bytes:
    """Enough of a file to tell whether it is over the limit."""
    return file.read(settings.MAX_REQUEST_BYTES + 1)


def read(raw: bytes) -> Bundle:
    """An export, or a bare list of templates."""
    if len(raw) > settings.MAX_REQUEST_BYTES:
        raise Refused("", f"The file is over the limit of {settings.MAX_REQUEST_BYTES} bytes.")
    try:
        file = json.loads(raw)
        again = orjson.dumps(file).decode()
    except UnicodeError:
        raise Refused("", "The file is not UTF-8 text. Save it again as UTF-8.") from None
    except (ValueError, RecursionError, orjson.JSONEncodeError) as error:
        raise Refused("", f"The file is not JSON: {error}.") from None
    stored.check(file, "", settings.MAX_DATA_DEPTH + 3)
    if isinstance(file, list):
        file = {"templates": file}
    if not isinstance(file, dict) or not file.keys() <= set(SECTIONS):
        raise Refused("", f"The file must be a list, or an object with {', '.join(SECTIONS)}.")
    categories, types, templates = (
        list(documents.objects(file.get(name, []), name)) for name in SECTIONS
    )
    if not (categories or types or templates):
        raise Refused("", "The file has no templates.")
    if max(map(len, (categories, types, templates))) > settings.MAX_IMPORTED_TEMPLATES:
        raise Refused("", f"The limit is {settings.MAX_IMPORTED_TEMPLATES} templates in a file.")
    return Bundle(categories, types, _entries(templates), again)


def _entries(templates: list[tuple[str, Document]]) -> list[Entry]:
    found: dict[tuple[str, Slot], Entry] = {}
    for place, given in templates:
        with within(place):
            entry = _entry(
                place, single_brace.entry(given) if single_brace.is_one(given) else given
            )
            first = found.setdefault((entry.type, entry.slot), entry)
            if first.text != entry.text:
                raise Refused("", f"Is for the same type, channel and language as {first.place}.")
    return list(found.values())


def _entry(place: str, given: dict[str, Any]) -> Entry:
    for name in given.keys() - {"type", *Slot._fields, *TemplateVersion.TEXT}:
        raise Refused(name, "Is not a known field.")
    if not isinstance(key := given.get("type"), str):
        raise Refused("type", "Is required, as a string.")
    with within("type"):
        validate_key(key)
    slot = Slot.read(given)
    return Entry(place, key, slot, texts.read(slot.channel, given))
