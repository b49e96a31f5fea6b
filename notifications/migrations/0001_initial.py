import datetime
import uuid

import django.core.validators
import django.db.models.deletion
import django.db.models.functions.comparison
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import notifications.models.conditions
import notifications.models.fields
import notifications.models.recipient


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Category",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z][A-Za-z0-9_.-]*\\Z",
                                "Use letters, digits, '_', '.' and '-', starting with a letter.",
                            )
                        ],
                    ),
                ),
                ("group", models.CharField(blank=True, max_length=100)),
                ("labels", models.JSONField(default=dict, help_text="By language.")),
                ("on_by_default", models.BooleanField(default=True)),
                ("channels_off_by_default", models.JSONField(blank=True, default=list)),
            ],
            options={
                "verbose_name_plural": "categories",
            },
        ),
        migrations.CreateModel(
            name="ChangeCounter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("value", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Recipient",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "external_id",
                    models.CharField(
                        max_length=255,
                        validators=[notifications.models.recipient.validate_id],
                        verbose_name="id",
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
                ("email", models.EmailField(blank=True, max_length=254)),
                ("phone", models.CharField(blank=True, max_length=32)),
                (
                    "language",
                    models.CharField(
                        blank=True,
                        max_length=35,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}\\Z",
                                "Use a language tag like en or pt-BR.",
                            )
                        ],
                    ),
                ),
                (
                    "timezone",
                    models.CharField(
                        blank=True,
                        max_length=64,
                        validators=[notifications.models.fields.validate_timezone],
                        verbose_name="time zone",
                    ),
                ),
                (
                    "attributes",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        validators=[notifications.models.recipient.validate_attributes],
                    ),
                ),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="recipients",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=notifications.models.fields.uuid7,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("data", notifications.models.fields.JSONText(default=dict)),
                ("sealed_secrets", models.TextField(blank=True)),
                ("templates", notifications.models.fields.JSONText(default=dict)),
                ("inbox_texts", notifications.models.fields.JSONText(default=dict)),
                ("language", models.CharField(blank=True, max_length=35)),
                ("entity", models.CharField(blank=True, max_length=255)),
                (
                    "priority",
                    models.SmallIntegerField(
                        choices=[(0, "Urgent"), (1, "Request"), (2, "Bulk")], default=1
                    ),
                ),
                (
                    "recipient_count",
                    models.PositiveIntegerField(default=0, verbose_name="recipients"),
                ),
                ("idempotency_key", models.CharField(blank=True, max_length=255)),
                ("fingerprint", models.CharField(blank=True, max_length=32)),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="accepted"
                    ),
                ),
                ("send_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("topic", models.CharField(blank=True, max_length=255)),
                ("address", models.CharField(blank=True, max_length=254)),
                ("has_attachments", models.BooleanField(default=False)),
                ("is_test", models.BooleanField(default=False, verbose_name="test")),
                ("cancel_key", models.CharField(blank=True, max_length=255)),
                ("replace_key", models.CharField(blank=True, max_length=255)),
                ("cancelled_at", models.DateTimeField(blank=True, null=True)),
                ("retracted_at", models.DateTimeField(blank=True, null=True)),
                ("is_paused", models.BooleanField(default=False, verbose_name="paused")),
                ("nudges", notifications.models.fields.JSONText(default=list)),
                ("follows", notifications.models.fields.JSONText(default=list)),
                ("condition", models.CharField(blank=True, max_length=100)),
                ("final_counts", notifications.models.fields.JSONText(null=True)),
                (
                    "category",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="notifications.category",
                    ),
                ),
                (
                    "resend_of",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="notifications.event",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("filename", models.CharField(max_length=255)),
                ("content_type", models.CharField(max_length=255)),
                ("content", models.BinaryField()),
                (
                    "event",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attachments",
                        to="notifications.event",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LatencyBucket",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("provider_id", models.BigIntegerField()),
                ("channel", models.CharField(max_length=10)),
                ("verdict", models.CharField(max_length=20)),
                ("bucket", models.PositiveSmallIntegerField()),
                ("number", models.BigIntegerField()),
                ("seconds", models.FloatField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("provider_id", "channel", "verdict", "bucket"),
                        name="latency_bucket_unique",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("own_data", notifications.models.fields.JSONText(null=True)),
                ("own_text", notifications.models.fields.JSONText(null=True)),
                ("language", models.CharField(blank=True, max_length=35)),
                ("skips", notifications.models.fields.JSONText(default=dict)),
                ("in_inbox", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("seen_at", models.DateTimeField(blank=True, null=True)),
                ("read_at", models.DateTimeField(blank=True, null=True)),
                ("archived_at", models.DateTimeField(blank=True, null=True)),
                ("snoozed_until", models.DateTimeField(blank=True, null=True)),
                ("deleted_at", models.DateTimeField(blank=True, null=True)),
                ("change_id", models.BigIntegerField()),
                (
                    "event",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notifications",
                        to="notifications.event",
                    ),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notifications",
                        to="notifications.recipient",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="NotificationType",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z][A-Za-z0-9_.-]*\\Z",
                                "Use letters, digits, '_', '.' and '-', starting with a letter.",
                            )
                        ],
                    ),
                ),
                ("group", models.CharField(blank=True, max_length=100)),
                ("name", models.CharField(max_length=200)),
                ("sent_when", models.CharField(blank=True, max_length=300)),
                ("icon", models.CharField(blank=True, max_length=100)),
                (
                    "is_urgent",
                    models.BooleanField(
                        default=False, help_text="Goes first; never held.", verbose_name="urgent"
                    ),
                ),
                (
                    "is_mandatory",
                    models.BooleanField(
                        default=False,
                        help_text="Ignores preferences; never held.",
                        verbose_name="mandatory",
                    ),
                ),
                (
                    "is_summary",
                    models.BooleanField(
                        default=False,
                        help_text="May be delayed, but is never merged into a digest.",
                        verbose_name="summary",
                    ),
                ),
                (
                    "expires_after",
                    models.DurationField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(datetime.timedelta(0)),
                            django.core.validators.MaxValueValidator(datetime.timedelta(days=3653)),
                        ],
                    ),
                ),
                (
                    "entity_field",
                    models.CharField(
                        blank=True,
                        help_text="The data field that says what it is about, or 'recipient'. Enables thresholds.",
                        max_length=100,
                    ),
                ),
                (
                    "batch_window",
                    models.DurationField(
                        blank=True,
                        help_text="How long the first waits for others to be sent with it.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(datetime.timedelta(0)),
                            django.core.validators.MaxValueValidator(datetime.timedelta(days=3653)),
                        ],
                    ),
                ),
                (
                    "batch_field",
                    models.CharField(
                        blank=True,
                        help_text="Only events that agree on this field go together.",
                        max_length=100,
                    ),
                ),
                (
                    "condition",
                    models.CharField(
                        blank=True,
                        help_text="A registered check that is made before sending.",
                        max_length=100,
                        validators=[notifications.models.conditions.validate_condition],
                    ),
                ),
                (
                    "client_type",
                    models.CharField(
                        blank=True,
                        help_text="What apps get as `type`, if several share a screen. The key is then `subtype`.",
                        max_length=100,
                    ),
                ),
                (
                    "envelope",
                    models.CharField(
                        blank=True,
                        help_text="An object in the data whose fields count as its own.",
                        max_length=100,
                    ),
                ),
                ("sample_data", models.JSONField(blank=True, default=dict)),
                ("app", models.CharField(blank=True, editable=False, max_length=100)),
                ("declared", models.JSONField(default=dict, editable=False)),
                ("revision", models.UUIDField(default=uuid.uuid4, editable=False)),
                (
                    "category",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="types",
                        to="notifications.category",
                    ),
                ),
                (
                    "other_categories",
                    models.ManyToManyField(
                        editable=False, related_name="+", to="notifications.category"
                    ),
                ),
            ],
            options={
                "verbose_name": "type",
            },
        ),
        migrations.AddField(
            model_name="event",
            name="type",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="events",
                to="notifications.notificationtype",
            ),
        ),
        migrations.CreateModel(
            name="Nudge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "after",
                    models.DurationField(
                        help_text="Zero is at once.",
                        validators=[
                            django.core.validators.MinValueValidator(datetime.timedelta(0)),
                            django.core.validators.MaxValueValidator(datetime.timedelta(days=3653)),
                        ],
                    ),
                ),
                (
                    "condition",
                    models.CharField(
                        blank=True,
                        default="unread",
                        help_text="Checked when it is due: 'unread', one that an app registers, or blank for none.",
                        max_length=100,
                        validators=[notifications.models.conditions.validate_nudge_condition],
                    ),
                ),
                (
                    "follow_up",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="notifications.notificationtype",
                    ),
                ),
                (
                    "type",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="nudges",
                        to="notifications.notificationtype",
                    ),
                ),
            ],
            options={
                "ordering": ["after", "id"],
            },
        ),
        migrations.CreateModel(
            name="Preference",
            fields=[
                (
                    "recipient",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="notifications.recipient",
                    ),
                ),
                ("choices", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="PreferenceChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("before", models.JSONField()),
                ("after", models.JSONField()),
                ("source", models.CharField(max_length=250)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "recipient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="preference_changes",
                        to="notifications.recipient",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Template",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "channel",
                    models.CharField(
                        choices=[
                            ("in_app", "In-app"),
                            ("email", "Email"),
                            ("push", "Push"),
                            ("sms", "SMS"),
                            ("slack", "Slack"),
                            ("teams", "Teams"),
                            ("webhook", "Webhook"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "language",
                    models.CharField(
                        default="en",
                        max_length=35,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}\\Z",
                                "Use a language tag like en or pt-BR.",
                            )
                        ],
                    ),
                ),
                (
                    "for_batch",
                    models.BooleanField(
                        default=False, help_text="Used when several of this type are sent as one."
                    ),
                ),
                ("is_one_off", models.BooleanField(default=False, editable=False)),
                (
                    "type",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="templates",
                        to="notifications.notificationtype",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TemplateVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("title", models.TextField(blank=True, help_text="The subject, in an email.")),
                ("body", models.TextField(blank=True)),
                (
                    "format",
                    models.CharField(
                        choices=[
                            ("text", "Plain text"),
                            ("markdown", "Markdown"),
                            ("html", "HTML"),
                        ],
                        default="text",
                        help_text="Of an email's body.",
                        max_length=10,
                    ),
                ),
                (
                    "layout",
                    models.CharField(
                        choices=[
                            ("standard", "Standard"),
                            ("security", "Security: a large code and a warning"),
                            ("transaction", "Transaction: a receipt"),
                        ],
                        default="standard",
                        max_length=30,
                    ),
                ),
                ("action_label", models.TextField(blank=True)),
                ("action_url", models.TextField(blank=True, verbose_name="action URL")),
                ("image_url", models.TextField(blank=True, verbose_name="image URL")),
                ("android_channel", models.CharField(blank=True, max_length=100)),
                ("is_built_in", models.BooleanField(default=False, editable=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "author",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "template",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="notifications.template",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="template",
            name="draft",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="notifications.templateversion",
            ),
        ),
        migrations.AddField(
            model_name="template",
            name="published",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="notifications.templateversion",
            ),
        ),
        migrations.CreateModel(
            name="Tenant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(unique=True)),
                ("company_name", models.CharField(max_length=200)),
                (
                    "platform_name",
                    models.CharField(help_text="The name that recipients see.", max_length=200),
                ),
                (
                    "host",
                    models.URLField(
                        blank=True,
                        help_text="Where links that start with / lead. PUBLIC_URL when blank.",
                    ),
                ),
                ("logo_url", models.URLField(blank=True, max_length=500, verbose_name="logo URL")),
                (
                    "color",
                    models.CharField(
                        default="#4f46e5",
                        help_text="For buttons and links in email.",
                        max_length=7,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^#[0-9a-fA-F]{6}\\Z", "Use a colour like #4f46e5."
                            )
                        ],
                    ),
                ),
                (
                    "sender_email",
                    models.EmailField(
                        blank=True, help_text="DEFAULT_FROM_EMAIL when blank.", max_length=254
                    ),
                ),
                (
                    "sender_name",
                    models.CharField(
                        blank=True, help_text="Platform name when blank.", max_length=200
                    ),
                ),
                (
                    "reply_to",
                    models.EmailField(blank=True, max_length=254, verbose_name="reply-to"),
                ),
                (
                    "android_app_hash",
                    models.CharField(
                        blank=True,
                        help_text="Lets the Android app read a code from an SMS.",
                        max_length=11,
                    ),
                ),
                (
                    "language",
                    models.CharField(
                        default="en",
                        max_length=35,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}\\Z",
                                "Use a language tag like en or pt-BR.",
                            )
                        ],
                    ),
                ),
                (
                    "timezone",
                    models.CharField(
                        default="UTC",
                        max_length=64,
                        validators=[notifications.models.fields.validate_timezone],
                        verbose_name="time zone",
                    ),
                ),
                (
                    "disabled_apps",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Their categories are hidden and their types silent.",
                    ),
                ),
                (
                    "staff",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Superusers see every tenant.",
                        related_name="tenants",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="template",
            name="tenant",
            field=models.ForeignKey(
                blank=True,
                help_text="Blank for every tenant.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="notifications.tenant",
            ),
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[("notifications", "Notifications"), ("deliveries", "Deliveries")],
                        max_length=15,
                    ),
                ),
                ("block", models.BigIntegerField()),
                ("day", models.DateField(db_index=True)),
                (
                    "channel",
                    models.CharField(
                        choices=[
                            ("in_app", "In-app"),
                            ("email", "Email"),
                            ("push", "Push"),
                            ("sms", "SMS"),
                            ("slack", "Slack"),
                            ("teams", "Teams"),
                            ("webhook", "Webhook"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("queued", "Queued"),
                            ("sent", "Sent"),
                            ("delivered", "Delivered"),
                            ("failed", "Failed"),
                            ("dead", "Dead"),
                            ("skipped", "Skipped"),
                            ("merged", "Merged"),
                            ("cancelled", "Cancelled"),
                        ],
                        max_length=10,
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("counted_at", models.DateTimeField()),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="notifications.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "tallies",
            },
        ),
        migrations.CreateModel(
            name="Suppression",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "channel",
                    models.CharField(
                        choices=[
                            ("in_app", "In-app"),
                            ("email", "Email"),
                            ("push", "Push"),
                            ("sms", "SMS"),
                            ("slack", "Slack"),
                            ("teams", "Teams"),
                            ("webhook", "Webhook"),
                        ],
                        default="email",
                        max_length=10,
                    ),
                ),
                ("address", models.CharField(max_length=254)),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("hard_bounce", "Hard Bounce"),
                            ("complaint", "Complaint"),
                            ("unsubscribe", "Unsubscribe"),
                        ],
                        help_text="Only a hard bounce stops mandatory types.",
                        max_length=20,
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="suppressions",
                        to="notifications.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RetentionPeriod",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=100)),
                (
                    "days",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Blank keeps them for ever.",
                        null=True,
                        verbose_name="days to keep",
                    ),
                ),
                ("ran_at", models.DateTimeField(null=True, verbose_name="last cleared")),
                (
                    "removed",
                    models.PositiveBigIntegerField(default=0, verbose_name="rows removed then"),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="notifications.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RecipientImport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file_name", models.CharField(max_length=255, verbose_name="file")),
                ("content", models.BinaryField()),
                ("country", models.CharField(blank=True, max_length=2)),
                ("columns", notifications.models.fields.JSONText(default=list)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("checking", "Checking"),
                            ("ready", "Ready to import"),
                            ("importing", "Importing"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="checking",
                        max_length=10,
                    ),
                ),
                ("failure", models.TextField(blank=True)),
                ("total", models.PositiveIntegerField(default=0, verbose_name="rows")),
                ("new", models.PositiveIntegerField(default=0)),
                ("existing", models.PositiveIntegerField(default=0)),
                ("refused", models.PositiveIntegerField(default=0, verbose_name="left out")),
                ("problems", notifications.models.fields.JSONText(default=list)),
                ("sample", notifications.models.fields.JSONText(default=list)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="uploaded"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="notifications.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "import",
            },
        ),
        migrations.AddField(
            model_name="recipient",
            name="tenant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="recipients",
                to="notifications.tenant",
            ),
        ),
        migrations.CreateModel(
            name="Provider",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "channel",
                    models.CharField(
                        choices=[
                            ("in_app", "In-app"),
                            ("email", "Email"),
                            ("push", "Push"),
                            ("sms", "SMS"),
                            ("slack", "Slack"),
                            ("teams", "Teams"),
                            ("webhook", "Webhook"),
                        ],
                        max_length=10,
                    ),
                ),
                ("kind", models.CharField(max_length=30)),
                ("name", models.CharField(max_length=200)),
                (
                    "priority",
                    models.PositiveSmallIntegerField(
                        default=100,
                        help_text="The lowest is used. While it is down, the next takes over.",
                    ),
                ),
                (
                    "connections",
                    models.PositiveSmallIntegerField(
                        default=10,
                        help_text="For each worker.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "rate_limit",
                    models.FloatField(
                        blank=True,
                        help_text="Messages a second, for all workers together. No limit when blank.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0.001)],
                    ),
                ),
                ("options", models.JSONField(blank=True, default=dict)),
                ("sealed_secrets", models.TextField(blank=True, editable=False)),
                ("secret_variables", models.JSONField(default=dict, editable=False)),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
                ("from_environment", models.BooleanField(default=False, editable=False)),
                (
                    "is_trusted",
                    models.BooleanField(
                        default=True,
                        help_text="It may reach private networks and read secrets from the environment, and only superusers may change it.",
                        verbose_name="trusted",
                    ),
                ),
                ("down_since", models.DateTimeField(editable=False, null=True)),
                ("last_error", models.TextField(blank=True, editable=False)),
                ("probe_at", models.DateTimeField(editable=False, null=True)),
                ("spent_until", models.FloatField(default=0, editable=False)),
                ("bulk_spent_until", models.FloatField(default=0, editable=False)),
                (
                    "tenant",
                    models.ForeignKey(
                        blank=True,
                        help_text="When blank, it serves every tenant that has none of its own.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="providers",
                        to="notifications.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OtpPolicy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z][A-Za-z0-9_.-]*\\Z",
                                "Use letters, digits, '_', '.' and '-', starting with a letter.",
                            )
                        ],
                    ),
                ),
                (
                    "channel",
                    models.CharField(
                        blank=True,
                        choices=[("sms", "SMS"), ("email", "Email")],
                        help_text="When blank: SMS if it can reach the recipient, or else email.",
                        max_length=10,
                    ),
                ),
                (
                    "type_key",
                    models.CharField(
                        default="sendOTP",
                        help_text="The key of an urgent, mandatory type with a secret field named otp.",
                        max_length=100,
                        verbose_name="type",
                    ),
                ),
                (
                    "length",
                    models.PositiveSmallIntegerField(
                        default=6,
                        validators=[
                            django.core.validators.MinValueValidator(4),
                            django.core.validators.MaxValueValidator(12),
                        ],
                        verbose_name="digits",
                    ),
                ),
                (
                    "lifetime",
                    models.PositiveIntegerField(
                        default=300,
                        help_text="In seconds.",
                        validators=[
                            django.core.validators.MinValueValidator(30),
                            django.core.validators.MaxValueValidator(86400),
                        ],
                    ),
                ),
                (
                    "max_attempts",
                    models.PositiveSmallIntegerField(
                        default=5,
                        help_text="Guesses for each code.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(20),
                        ],
                        verbose_name="attempts",
                    ),
                ),
                (
                    "cool_down",
                    models.PositiveIntegerField(
                        default=30,
                        help_text="Seconds before an unused code can be replaced.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(3600),
                        ],
                        verbose_name="cool-down",
                    ),
                ),
                (
                    "recipient_limit",
                    models.PositiveSmallIntegerField(
                        default=10,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="codes an hour for a recipient",
                    ),
                ),
                (
                    "destination_limit",
                    models.PositiveSmallIntegerField(
                        default=10,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="codes an hour to a number or address",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        blank=True,
                        help_text="Blank for every tenant. A tenant's own replaces a shared one of the same name.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="notifications.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "OTP policy",
                "verbose_name_plural": "OTP policies",
            },
        ),
        migrations.CreateModel(
            name="OneTimeCode",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("purpose", models.CharField(max_length=100)),
                ("policy", models.CharField(max_length=100)),
                (
                    "channel",
                    models.CharField(choices=[("sms", "SMS"), ("email", "Email")], max_length=10),
                ),
                (
                    "masked_destination",
                    models.CharField(max_length=300, verbose_name="destination"),
                ),
                ("destination_hash", models.CharField(editable=False, max_length=32)),
                ("code_hash", models.CharField(editable=False, max_length=64)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("verified", "Verified"),
                            ("locked", "Locked"),
                            ("replaced", "Replaced"),
                            ("expired", "Expired"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("attempts_left", models.PositiveSmallIntegerField()),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="requested"
                    ),
                ),
                ("expires_at", models.DateTimeField(verbose_name="expires")),
                (
                    "event",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="notifications.event",
                    ),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="one_time_codes",
                        to="notifications.recipient",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="notifications.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "one-time code",
            },
        ),
        migrations.AddField(
            model_name="notificationtype",
            name="tenant",
            field=models.ForeignKey(
                blank=True,
                help_text="Blank for every tenant.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="notifications.tenant",
            ),
        ),
        migrations.AddField(
            model_name="event",
            name="tenant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="events",
                to="notifications.tenant",
            ),
        ),
        migrations.CreateModel(
            name="DeviceToken",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.CharField(max_length=1024)),
                ("keys", models.JSONField(blank=True, default=dict, editable=False)),
                (
                    "platform",
                    models.CharField(
                        choices=[("ios", "iOS"), ("android", "Android"), ("web", "Web")],
                        max_length=10,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("token", "FCM registration token"),
                            ("fid", "Firebase installation id"),
                            ("webpush", "Web Push subscription"),
                        ],
                        default="token",
                        max_length=10,
                    ),
                ),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
                ("registered_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_used_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "recipient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="devices",
                        to="notifications.recipient",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="notifications.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "device",
            },
        ),
        migrations.CreateModel(
            name="Destination",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "channel",
                    models.CharField(
                        choices=[("slack", "Slack"), ("teams", "Teams"), ("webhook", "Webhook")],
                        max_length=10,
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("host", models.CharField(blank=True, editable=False, max_length=255)),
                ("sealed_secrets", models.TextField(blank=True, editable=False)),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "types",
                    models.ManyToManyField(
                        blank=True,
                        help_text="A team's destination gets one post for each event of these types.",
                        related_name="destinations",
                        to="notifications.notificationtype",
                    ),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="destinations",
                        to="notifications.recipient",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="destinations",
                        to="notifications.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DeliveryRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "channel",
                    models.CharField(
                        choices=[
                            ("in_app", "In-app"),
                            ("email", "Email"),
                            ("push", "Push"),
                            ("sms", "SMS"),
                            ("slack", "Slack"),
                            ("teams", "Teams"),
                            ("webhook", "Webhook"),
                        ],
                        max_length=10,
                    ),
                ),
                ("address", models.CharField(max_length=1024)),
                ("provider_message_id", models.CharField(blank=True, max_length=255)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("queued", "Queued"),
                            ("sent", "Sent"),
                            ("delivered", "Delivered"),
                            ("failed", "Failed"),
                            ("dead", "Dead"),
                            ("skipped", "Skipped"),
                            ("merged", "Merged"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("disabled", "The recipient is disabled"),
                            (
                                "channel_off",
                                "The channel is off for this type, or the request left it out",
                            ),
                            ("opted_out", "The recipient's preferences turn this off"),
                            (
                                "no_address",
                                "The recipient has no address or active device for this channel",
                            ),
                            ("suppressed", "The address is on the suppression list"),
                            ("no_provider", "No provider is set up for this channel"),
                            (
                                "no_template",
                                "No template is published for this channel and language",
                            ),
                            (
                                "missing_data",
                                "The template needs a value that this recipient does not have",
                            ),
                            ("render_error", "The template failed on this recipient's data"),
                            (
                                "throttled",
                                "The same thing was sent to this recipient moments before",
                            ),
                            ("expired", "It expired before it could be sent"),
                            ("already_read", "The recipient had already read it in the inbox"),
                            ("condition_false", "The reason for sending it no longer held"),
                            ("cancelled", "It was cancelled"),
                            ("replaced", "A newer event replaced it"),
                            ("empty", "Nothing was left to put in the digest"),
                            ("delayed", "This channel waits a while before it goes"),
                            ("paused", "Its broadcast is paused"),
                            ("digest", "Held for the recipient's digest"),
                            ("batch", "Held to be sent with others of its type"),
                            ("daily_cap", "Held because the recipient's daily cap is reached"),
                            ("quiet_hours", "Held until the recipient's quiet hours end"),
                            ("temporary_error", "The provider could not take it just then"),
                            (
                                "provider_down",
                                "The provider is down, limits us or refuses our credentials",
                            ),
                            ("rejected", "The provider refused it for good"),
                            (
                                "dead_address",
                                "The provider says that the address or device is gone",
                            ),
                            ("crashed", "Every worker that took it stopped before finishing"),
                        ],
                        max_length=20,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("errors", notifications.models.fields.JSONText(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sent_at", models.DateTimeField(blank=True, null=True)),
                ("lane", models.CharField(max_length=60)),
                ("due_at", models.DateTimeField(null=True)),
                ("lease", models.BigIntegerField(null=True)),
                ("lapses", models.PositiveSmallIntegerField(default=0)),
                ("down_since", models.DateTimeField(null=True)),
                (
                    "stop",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("disabled", "The recipient is disabled"),
                            (
                                "channel_off",
                                "The channel is off for this type, or the request left it out",
                            ),
                            ("opted_out", "The recipient's preferences turn this off"),
                            (
                                "no_address",
                                "The recipient has no address or active device for this channel",
                            ),
                            ("suppressed", "The address is on the suppression list"),
                            ("no_provider", "No provider is set up for this channel"),
                            (
                                "no_template",
                                "No template is published for this channel and language",
                            ),
                            (
                                "missing_data",
                                "The template needs a value that this recipient does not have",
                            ),
                            ("render_error", "The template failed on this recipient's data"),
                            (
                                "throttled",
                                "The same thing was sent to this recipient moments before",
                            ),
                            ("expired", "It expired before it could be sent"),
                            ("already_read", "The recipient had already read it in the inbox"),
                            ("condition_false", "The reason for sending it no longer held"),
                            ("cancelled", "It was cancelled"),
                            ("replaced", "A newer event replaced it"),
                            ("empty", "Nothing was left to put in the digest"),
                            ("delayed", "This channel waits a while before it goes"),
                            ("paused", "Its broadcast is paused"),
                            ("digest", "Held for the recipient's digest"),
                            ("batch", "Held to be sent with others of its type"),
                            ("daily_cap", "Held because the recipient's daily cap is reached"),
                            ("quiet_hours", "Held until the recipient's quiet hours end"),
                            ("temporary_error", "The provider could not take it just then"),
                            (
                                "provider_down",
                                "The provider is down, limits us or refuses our credentials",
                            ),
                            ("rejected", "The provider refused it for good"),
                            (
                                "dead_address",
                                "The provider says that the address or device is gone",
                            ),
                            ("crashed", "Every worker that took it stopped before finishing"),
                        ],
                        max_length=20,
                    ),
                ),
                ("ready_at", models.DateTimeField(null=True)),
                ("batch_key", models.CharField(blank=True, max_length=32)),
                ("counted_at", models.DateTimeField(null=True)),
                ("crashes", models.PositiveSmallIntegerField(default=0)),
                (
                    "merged_into",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="members",
                        to="notifications.deliveryrecord",
                    ),
                ),
                (
                    "destination",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="notifications.destination",
                    ),
                ),
                (
                    "device",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="notifications.devicetoken",
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="notifications.event",
                    ),
                ),
                (
                    "notification",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="notifications.notification",
                    ),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="notifications.recipient",
                    ),
                ),
                (
                    "provider",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="notifications.provider",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="notifications.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "delivery",
                "verbose_name_plural": "deliveries",
            },
        ),
        migrations.CreateModel(
            name="ClientAccess",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "origins",
                    models.TextField(
                        blank=True,
                        help_text="Sites whose pages may call the API, one to a line: https://app.example.com",
                        verbose_name="web origins",
                    ),
                ),
                (
                    "jwks_url",
                    models.URLField(
                        blank=True,
                        help_text="Where it publishes its signing keys.",
                        max_length=500,
                        verbose_name="JWKS URL",
                    ),
                ),
                (
                    "issuer",
                    models.CharField(blank=True, help_text="Exactly as in `iss`.", max_length=300),
                ),
                (
                    "audience",
                    models.CharField(blank=True, help_text="Exactly as in `aud`.", max_length=300),
                ),
                (
                    "id_claim",
                    models.CharField(
                        default="sub",
                        help_text="The claim that holds the recipient's id.",
                        max_length=200,
                    ),
                ),
                (
                    "creates_recipients",
                    models.BooleanField(
                        default=False,
                        help_text="Someone unknown becomes a recipient on signing in.",
                    ),
                ),
                (
                    "tenant",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="client_access",
                        to="notifications.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "client access",
                "verbose_name_plural": "client access",
            },
        ),
        migrations.AddField(
            model_name="category",
            name="tenant",
            field=models.ForeignKey(
                blank=True,
                help_text="Blank for every tenant.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="notifications.tenant",
            ),
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("username", models.CharField(max_length=150, verbose_name="who")),
                ("action", models.CharField(max_length=300)),
                ("model", models.CharField(max_length=100)),
                ("object_id", models.CharField(blank=True, max_length=64)),
                ("subject", models.CharField(max_length=200)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="when"),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="notifications.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "audit trail",
            },
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "hint",
                    models.CharField(editable=False, max_length=12, verbose_name="starts with"),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("scopes", models.JSONField(default=list)),
                (
                    "is_active",
                    models.BooleanField(
                        default=True, help_text="Untick to revoke the key.", verbose_name="active"
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="api_keys",
                        to="notifications.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "API key",
            },
        ),
        migrations.CreateModel(
            name="Topic",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        max_length=255, validators=[notifications.models.recipient.validate_id]
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="topics",
                        to="notifications.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Subscription",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subscriptions",
                        to="notifications.recipient",
                    ),
                ),
                (
                    "topic",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subscriptions",
                        to="notifications.topic",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Broadcast",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(help_text="For staff only.", max_length=200)),
                ("channels", models.JSONField(default=list)),
                ("texts", notifications.models.fields.JSONText(default=list)),
                (
                    "audience",
                    models.CharField(
                        choices=[
                            ("everyone", "Everyone"),
                            ("topic", "A topic's subscribers"),
                            ("filter", "A filter on language and attributes"),
                            ("list", "An uploaded list"),
                        ],
                        default="everyone",
                        max_length=10,
                    ),
                ),
                ("languages", models.JSONField(blank=True, default=list)),
                ("attributes", models.JSONField(blank=True, default=dict)),
                ("recipient_ids", notifications.models.fields.JSONText(blank=True, default=list)),
                ("send_at", models.DateTimeField(blank=True, null=True)),
                ("local_time", models.CharField(blank=True, max_length=19)),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="created"
                    ),
                ),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "category",
                    models.ForeignKey(
                        help_text="The switch that turns it off.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="notifications.category",
                    ),
                ),
                (
                    "event",
                    models.OneToOneField(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="notifications.event",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="broadcasts",
                        to="notifications.tenant",
                    ),
                ),
                (
                    "topic",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="notifications.topic",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TypeChannel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "channel",
                    models.CharField(
                        choices=[
                            ("in_app", "In-app"),
                            ("email", "Email"),
                            ("push", "Push"),
                            ("sms", "SMS"),
                            ("slack", "Slack"),
                            ("teams", "Teams"),
                            ("webhook", "Webhook"),
                        ],
                        max_length=10,
                    ),
                ),
                ("is_on", models.BooleanField(default=True, verbose_name="on")),
                (
                    "threshold",
                    models.DurationField(
                        default=datetime.timedelta(seconds=60),
                        help_text="The least time between two about the same entity.",
                        validators=[
                            django.core.validators.MinValueValidator(datetime.timedelta(0)),
                            django.core.validators.MaxValueValidator(datetime.timedelta(days=3653)),
                        ],
                    ),
                ),
                (
                    "resend_threshold",
                    models.DurationField(
                        default=datetime.timedelta(seconds=10),
                        validators=[
                            django.core.validators.MinValueValidator(datetime.timedelta(0)),
                            django.core.validators.MaxValueValidator(datetime.timedelta(days=3653)),
                        ],
                    ),
                ),
                (
                    "delay",
                    models.DurationField(
                        default=datetime.timedelta(0),
                        validators=[
                            django.core.validators.MinValueValidator(datetime.timedelta(0)),
                            django.core.validators.MaxValueValidator(datetime.timedelta(days=3653)),
                        ],
                    ),
                ),
                ("only_if_unread", models.BooleanField(default=False)),
                (
                    "type",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="channels",
                        to="notifications.notificationtype",
                    ),
                ),
            ],
            options={
                "verbose_name": "channel",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Window",
            fields=[
                ("key", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("holder", models.UUIDField()),
                ("taken_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("expires_at__isnull", False)),
                        fields=["expires_at"],
                        name="window_expiry",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="AudienceChunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("recipient_ids", notifications.models.fields.JSONText(default=list)),
                ("size", models.PositiveIntegerField()),
                ("own_data", notifications.models.fields.JSONText(null=True)),
                ("selection", notifications.models.fields.JSONText(null=True)),
                ("for_teams", models.BooleanField(default=False)),
                (
                    "stop",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("disabled", "The recipient is disabled"),
                            (
                                "channel_off",
                                "The channel is off for this type, or the request left it out",
                            ),
                            ("opted_out", "The recipient's preferences turn this off"),
                            (
                                "no_address",
                                "The recipient has no address or active device for this channel",
                            ),
                            ("suppressed", "The address is on the suppression list"),
                            ("no_provider", "No provider is set up for this channel"),
                            (
                                "no_template",
                                "No template is published for this channel and language",
                            ),
                            (
                                "missing_data",
                                "The template needs a value that this recipient does not have",
                            ),
                            ("render_error", "The template failed on this recipient's data"),
                            (
                                "throttled",
                                "The same thing was sent to this recipient moments before",
                            ),
                            ("expired", "It expired before it could be sent"),
                            ("already_read", "The recipient had already read it in the inbox"),
                            ("condition_false", "The reason for sending it no longer held"),
                            ("cancelled", "It was cancelled"),
                            ("replaced", "A newer event replaced it"),
                            ("empty", "Nothing was left to put in the digest"),
                            ("delayed", "This channel waits a while before it goes"),
                            ("paused", "Its broadcast is paused"),
                            ("digest", "Held for the recipient's digest"),
                            ("batch", "Held to be sent with others of its type"),
                            ("daily_cap", "Held because the recipient's daily cap is reached"),
                            ("quiet_hours", "Held until the recipient's quiet hours end"),
                            ("temporary_error", "The provider could not take it just then"),
                            (
                                "provider_down",
                                "The provider is down, limits us or refuses our credentials",
                            ),
                            ("rejected", "The provider refused it for good"),
                            (
                                "dead_address",
                                "The provider says that the address or device is gone",
                            ),
                            ("crashed", "Every worker that took it stopped before finishing"),
                        ],
                        max_length=20,
                    ),
                ),
                ("queue", models.CharField(max_length=20)),
                ("due_at", models.DateTimeField()),
                ("failures", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("crashes", models.PositiveSmallIntegerField(default=0)),
                (
                    "event",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="notifications.event",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["queue", "due_at"], name="chunk_due")],
            },
        ),
        migrations.CreateModel(
            name="DataField",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z]\\w*\\Z", "Use letters, digits and underscores."
                            )
                        ],
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("text", "Text"),
                            ("number", "Number"),
                            ("boolean", "Yes or no"),
                            ("date", "Date or time"),
                            ("any", "Any JSON"),
                        ],
                        default="text",
                        max_length=10,
                    ),
                ),
                ("is_required", models.BooleanField(default=True, verbose_name="required")),
                (
                    "is_secret",
                    models.BooleanField(
                        default=False,
                        help_text="Encrypted while it waits, and never shown.",
                        verbose_name="secret",
                    ),
                ),
                (
                    "for_clients",
                    models.BooleanField(
                        default=True, help_text="Passed to apps, in push data and the inbox item."
                    ),
                ),
                (
                    "type",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="data_fields",
                        to="notifications.notificationtype",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(fields=("type", "name"), name="data_field_unique")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(fields=["recipient", "id"], name="notification_feed"),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(fields=["recipient", "change_id"], name="notification_changes"),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(
                    ("archived_at", None),
                    ("snoozed_until", None),
                    ("in_inbox", True),
                    ("read_at", None),
                ),
                fields=["recipient", "seen_at"],
                name="notification_counts",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("snoozed_until__isnull", False)),
                fields=["snoozed_until"],
                name="notification_snoozed",
            ),
        ),
        migrations.AddConstraint(
            model_name="templateversion",
            constraint=models.UniqueConstraint(
                fields=("template", "number"), name="template_version_unique"
            ),
        ),
        migrations.AddConstraint(
            model_name="template",
            constraint=models.UniqueConstraint(
                models.F("type"),
                django.db.models.functions.comparison.Coalesce(
                    "tenant", 0, output_field=models.BigIntegerField()
                ),
                models.F("channel"),
                models.F("language"),
                models.F("for_batch"),
                condition=models.Q(("is_one_off", False)),
                name="template_unique",
            ),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(fields=["source", "block"], name="tally_by_block"),
        ),
        migrations.AddConstraint(
            model_name="suppression",
            constraint=models.UniqueConstraint(
                fields=("address", "channel", "tenant"), name="suppression_unique"
            ),
        ),
        migrations.AddConstraint(
            model_name="retentionperiod",
            constraint=models.UniqueConstraint(
                fields=("key", "tenant"), name="retention_period_unique"
            ),
        ),
        migrations.AddConstraint(
            model_name="retentionperiod",
            constraint=models.UniqueConstraint(
                condition=models.Q(("tenant", None)), fields=("key",), name="shared_period_unique"
            ),
        ),
        migrations.AddIndex(
            model_name="recipient",
            index=models.Index(
                django.db.models.functions.text.Lower("email"), name="recipient_by_email"
            ),
        ),
        migrations.AddIndex(
            model_name="recipient",
            index=models.Index(fields=["phone"], name="recipient_by_phone"),
        ),
        migrations.AddConstraint(
            model_name="recipient",
            constraint=models.UniqueConstraint(
                fields=("external_id", "tenant"), name="recipient_id_unique"
            ),
        ),
        migrations.AddConstraint(
            model_name="provider",
            constraint=models.UniqueConstraint(
                condition=models.Q(("from_environment", True)),
                fields=("channel",),
                name="one_environment_provider",
            ),
        ),
        migrations.AddConstraint(
            model_name="otppolicy",
            constraint=models.UniqueConstraint(fields=("name", "tenant"), name="otp_policy_unique"),
        ),
        migrations.AddConstraint(
            model_name="otppolicy",
            constraint=models.UniqueConstraint(
                condition=models.Q(("tenant", None)),
                fields=("name",),
                name="shared_otp_policy_unique",
                violation_error_message="A shared policy already has this name.",
            ),
        ),
        migrations.AddIndex(
            model_name="onetimecode",
            index=models.Index(fields=["recipient", "created_at"], name="code_by_recipient"),
        ),
        migrations.AddIndex(
            model_name="onetimecode",
            index=models.Index(
                fields=["destination_hash", "created_at"], name="code_by_destination"
            ),
        ),
        migrations.AddIndex(
            model_name="onetimecode",
            index=models.Index(fields=["created_at"], name="code_by_time"),
        ),
        migrations.AddConstraint(
            model_name="notificationtype",
            constraint=models.UniqueConstraint(fields=("key", "tenant"), name="type_unique"),
        ),
        migrations.AddConstraint(
            model_name="notificationtype",
            constraint=models.UniqueConstraint(
                condition=models.Q(("tenant", None)), fields=("key",), name="shared_type_unique"
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["tenant", "id"], name="event_by_tenant"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("sealed_secrets__gt", "")),
                fields=["id"],
                name="event_with_secrets",
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("cancel_key__gt", "")),
                fields=["cancel_key"],
                name="event_to_cancel",
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("replace_key__gt", "")),
                fields=["replace_key"],
                name="event_to_replace",
            ),
        ),
        migrations.AddConstraint(
            model_name="devicetoken",
            constraint=models.UniqueConstraint(fields=("token", "tenant"), name="token_unique"),
        ),
        migrations.AddIndex(
            model_name="deliveryrecord",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["lane", "due_at"],
                name="delivery_due",
            ),
        ),
        migrations.AddIndex(
            model_name="deliveryrecord",
            index=models.Index(fields=["recipient"], name="delivery_by_recipient"),
        ),
        migrations.AddIndex(
            model_name="deliveryrecord",
            index=models.Index(
                condition=models.Q(("merged_into__isnull", False)),
                fields=["merged_into"],
                name="delivery_members",
            ),
        ),
        migrations.AddIndex(
            model_name="deliveryrecord",
            index=models.Index(
                condition=models.Q(("status", "failed"), ("status", "dead"), _connector="OR"),
                fields=["status", "id"],
                name="delivery_dead_letters",
            ),
        ),
        migrations.AddConstraint(
            model_name="clientaccess",
            constraint=models.UniqueConstraint(
                condition=models.Q(("issuer", ""), _negated=True),
                fields=("issuer", "audience"),
                name="identity_provider_unique",
                violation_error_message="Another tenant uses this issuer and audience.",
            ),
        ),
        migrations.AddConstraint(
            model_name="category",
            constraint=models.UniqueConstraint(fields=("key", "tenant"), name="category_unique"),
        ),
        migrations.AddConstraint(
            model_name="category",
            constraint=models.UniqueConstraint(
                condition=models.Q(("tenant", None)), fields=("key",), name="shared_category_unique"
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["model", "object_id"], name="audit_by_object"),
        ),
        migrations.AddConstraint(
            model_name="topic",
            constraint=models.UniqueConstraint(fields=("key", "tenant"), name="topic_unique"),
        ),
        migrations.AddConstraint(
            model_name="subscription",
            constraint=models.UniqueConstraint(
                fields=("topic", "recipient"), name="subscription_unique"
            ),
        ),
        migrations.AddConstraint(
            model_name="typechannel",
            constraint=models.UniqueConstraint(
                fields=("type", "channel"), name="type_channel_unique"
            ),
        ),
    ]
