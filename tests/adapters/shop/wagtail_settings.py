from shop.settings import *  # noqa: F403

ROOT_URLCONF = "shop.wagtail_urls"
INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sitemaps",
    "wagtail",
    "wagtail.search",
    "sitemapsmith.contrib.django",
]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "DIRS": ["templates"]}]
WAGTAIL_I18N_ENABLED = True
WAGTAIL_CONTENT_LANGUAGES = LANGUAGES = [("ko", "Korean"), ("en", "English")]
STATIC_URL = "/static/"
