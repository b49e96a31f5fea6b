from django.db import models

from notifications.models import Recipient
from notifications.models.fields import JSONText


class UnsentMessage(models.Model):
    """One that its tenant's template refused. It waits here until the template is mended."""

    recipient = models.ForeignKey(Recipient, models.CASCADE, related_name="+")
    type = models.TextField()
    data = JSONText()
    key = models.TextField(blank=True)
    cancel_key = models.TextField(blank=True)
    expires_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.type
