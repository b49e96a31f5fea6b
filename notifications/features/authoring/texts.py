"""A text as its author hands it in, and the place that it is written for."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from notifications.infra import documents
from notifications.infra.errors import Refused, within
from notifications.models import Channel, NotificationType, Template, TemplateVersion, Tenant
from notifications.models.fields import language_tag, validate_language
from notifications.pipeline.policy import NEVER_HELD
from notifications.transports import TRANSPORTS

Text = dict[str, str]  # the values of TemplateVersion.TEXT

INBOX_FIELDS = ("title", "body", "action_label", "action_url")


class Slot(NamedTuple):
    channel: str
    language: str
    for_batch: bool = False

    def __str__(self) -> str:
        return f"{Channel(self.channel).label}, {self.language}" + ", batch" * self.for_batch

    @classmethod
    def of(cls, template: Template) -> Self:
        return cls(template.channel, template.language, template.for_batch)

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        channel, language = given.get("channel"), given.get("language", "en")
        for_batch = given.get("for_batch", False)
        if channel not in Channel.values:
            raise Refused("channel", f"Must be one of {', '.join(Channel.values)}.")
        with within("language"):
            validate_language(language if isinstance(language, str) else "")
        if not isinstance(for_batch, bool):
            raise Refused("for_batch", "Must be true or false.")
        if for_batch and channel in NEVER_HELD:
            raise Refused("for_batch", f"Messages on {channel} are never sent together.")
        return cls(str(channel), language_tag(language), for_batch)


class Brief(NamedTuple):
    """What a text is written for."""

    type: NotificationType
    tenant: Tenant
    has_data: bool = True  # a broadcast has none, whatever its type declares


def fields_of(channel: str) -> Sequence[str]:
    return TRANSPORTS[channel].editor_fields if channel in TRANSPORTS else INBOX_FIELDS


def read(channel: str, given: Mapping[str, Any]) -> Text:
    """A whole text from any of its fields. What the channel never shows is left out."""
    used = {"format", "layout"} if channel == Channel.EMAIL else {"format"}
    version = TemplateVersion()
    for name in used.union(fields_of(channel)):
        if (value := given.get(name)) is None:
            continue
        if not isinstance(value, str):
            raise Refused(name, "Must be a string.")
        documents.check(value, name, levels=0)
        setattr(version, name, value.replace("\r\n", "\n"))
    version.check_size()
    with within():
        version.clean_fields(exclude=["template", "number"])
    if version.format == TemplateVersion.Format.HTML and channel != Channel.EMAIL:
        raise Refused("format", "Only an email can be HTML.")
    return {name: str(value) for name, value in version.text.items()}


def one_off(brief: Brief, slot: Slot, text: Text, author: Any = None) -> TemplateVersion:
    """Stores the text of one broadcast or test, apart from the type's own templates."""
    template = Template(type=brief.type, tenant=brief.tenant, is_one_off=True, **slot._asdict())
    # Without the signal, which would make every worker load the type again for nothing.
    Template.with_one_offs.bulk_create([template])
    return template.versions.create(number=1, author=author, **text)
