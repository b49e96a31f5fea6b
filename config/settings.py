"""Settings. `.env.example` lists and explains everything that is read from the environment."""

from pathlib import Path
from typing import Any

import django_stubs_ext
import environ

from config import environment as env
from config import logs, safety
from config.api import *  # noqa: F403
from config.console import *  # noqa: F403

django_stubs_ext.monkeypatch()  # lets annotated code subscript Django's generic classes

BASE_DIR = Path(__file__).resolve().parent.parent

# Serving

DEBUG = env.flag("DEBUG")
HOST = env.text("HOST", "127.0.0.1")
PORT = env.integer("PORT", 8000, most=65535)
WEB_THREADS = env.integer("WEB_THREADS", 8, most=200)
_local_host = "127.0.0.1" if HOST in {"0.0.0.0", "::"} else f"[{HOST}]" if ":" in HOST else HOST
PUBLIC_URL = env.origin("PUBLIC_URL") or f"http://{_local_host}:{PORT}"

# Links in messages come from PUBLIC_URL, never from a request, so services may call by any name.
ALLOWED_HOSTS = env.words("ALLOWED_HOSTS") or ["*"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")

# The two modes

_database_url = env.url("DATABASE_URL", "postgres", "postgresql")
_redis_url = env.url("REDIS_URL", "redis", "rediss")
if _database_url and not _redis_url:
    env.refuse("REDIS_URL", "is needed beside DATABASE_URL")
if _redis_url and not _database_url:
    env.refuse("DATABASE_URL", "is needed beside REDIS_URL")
EMBEDDED = _database_url is None

# Earlier keys. A fallback is trusted for everything, and a retired one only for links in old mail.
SECRET_KEY_FALLBACKS = env.words("SECRET_KEY_FALLBACKS")
SECRET_KEY_RETIRED = env.words("SECRET_KEY_RETIRED")
NOTIFICATION_LEASE = env.integer("NOTIFICATION_LEASE", 30, least=3, most=3600)

DATABASES: dict[str, dict[str, Any]]
CHANNEL_LAYERS: dict[str, dict[str, Any]]
if EMBEDDED:
    DATA_DIR = env.directory("DATA_DIR", "var")
    _key_file = DATA_DIR / "secret_key"
    SECRET_KEY = env.text("SECRET_KEY") or env.stored_secret(_key_file)
    if env.text("SECRET_KEY") and _key_file.exists():
        SECRET_KEY_FALLBACKS.append(env.stored_secret(_key_file))
    DATABASES = {
        "default": {
            "ENGINE": "notifications.infra.db.sqlite",
            "NAME": env.private_file(DATA_DIR / "tocsin.sqlite3"),
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                # FULL: an accepted event survives a power cut, not just a crash.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            },
        }
    }
    CHANNEL_LAYERS = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
    CELERY_BROKER_URL = "memory://localhost"
    CELERY_BROKER_TRANSPORT = "config.embedded:MemoryTransport"
    CELERY_DB_REUSE_MAX = 10_000
    REDIS_URL = ""
else:
    SECRET_KEY = env.text("SECRET_KEY")
    safety.refuse_unsafe(debug=DEBUG, secret_key=SECRET_KEY, host=HOST, public_url=PUBLIC_URL)
    DATABASES = {"default": environ.Env.db_url_config(env.text("DATABASE_URL"))}
    DATABASES["default"]["ENGINE"] = "notifications.infra.db.postgresql"
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 10,
        # A host that freezes or vanishes inside a transaction would keep its locks for hours.
        # Compiling a query takes longer than running any of these.
        "options": f"-c idle_in_transaction_session_timeout={2 * NOTIFICATION_LEASE}s -c jit=off",
        "pool": {
            "min_size": 1,
            "max_size": env.integer("DATABASE_CONNECTIONS", 30),
            "timeout": 10,
            # Tries each second. By default the wait doubles, and outlasts an outage by minutes.
            "reconnect_timeout": 1,
            "reconnect_failed": lambda pool: pool.check(),
        },
        **DATABASES["default"].get("OPTIONS", {}),
    }
    CHANNEL_LAYERS = {
        "default": {
            "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
            "CONFIG": {"hosts": [env.text("REDIS_URL")]},
        }
    }
    CELERY_BROKER_URL = REDIS_URL = env.text("REDIS_URL")
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "socket_connect_timeout": 5,
        "socket_timeout": 10,
        # Or a worker that loses Redis tries to hand its wake-ups back to it, and dies of that.
        "ack_emulation": False,
    }

# HTTPS ends at a proxy. Services and probes may call behind it, so only people are redirected.

