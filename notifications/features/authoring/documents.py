"""Types and categories as JSON, the same in the API and in exported files."""

from collections.abc import Collection, Iterator, Mapping
from datetime import timedelta
from typing import Any

from django.db import models, transaction

from notifications.features.authoring import catalogue
from notifications.infra import db, documents
from notifications.infra.errors import Refused, within
from notifications.models import Category, Channel, DataField, NotificationType, Nudge, TypeChannel
from notifications.models.fields import language_tag, validate_language

Document = dict[str, Any]

CATEGORY = ("key", "group", "labels", "on_by_default", "channels_off_by_default")
TYPE = ("key", *NotificationType.SETTINGS, "sample_data")
DATA_FIELD = ("name", "kind", "is_required", "is_secret", "for_clients")
CHANNEL = ("channel", "is_on", "threshold", "resend_threshold", "delay", "only_if_unread")
NUDGE = ("after", "condition")
PARTS = ("data_fields", "channels", "nudges")

_KINDS: dict[Any, str] = {str: "a string", bool: "true or false", dict: "an object", list: "a list"}


def of_category(category: Category) -> Document:
    return _values(category, CATEGORY)


def of_type(type_: NotificationType) -> Document:
    """Durations are in seconds. `with_parts` loads all that this reads."""
    return {
        **_values(type_, TYPE),
        "category": type_.category.key,
        "data_fields": [_values(field, DATA_FIELD) for field in type_.data_fields.all()],
        "channels": [_values(use, CHANNEL) for use in type_.channels.all()],
        "nudges": [{"follow_up": n.follow_up.key, **_values(n, NUDGE)} for n in type_.nudges.all()],
    }


def with_parts(types: models.QuerySet[NotificationType]) -> models.QuerySet[NotificationType]:
    return types.select_related("category").prefetch_related(*PARTS, "nudges__follow_up")


@transaction.atomic
def save_category(category: Category, given: Mapping[str, Any]) -> Category:
    db.lock(["types"])
    _assign(category, given, CATEGORY)
    for tag, label in category.labels.items():
        with within("labels"):
            validate_language(tag)
            if not isinstance(label, str) or not label.strip():
                raise Refused(tag, "Must be a label.")
    category.labels = {language_tag(tag): label for tag, label in category.labels.items()}
    if any(each not in Channel.values for each in category.channels_off_by_default):
        raise Refused("channels_off_by_default", f"Must be among {', '.join(Channel.values)}.")
    catalogue.check_category(category)
    _save(category)
    return category


@transaction.atomic
def save_type(type_: NotificationType, given: Mapping[str, Any]) -> NotificationType:
    """Changes what `given` names, in a tenant's own type. A list of parts replaces the old one."""
    assert type_.tenant
    db.lock(["types"])
    _assign(type_, given, TYPE, also=("category", *PARTS))
    if type_.pk is None:
        catalogue.check_new_key(type_.tenant, type_.key)
    if type_.pk is None or "category" in given:
        type_.category = _by_key(catalogue.categories(type_.tenant), given, "category", "general")
    type_.name = type_.name or type_.key
    _save(type_)
    for part in PARTS:
        if part in given:
            _replace(type_, part, given[part])
    catalogue.check_type(type_, list(type_.data_fields.values_list("name", flat=True)))
    return NotificationType.objects.get(pk=type_.pk)


def objects(value: Any, place: str) -> Iterator[tuple[str, Document]]:
    """The items of what must be a list of objects, each with its place."""
    if not isinstance(value, list):
        raise Refused(place, "Must be a list.")
    for index, item in enumerate(value):
        if not isinstance(item, dict):
            raise Refused(f"{place}[{index}]", "Must be an object.")
        yield f"{place}[{index}]", item


def _replace(type_: NotificationType, part: str, given: Any) -> None:
    assert type_.tenant
    getattr(type_, part).all().delete()
    for place, item in objects(given, part):
        with within(place):
            if part == "data_fields":
                _save(_assign(DataField(type=type_), item, DATA_FIELD))
            elif part == "channels":
                _save(_assign(TypeChannel(type=type_), item, CHANNEL))
            else:
                follow_up = _by_key(catalogue.types(type_.tenant), item, "follow_up")
                _save(_assign(Nudge(type=type_, follow_up=follow_up), item, NUDGE, ["follow_up"]))


def _by_key(
    rows: models.QuerySet[Any], given: Mapping[str, Any], name: str, default: str = ""
) -> Any:
    key = given.get(name) or default
    if not isinstance(key, str) or not (row := rows.filter(key=key).first()):
        raise Refused(name, f"There is no {rows.model._meta.verbose_name} with the key '{key}'.")
    return row


def _values(row: models.Model, names: Collection[str]) -> Document:
    values = {name: getattr(row, name) for name in names}
    return {k: v.total_seconds() if isinstance(v, timedelta) else v for k, v in values.items()}


def _assign(
    row: models.Model, given: Mapping[str, Any], names: Collection[str], also: Collection[str] = ()
) -> models.Model:
    """Null restores a default."""
    for name, value in given.items():
        if name in also:
            continue
        if name not in names:
            raise Refused(name, "Is not a known field.")
        field: Any = row._meta.get_field(name)
        default = field.get_default()
        kind = next((each for each in _KINDS if isinstance(default, each)), str)
        if value is None:
            value = default
        elif isinstance(field, models.DurationField):
            if (
                isinstance(value, bool)
                or not isinstance(value, int | float)
                or not 0 <= value < 1e9
            ):
                raise Refused(name, "Must be a number of seconds, of ten years at most.")
            value = timedelta(seconds=value)
        elif isinstance(value, kind):
            value = documents.checked(value, name)
        else:
            raise Refused(name, f"Must be {_KINDS[kind]}.")
        if name == "key" and row.pk and value != row.serializable_value(name):
            raise Refused(name, "Cannot be changed.")
        setattr(row, name, value)
    return row


def _save(row: models.Model) -> None:
    with within(""):
        row.full_clean()
        row.save()
