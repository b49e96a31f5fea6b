from decimal import Decimal

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import notifications.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("notifications", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="FmpAccount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sealed_key", models.TextField(editable=False)),
                (
                    "url",
                    models.URLField(
                        default="https://financialmodelingprep.com/stable", verbose_name="URL"
                    ),
                ),
                (
                    "calls_a_day",
                    models.PositiveIntegerField(
                        blank=True,
                        default=250,
                        help_text="Polling slows down to make them last. Blank if the plan has no daily limit.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(10)],
                    ),
                ),
                (
                    "calls_a_minute",
                    models.PositiveIntegerField(
                        default=300, validators=[django.core.validators.MinValueValidator(10)]
                    ),
                ),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
                ("busy_until", models.DateTimeField(editable=False, null=True)),
                (
                    "answered_at",
                    models.DateTimeField(editable=False, null=True, verbose_name="last answer"),
                ),
                ("day", models.DateField(editable=False, null=True)),
                (
                    "calls",
                    models.PositiveIntegerField(
                        default=0, editable=False, verbose_name="calls today"
                    ),
                ),
                ("refused", models.JSONField(default=list, editable=False)),
                ("due", models.JSONField(default=dict, editable=False)),
            ],
            options={
                "verbose_name": "FMP account",
            },
        ),
        migrations.CreateModel(
            name="Instrument",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "ticker",
                    models.CharField(
                        max_length=20,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^([A-Za-z0-9^][A-Za-z0-9.=_^&-]{0,18})?[A-Za-z0-9]\\Z",
                                "Use a ticker like AAPL or BRK-B.",
                            )
                        ],
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
                (
                    "is_listed",
                    models.BooleanField(
                        default=True,
                        help_text="Untick when it stops trading. It is then not polled, and can only be sold.",
                        verbose_name="listed",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FeedProblem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.CharField(max_length=200)),
                ("subject", models.CharField(max_length=200)),
                ("problem", models.TextField()),
                ("times", models.PositiveIntegerField(default=1)),
                (
                    "seen_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="last seen"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("source", "subject"), name="problem_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Quote",
            fields=[
                (
                    "instrument",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="quote",
                        serialize=False,
                        to="alerts.instrument",
                    ),
                ),
                ("price", models.DecimalField(decimal_places=4, max_digits=15)),
                ("previous_close", models.DecimalField(decimal_places=4, max_digits=15, null=True)),
                ("volume", models.BigIntegerField(null=True)),
                ("stamp", models.BigIntegerField()),
                ("day", models.DateField(verbose_name="trading day")),
                (
                    "is_live",
                    models.BooleanField(
                        help_text="From a feed, and not from a file.", verbose_name="live"
                    ),
                ),
                ("is_checked", models.BooleanField()),
                ("price_before", models.DecimalField(decimal_places=4, max_digits=15)),
                ("band", models.SmallIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Article",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(max_length=500, verbose_name="headline")),
                (
                    "url",
                    models.CharField(
                        max_length=1000,
                        unique=True,
                        validators=[django.core.validators.URLValidator(["http", "https"])],
                        verbose_name="URL",
                    ),
                ),
                (
                    "published_at",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, verbose_name="published"
                    ),
                ),
                (
                    "is_major",
                    models.BooleanField(
                        default=False,
                        help_text="Goes to all who watch one of its instruments.",
                        verbose_name="major",
                    ),
                ),
                (
                    "instruments",
                    models.ManyToManyField(related_name="articles", to="alerts.instrument"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PriceRule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
                (
                    "given_level",
                    models.DecimalField(decimal_places=4, editable=False, max_digits=20),
                ),
                ("given_on", models.DateField(editable=False)),
                (
                    "fired_at",
                    models.DateTimeField(editable=False, null=True, verbose_name="last fired"),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "direction",
                    models.CharField(
                        choices=[("above", "Above"), ("below", "Below")], max_length=5
                    ),
                ),
                (
                    "target",
                    models.DecimalField(
                        decimal_places=4,
                        max_digits=15,
                        validators=[
                            django.core.validators.MinValueValidator(Decimal("0.0001")),
                            django.core.validators.MaxValueValidator(Decimal("100000000")),
                        ],
                    ),
                ),
                (
                    "repeats",
                    models.BooleanField(
                        default=False,
                        help_text="Fires at every crossing. Otherwise the first turns it off.",
                    ),
                ),
                ("was_short", models.BooleanField(editable=False, null=True)),
                (
                    "instrument",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)ss",
                        to="alerts.instrument",
                    ),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="notifications.recipient",
                    ),
                ),
            ],
            options={
                "verbose_name": "price alert",
            },
        ),
        migrations.CreateModel(
            name="UnsentMessage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("type", models.TextField()),
                ("data", notifications.models.fields.JSONText()),
                ("key", models.TextField(blank=True)),
                ("cancel_key", models.TextField(blank=True)),
                ("expires_at", models.DateTimeField(null=True)),
                (
                    "recipient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="notifications.recipient",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="VolumeRule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
                (
                    "given_level",
                    models.DecimalField(decimal_places=4, editable=False, max_digits=20),
                ),
                ("given_on", models.DateField(editable=False)),
                (
                    "fired_at",
                    models.DateTimeField(editable=False, null=True, verbose_name="last fired"),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "threshold",
                    models.PositiveBigIntegerField(
                        help_text="Shares traded in one day.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000000000000),
                        ],
                    ),
                ),
                ("fired_on", models.DateField(editable=False, null=True)),
                (
                    "instrument",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)ss",
                        to="alerts.instrument",
                    ),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="notifications.recipient",
                    ),
                ),
            ],
            options={
                "verbose_name": "volume alert",
            },
        ),
        migrations.CreateModel(
            name="WatchlistSettings",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "score_threshold",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("1"),
                        help_text="A score must change by more than this from one day to the next.",
                        max_digits=6,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="SmartScore threshold",
                    ),
                ),
                (
                    "major_phrases",
                    models.TextField(
                        blank=True,
                        help_text="A word or phrase on each line, such as: merger. Headlines are searched for it.",
                        verbose_name="words that make news major",
                    ),
                ),
                (
                    "tenant",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="watchlist_settings",
                        to="notifications.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "watchlist settings",
                "verbose_name_plural": "watchlist settings",
            },
        ),
        migrations.CreateModel(
            name="EarningsReport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField(db_index=True)),
                (
                    "time",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("before_open", "Before the market opens"),
                            ("after_close", "After the market closes"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "instrument",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="earnings",
                        to="alerts.instrument",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("instrument", "day"), name="report_a_day")
                ],
            },
        ),
        migrations.CreateModel(
            name="DailyPrice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField(db_index=True)),
                ("close", models.DecimalField(decimal_places=4, max_digits=15)),
                ("previous_close", models.DecimalField(decimal_places=4, max_digits=15, null=True)),
                ("volume", models.BigIntegerField(null=True)),
                (
                    "instrument",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="days",
                        to="alerts.instrument",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("instrument", "day"), name="price_a_day")
                ],
            },
        ),
        migrations.CreateModel(
            name="MoveAlert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("threshold", models.PositiveSmallIntegerField()),
                ("day", models.DateField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "instrument",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="alerts.instrument",
                    ),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="move_alerts",
                        to="notifications.recipient",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("day", "instrument", "recipient", "threshold"),
                        name="move_told_once",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Score",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                (
                    "value",
                    models.DecimalField(decimal_places=2, max_digits=6, verbose_name="score"),
                ),
                (
                    "instrument",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scores",
                        to="alerts.instrument",
                    ),
                ),
            ],
            options={
                "verbose_name": "SmartScore",
                "constraints": [
                    models.UniqueConstraint(fields=("instrument", "day"), name="score_a_day")
                ],
            },
        ),
        migrations.CreateModel(
            name="Split",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField(help_text="The first day of trading at the new price.")),
                (
                    "numerator",
                    models.PositiveIntegerField(
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="new shares",
                    ),
                ),
                (
                    "denominator",
                    models.PositiveIntegerField(
                        default=1,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="for old shares",
                    ),
                ),
                (
                    "instrument",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="splits",
                        to="alerts.instrument",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("instrument", "day"), name="split_a_day")
                ],
            },
        ),
        migrations.CreateModel(
            name="WatchlistEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="added"
                    ),
                ),
                (
                    "instrument",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="watchers",
                        to="alerts.instrument",
                    ),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="watchlist",
                        to="notifications.recipient",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "watchlist entries",
                "constraints": [
                    models.UniqueConstraint(fields=("recipient", "instrument"), name="watched_once")
                ],
            },
        ),
    ]