if PUBLIC_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = not EMBEDDED
    SECURE_REDIRECT_EXEMPT = ["^api/", "^(healthz|readyz|metrics)$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
# HSTS for subdomains, and preloading, bind hosts that are not Tocsin's to speak for.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

# Celery. A task is only a wake-up, and the sweep replaces any that is lost, so none needs a
# result, a late acknowledgement or a retry.

CELERY_WORKER_POOL = "config.worker:PoolPerQueue"
CELERY_WORKER_PREFETCH_MULTIPLIER = 0  # a limit would let one busy queue block the others
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_RESULT_EXPIRES = None
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BEAT_SCHEDULER = "config.beat:Scheduler"

# Sending

DEFAULT_FROM_EMAIL = env.address("DEFAULT_FROM_EMAIL", "notifications@localhost")
ADMIN_EMAIL = env.address("ADMIN_EMAIL", "admin@localhost")
ENVIRONMENT_PROVIDERS = {
    "email": env.smtp_provider("EMAIL_URL"),
    "push": env.fcm_provider("FCM_CREDENTIALS_FILE", "FCM_ENDPOINT"),
}
NOTIFICATION_MAX_RETRIES = env.integer("NOTIFICATION_MAX_RETRIES", 4, least=0, most=100)
NOTIFICATION_RETRY_DELAY = env.seconds("NOTIFICATION_RETRY_DELAY", 30)
NOTIFICATION_QUEUE_DELAY = env.seconds("NOTIFICATION_QUEUE_DELAY", 0)
NOTIFICATION_SEND_TIMEOUT = env.integer("NOTIFICATION_SEND_TIMEOUT", 30, most=600)
RECIPIENT_TOKEN_LIFETIME = env.integer("RECIPIENT_TOKEN_LIFETIME", 3600)
ALLOWED_PRIVATE_NETWORKS = env.networks("ALLOWED_PRIVATE_NETWORKS")
TEMPLATED_EMAIL_TEMPLATE_DIR = "email/"

# Limits

MAX_REQUEST_BYTES = env.integer("MAX_REQUEST_BYTES", 5 * 2**20)
MAX_DATA_BYTES = env.integer("MAX_DATA_BYTES", 256 * 2**10)
MAX_DATA_DEPTH = env.integer("MAX_DATA_DEPTH", 20, most=200)
MAX_EVENT_RECIPIENTS = env.integer("MAX_EVENT_RECIPIENTS", 10_000)
MAX_BULK_ITEMS = env.integer("MAX_BULK_ITEMS", 1000)
MAX_TEMPLATE_BYTES = env.integer("MAX_TEMPLATE_BYTES", 512 * 2**10)
MAX_IMPORTED_TEMPLATES = env.integer("MAX_IMPORTED_TEMPLATES", 2000)
MAX_MESSAGE_BYTES = env.integer("MAX_MESSAGE_BYTES", 2 * 2**20, least=4000)
MAX_TEMPLATE_FUEL = env.integer("MAX_TEMPLATE_FUEL", 1_000_000)
MAX_DEVICES = env.integer("MAX_DEVICES", 100)
MAX_TENDER_SEARCHES = env.integer("MAX_TENDER_SEARCHES", 50)
MAX_DESTINATIONS = env.integer("MAX_DESTINATIONS", 10)
MAX_FRAME_BYTES = env.integer("MAX_FRAME_BYTES", 16 * 2**10)
MAX_SOCKETS = env.integer("MAX_SOCKETS", 20)
MAX_PAGE_SIZE = env.integer("MAX_PAGE_SIZE", 100)
MAX_UPLOAD_BYTES = env.integer("MAX_UPLOAD_BYTES", 100 * 2**20)
MAX_KEY_REQUESTS = env.integer("MAX_KEY_REQUESTS", 60_000)
MAX_CLIENT_REQUESTS = env.integer("MAX_CLIENT_REQUESTS", 600)
DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_REQUEST_BYTES

# Markets

QUOTE_LIFETIME = env.integer("QUOTE_LIFETIME", 1200)
MAX_WATCHLIST = env.integer("MAX_WATCHLIST", 100)
MAX_ALERT_RULES = env.integer("MAX_ALERT_RULES", 200)
MAX_PORTFOLIOS = env.integer("MAX_PORTFOLIOS", 10)

# Django

DOMAIN_APPS = ["alerts", "portfolios", "competitions", "learning", "tenders"]
INSTALLED_APPS = [
    "config",
    "notifications",
    *DOMAIN_APPS,
    "unfold",
    "unfold.contrib.filters",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "corsheaders",
    "django_celery_beat",
    "django_prose_editor",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "notifications.web.body_size.refuse_huge_uploads",
    "corsheaders.middleware.CorsMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
LOGOUT_REDIRECT_URL = LOGIN_URL
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
LANGUAGE_CODE = "en"
TIME_ZONE = "UTC"
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # so that there is no collectstatic step

# Monitoring

LOGGING = logs.configuration(
    ["config", "notifications", *DOMAIN_APPS], embedded=EMBEDDED, debug=DEBUG
)
METRICS_TOKEN = env.text("METRICS_TOKEN")
if 0 < len(METRICS_TOKEN) < 16:
    env.refuse("METRICS_TOKEN", "must have at least 16 characters")
